"""Fitting a model to a friend list.

>>> import tieflow
>>> from tieflow.city import generate_city
>>> city, store = generate_city(), tieflow.open(":memory:")
>>> _ = store.ingest(city.checkins)
>>> fit(store, sorted(city.friends), name="town").model.name, store.models.names()
('town', ['default', 'town'])
"""

from tieflow.fitting.result import Fit
from tieflow.fitting.training import fit

__all__ = ["Fit", "fit"]
