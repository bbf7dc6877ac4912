"""The weights of strength as plain data: three logistic regressions."""

from functools import cache, cached_property
from pathlib import Path

import msgspec
import numpy as np

from tieflow_state.arrays import Array
from tieflow_state.durations import duration_text
from tieflow_state.errors import BadInput

FEATURES = (
    *("private", "quiet", "close", "devotion", "lasting", "hurry", "haunts", "shared", "range", "repeat"),
    *("circle", "mutual", "rivals", "sociable"),
)
HEADS = ("alone", "met", "unmet")
SHIPPED_FILE = Path(__file__).with_name("shipped.json")


class Term(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A feature adds `weight · (value - typical)` to the log-odds, its value held within the range seen."""

    weight: float
    typical: float
    low: float
    high: float


class Head(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    bias: float
    terms: dict[str, Term]

    def __post_init__(self) -> None:
        if unknown := self.terms.keys() - set(FEATURES):
            raise BadInput(f"strength has no feature called {min(unknown)!r}")

    def pack(self) -> Array:
        """A row per feature, then one that starts with the bias."""
        rows = np.zeros((len(FEATURES) + 1, 4))
        for name, term in self.terms.items():
            rows[FEATURES.index(name)] = msgspec.structs.astuple(term)
        rows[-1, 0] = self.bias
        return rows


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    window_ms: int
    """That of the store they were trained on. They apply to no other."""
    alone: Head
    """From a pair's own evidence."""
    met: Head
    """From that and the inferred graph."""
    unmet: Head
    """For a pair with no co-occurrence."""
    source: str = ""

    @cached_property
    def packed(self) -> Array:
        return np.stack([getattr(self, name).pack() for name in HEADS])

    def objection(self, window_ms: int) -> str | None:
        """Why these weights do not apply to a store with the given window, if so."""
        if window_ms == self.window_ms:
            return None
        return (
            f"strength was trained with a window of {duration_text(self.window_ms)} and this store's is "
            f"{duration_text(window_ms)}; `tieflow fit` trains it for this one"
        )


@cache
def shipped() -> Weights:
    return msgspec.json.decode(SHIPPED_FILE.read_bytes(), type=Weights)
