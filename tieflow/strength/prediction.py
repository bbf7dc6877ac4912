"""From features to a probability, and the reasons for it."""

import math
from dataclasses import dataclass

import numpy as np

from tieflow.strength.weights import FEATURES, HEADS, Weights
from tieflow_state.arrays import Array
from tieflow_state.compiler import kernel, per_row

HEAD = len(FEATURES)
"""The last column of a feature matrix says which head judges the pair."""
ALONE, MET, UNMET = range(len(HEADS))

# Features that correct one another make one reason. Each is worded for raising and for lowering strength.
_REASONS = {
    ("private", "quiet", "close", "devotion"): (
        "they met more than chance would have it, close in time and at quiet moments",
        "their meetings were few, loose in time, or what crowds bring about",
    ),
    ("lasting",): ("they kept meeting over a long time", "their meetings did not go on for long"),
    ("hurry",): ("they met on unhurried visits", "they met while checking in at a rush"),
    ("haunts", "shared"): ("they share places where few others go", "they share few places, or busy ones"),
    ("range", "repeat"): (
        "they check in little, so each meeting counts for more",
        "they check in so much that meetings come easily",
    ),
    ("circle",): ("their circles overlap", "their circles hardly overlap"),
    ("mutual",): ("both have a tie to the same person", "they have no strong tie in common"),
    ("rivals", "sociable"): (
        "this stands out among their ties",
        "their ties lie elsewhere, or are all faint",
    ),
}
_LEAST_LOG_ODDS = 0.1
_MOST_REASONS = 4


@dataclass(frozen=True)
class Reason:
    reason: str
    odds_factor: float
    """How many times the odds of a tie are those of a typical pair, for this reason alone."""


def predict(weights: Weights, matrix: Array) -> Array:
    """The strength of each row of a feature matrix."""
    return _predict(weights.packed, np.ascontiguousarray(matrix))


def reasons(weights: Weights, row: Array) -> list[Reason]:
    """The weightiest first."""
    head = weights.packed[int(row[HEAD])]
    effects = [
        (sum(_effect(head, row, FEATURES.index(name)) for name in names), wordings)
        for names, wordings in _REASONS.items()
    ]
    effects.sort(key=lambda each: -abs(each[0]))
    return [
        Reason(wordings[effect < 0], math.exp(min(effect, 700)))
        for effect, wordings in effects[:_MOST_REASONS]
        if abs(effect) >= _LEAST_LOG_ODDS
    ]


@per_row
def _effect(head: Array, row: Array, feature: int) -> float:
    """In log-odds. An unknown feature has none."""
    if math.isnan(row[feature]):
        return 0.0
    value = min(max(row[feature], head[feature, 2]), head[feature, 3])
    return float(head[feature, 0] * (value - head[feature, 1]))


@per_row
def probability(head: Array, row: Array) -> float:
    log_odds = head[HEAD, 0]
    for feature in range(HEAD):
        log_odds += _effect(head, row, feature)
    return 1 / (1 + math.exp(-log_odds))


@kernel
def _predict(heads: Array, matrix: Array) -> Array:
    strengths = np.empty(len(matrix))
    for pair in range(len(matrix)):
        strengths[pair] = probability(heads[int(matrix[pair, HEAD])], matrix[pair])
    return strengths
