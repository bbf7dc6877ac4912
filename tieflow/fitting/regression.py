"""EBM's weights by least squares (sections 4.4.4 and 4.4.5)."""

from dataclasses import dataclass

import numpy as np

from tieflow.evaluation.metrics import Ranking, r_squared
from tieflow.evaluation.protocol import Part
from tieflow.fitting.graph_strength import Target, graph_strength
from tieflow.models import Range
from tieflow_state.arrays import Array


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
    def fit(cls, inputs: Array, target: Array) -> "Line":
        """`inputs` has a row of diversities and a row of weighted frequencies."""
        rows = np.vstack([inputs, target, np.ones(len(target))])
        ranges = [_range_of(row) for row in rows[:3]]
        for row, within in zip(rows[:3], ranges, strict=True):
            row -= within.low
            row /= within.high - within.low
        products = (rows @ rows.T)[[0, 1, 3]]
        alpha, beta, gamma = np.linalg.lstsq(products[:, [0, 1, 3]], products[:, 2], rcond=1e-13)[0].tolist()
        return cls(alpha, beta, gamma, *ranges)

    def predict(self, inputs: Array) -> Array:
        """In the target's own units."""
        diversity, frequency = map(_normalised, inputs, (self.diversity_range, self.weighted_frequency_range))
        low, high = self.target_range.low, self.target_range.high
        return np.asarray(low + (high - low) * (self.alpha * diversity + self.beta * frequency + self.gamma))


def regress(target: Target, held_out: Part, known: Array, unseen: Array) -> tuple[Line, Regression]:
    """Fit to the `known` ties and judge on the `unseen`. If those are the same, folds give R²."""
    a, b, inputs = unseen["user"].copy(), unseen["other"].copy(), _inputs(unseen)
    observed = graph_strength(target, held_out.friends, a, b)

    def predict_fold(some: Array, others: Array) -> Array:
        return Line.fit(inputs.take(some, axis=1), observed[some]).predict(inputs.take(others, axis=1))

    if known is unseen:
        line, predicted = Line.fit(inputs, observed), held_out.out_of_fold(a, b, predict_fold)
    else:
        line = Line.fit(
            _inputs(known), graph_strength(target, held_out.friends, known["user"], known["other"])
        )
        predicted = line.predict(inputs)
    # Each fold has its own intercept, which would shuffle a ranking of the folds' predictions.
    ranking = Ranking.of(line.predict(inputs), held_out.are_friends(a, b))
    return line, Regression(
        line.alpha, line.beta, line.gamma, r_squared(predicted, observed), ranking.average_precision
    )


def _inputs(ties: Array) -> Array:
    return np.stack([ties["diversity"], ties["weighted_frequency"]])


def _range_of(values: Array) -> Range:
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    # Values that differ only by rounding would otherwise be stretched into a signal.
    return Range(low, high if high - low > 1e-9 * abs(high) else low + 1)


def _normalised(values: Array, within: Range) -> Array:
    return np.asarray((values - within.low) / (within.high - within.low))
