"""Models: named sets of weights, kept in the store as JSON.

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> _ = store.ingest([("ann", "cafe", "2024-05-01T10:00Z"), ("bob", "cafe", "2024-05-01T10:20Z")])
>>> store.models.save(Model("mine", alpha=1, beta=0, diversity_range=Range(0, 4)))
>>> store.pair("ann", "bob", model="mine").ebm
0.25
"""

from tieflow.models.model import DEFAULT, Model, Range
from tieflow.models.semantics import VARIANTS, Popularity, Semantics, Variant, place_weights, popularities
from tieflow.models.shelf import Shelf

__all__ = [
    "DEFAULT",
    "VARIANTS",
    "Model",
    "Popularity",
    "Range",
    "Semantics",
    "Shelf",
    "Variant",
    "place_weights",
    "popularities",
]
