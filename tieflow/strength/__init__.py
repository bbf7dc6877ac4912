"""Strength: the probability that two users have a tie. docs/strength.md says how it is found.

To train and judge it on a `History`:

    pairs, matrix = features(history)
    weights = train(matrix, labels, history.parameters.window_ms)      # for `Model(strength=...)`
    strengths = predict(weights, matrix)                               # or `predict(shipped(), matrix)`
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tieflow.strength.weights import FEATURES, Weights, shipped

if TYPE_CHECKING:
    from tieflow.client import Client
    from tieflow.strength.live import live_features
    from tieflow.strength.prediction import predict
    from tieflow.strength.survey import Survey, features
    from tieflow.strength.training import train

__all__ = [
    "FEATURES",
    "Survey",
    "Weights",
    "features",
    "invalidate",
    "live_features",
    "predict",
    "refresh",
    "shipped",
    "train",
]

# Loaded on first use, because every query imports the weights.
_HOMES = {
    "Survey": "survey",
    "live_features": "live",
    "features": "survey",
    "predict": "prediction",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return globals().setdefault(name, getattr(import_module(f"{__name__}.{_HOMES[name]}"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def refresh(client: "Client") -> None:
    """Bring the store's table of profiles up to date now, so that no query has to."""
    from tieflow.strength import storage

    while not storage.save(client.store, storage.make(client.store)):
        pass


def invalidate(client: "Client") -> None:
    """Call once check-ins have been erased. The next query for strength makes a new table."""
    from tieflow.strength import storage

    storage.invalidate(client.store)
