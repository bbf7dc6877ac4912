"""A model as plain data."""

import math
import re
from dataclasses import replace
from typing import Any

import msgspec

from tieflow.models.semantics import Semantics
from tieflow.strength.weights import Weights
from tieflow_state.errors import BadInput
from tieflow_state.parameters import Scoring

_THESIS = Scoring()


class Range(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An input is normalised to `(value - low) / (high - low)`, and is not clipped."""

    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low < math.inf:
            raise BadInput(f"a range needs a finite low below its high, not {self.low} and {self.high}")


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """ebm = alpha·(normalised diversity) + beta·(normalised weighted frequency) + gamma.

    Every field but the name has the default model's value. Numbers are Python's, not numpy's.
    `msgspec.structs.replace` makes a changed copy.
    """

    name: str
    q: float = _THESIS.q
    alpha: float = _THESIS.alpha
    beta: float = _THESIS.beta
    gamma: float = _THESIS.gamma
    diversity_range: Range = Range()
    weighted_frequency_range: Range = Range()
    semantics: Semantics | None = None
    """What a co-occurrence is worth in weighted frequency, if not exp(-entropy)."""
    strength: Weights | None = None
    """From `tieflow.strength.train`. Without any, the shipped weights apply."""
    notes: dict[str, Any] = {}
    """For people to read, such as R² or the fitted half-life and span. No score depends on them."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", self.name):
            raise BadInput(f"a model's name is 1 to 64 letters, digits, '_', '.' or '-', not {self.name!r}")
        self.scoring()

    @classmethod
    def from_json(cls, text: bytes | str, source: str = "the text") -> "Model":
        try:
            return msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise BadInput(f"{source} is not a tieflow model: {error}") from None

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def scoring(self, **overrides: Any) -> Scoring:
        """The weights on raw inputs, as `Network` and `ebm` take them. `overrides` are `Scoring` fields."""
        own: dict[str, Any] = {"q": self.q, "alpha": self.alpha, "beta": self.beta, "gamma": self.gamma}
        given, diversity, frequency = (
            Scoring(**own | overrides),
            self.diversity_range,
            self.weighted_frequency_range,
        )
        alpha = given.alpha / (diversity.high - diversity.low)
        beta = given.beta / (frequency.high - frequency.low)
        return replace(
            given, alpha=alpha, beta=beta, gamma=given.gamma - alpha * diversity.low - beta * frequency.low
        )


DEFAULT = Model("default")
