"""EBM's weights by least squares, and the order of diversity (sections 4.4.3 to 4.4.5)."""

from dataclasses import dataclass

import numpy as np

from tieflow.evaluation.metrics import Ranking, r_squared
from tieflow.evaluation.protocol import Part
from tieflow.fitting.graph_strength import Target, graph_strength
from tieflow.models import DEFAULT, Range
from tieflow_state.arrays import Array
from tieflow_state.parameters import Scoring

ORDERS = [step / 10 for step in range(21)]
SWEEP_RECALLS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
# A smaller gain in average precision is noise, and no reason to leave the default order.
_LEAST_GAIN = 0.005


@dataclass(frozen=True)
class Order:
    """How well diversity of order `q` finds friends on its own."""

    q: float
    average_precision: float
    precisions: list[float]
    """At a recall of 0.1, 0.2 and so on up to 0.6."""


@dataclass(frozen=True)
class Regression:
    """EBM fitted to one target. The weights are on normalised inputs."""

    alpha: float
    beta: float
    gamma: float
    r_squared: float | None
    """On held-out pairs."""
    average_precision: float
    """Of these very weights, so held out only under a split."""


@dataclass(frozen=True)
class Line:
    """A least-squares fit in which both inputs and the target run from 0 to 1 over the training pairs."""

    alpha: float
    beta: float
    gamma: float
    diversity_range: Range
    weighted_frequency_range: Range
    target_range: Range

    @classmethod
    def fit(cls, ties: Array, target: Array) -> "Line":
        columns = ties["diversity"], ties["weighted_frequency"], target
        ranges = [_range_of(column) for column in columns]
        diversity, frequency, target = map(_normalised, columns, ranges)
        design = np.column_stack([diversity, frequency, np.ones(len(ties))])
        alpha, beta, gamma = np.linalg.lstsq(design, target)[0].tolist()
        return cls(alpha, beta, gamma, *ranges)

    def predict(self, ties: Array) -> Array:
        """In the target's own units."""
        diversity = _normalised(ties["diversity"], self.diversity_range)
        frequency = _normalised(ties["weighted_frequency"], self.weighted_frequency_range)
        low, high = self.target_range.low, self.target_range.high
        return np.asarray(low + (high - low) * (self.alpha * diversity + self.beta * frequency + self.gamma))


def regress(target: Target, held_out: Part, known: Array, unseen: Array) -> tuple[Line, Regression]:
    """Fit to the `known` ties and judge on the `unseen`. If those are the same, folds give R²."""
    observed = graph_strength(target, held_out.friends, unseen["user"], unseen["other"])
    if known is unseen:
        line = Line.fit(known, observed)
        predicted = held_out.out_of_fold(
            known["user"],
            known["other"],
            lambda some, others: Line.fit(known.take(some), observed[some]).predict(known.take(others)),
        )
    else:
        line = Line.fit(known, graph_strength(target, held_out.friends, known["user"], known["other"]))
        predicted = line.predict(unseen)
    # Each fold has its own intercept, which would shuffle a ranking of the folds' predictions.
    ranking = Ranking.of(line.predict(unseen), held_out.are_friends(unseen["user"], unseen["other"]))
    return line, Regression(
        line.alpha, line.beta, line.gamma, r_squared(predicted, observed), ranking.average_precision
    )


def best_order(orders: list[Order]) -> float:
    return max(orders, key=lambda order: order.average_precision + _LEAST_GAIN * (order.q == DEFAULT.q)).q


def sweep_orders(part: Part) -> list[Order]:
    ties = part.ties(Scoring())
    kept = part.candidates(ties)
    is_friend, orders = part.are_friends(ties["user"][kept], ties["other"][kept]), []
    for q in ORDERS:
        ranking = Ranking.of(part.ties(Scoring(q=q))["diversity"][kept], is_friend)
        orders.append(Order(q, ranking.average_precision, ranking.precision_at(np.array(SWEEP_RECALLS))))
    return orders


def _range_of(values: Array) -> Range:
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    # Values that differ only by rounding would otherwise be stretched into a signal.
    return Range(low, high if high - low > 1e-9 * abs(high) else low + 1)


def _normalised(values: Array, within: Range) -> Array:
    return np.asarray((values - within.low) / (within.high - within.low))
