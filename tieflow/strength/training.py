"""Fitting the heads of strength to known ties. Maximum likelihood is what calibrates them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tieflow.strength.prediction import HEAD, MET, UNMET
from tieflow.strength.weights import FEATURES, Head, Term, Weights, shipped
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput

_RIDGE = 10.0
"""On standardised features."""


class Sample(NamedTuple):
    """Labelled pairs of one data set."""

    matrix: Array
    labels: Array
    stands_for: Array
    """How many pairs each row stands for."""

    def where(self, kept: Array) -> "Sample":
        return Sample(*(column[kept] for column in self))

    @property
    def is_mixed(self) -> bool:
        return bool(self.labels.any() and not self.labels.all())


def train(
    matrix: Array,
    labels: Array,
    window_ms: int | None = None,
    prior: Weights | None = None,
    stands_for: Array | None = None,
) -> Weights:
    """Weights for a store with the given window (by default 1 h), from rows of `features` and who is tied.

    Give every pair that met among the labelled users, or a sample and how many pairs each row `stands_for`.
    With few labels the weights stay near those of `prior`, by default the shipped ones, which also judge
    pairs that never met.
    """
    counts = np.ones(len(matrix)) if stands_for is None else stands_for
    prior, sample = prior or shipped(), Sample(matrix, np.asarray(labels, np.bool_), counts)
    met, familiar = sample.where(matrix[:, HEAD] != UNMET), sample.where(matrix[:, HEAD] == MET)
    if not met.is_mixed:
        raise BadInput(
            "strength is learnt from pairs that met, some of them friends and some not; "
            f"{int(met.labels.sum()):,} of the {len(met.labels):,} here are friends"
        )
    return Weights(
        prior.window_ms if window_ms is None else window_ms,
        alone=fit_head(list(prior.alone.terms), [met], prior.alone),
        met=fit_head(list(prior.met.terms), [familiar if familiar.is_mixed else met], prior.met),
        unmet=prior.unmet,
        source=f"{len(met.labels):,} pairs that met, {int(met.labels.sum()):,} of them friends",
    )


def fit_head(names: Sequence[str], samples: Sequence[Sample], prior: Head | None = None) -> Head:
    """Each sample has a bias of its own, and their mean is kept."""
    values = np.vstack([sample.matrix[:, [FEATURES.index(name) for name in names]] for sample in samples])
    labels = np.concatenate([sample.labels for sample in samples])
    # A data set with ten times the friends counts twice as much, not ten times.
    importance = np.concatenate([each.stands_for * 100 / each.labels.sum() ** 0.7 for each in samples])
    origins = np.eye(len(samples)).repeat([len(sample.labels) for sample in samples], axis=0)
    typical, scale = np.average(values, axis=0, weights=importance), values.std(axis=0) + 0.01
    low, high, expected = values.min(axis=0), values.max(axis=0), np.zeros(len(names))
    if prior:
        known = prior.pack()[[FEATURES.index(name) for name in names]]
        expected, low, high = known[:, 0], np.minimum(low, known[:, 2]), np.maximum(high, known[:, 3])
    solution = _newton(
        np.hstack([(values - typical) / scale, origins]),
        labels,
        importance,
        ridge=np.append(np.full(len(names), _RIDGE), np.full(len(samples), 1e-9)),
        centre=np.append(expected * scale, np.zeros(len(samples))),
    )
    terms = np.column_stack([solution[: len(names)] / scale, typical, low, high]).tolist()
    bias = float(solution[len(names) :].mean())
    return Head(bias, {name: Term(*term) for name, term in zip(names, terms, strict=True)})


def _newton(design: Array, labels: Array, importance: Array, ridge: Array, centre: Array) -> Array:
    """Logistic regression whose penalty pulls towards `centre`, which scikit-learn's cannot."""
    solution = centre.copy()
    for _ in range(200):
        fitted = np.exp(-np.logaddexp(0, -design @ solution))
        curvature = (design.T * (importance * fitted * (1 - fitted))) @ design + np.diag(ridge)
        slope = design.T @ (importance * (labels - fitted)) - ridge * (solution - centre)
        step = np.linalg.solve(curvature, slope)
        solution += step / max(1, 2 * abs(step).max())
        if abs(step).max() < 1e-6:
            break
    return solution
