"""From features to tie strength: a sum of one broken line per feature, chosen by cross-validation."""

from dataclasses import dataclass

import numpy as np

from tieflow.studies.connectedness.features import FEATURES
from tieflow_state.arrays import Array, distinct

FOLDS = 10
_QUANTILES = (0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1)
_RIDGE = 1.0
_LEAST_GAIN = 0.005
"""A feature must lower the error by this share. Among so many, one always gains a little by chance."""


@dataclass(frozen=True)
class Fit:
    """Each error is the mean squared error of 10-fold cross-validation."""

    pairs: int
    features: list[str]
    """In the order of their choice."""
    error: float
    count_only_error: float
    """Of the same regressor with the number of encounters as its only feature."""
    constant_error: float


@dataclass(frozen=True)
class Regressor:
    fit: Fit
    knots: dict[int, Array]
    """Per chosen feature, where its line may bend. Beyond the outer ones it is flat."""
    coefficients: Array
    bounds: tuple[float, float]

    def predict(self, matrix: Array) -> Array:
        return np.asarray(np.clip(_design(matrix, self.knots) @ self.coefficients, *self.bounds))


def learn(matrix: Array, strengths: Array, folds: Array, among: tuple[str, ...] = FEATURES) -> Regressor:
    """Add the feature that lowers the error most, until none does. `folds` are from 0 to 9."""
    knots = {
        feature: distinct(np.quantile(column, _QUANTILES, method="nearest"))
        for feature, column in enumerate(matrix.T)
    }
    owners = np.repeat([-1, *knots], [1, *(len(each) - 1 for each in knots.values())])
    # Every fit and error follows from these sums of products, so the rows are gone through only once.
    parts = (
        np.column_stack([_design(matrix[rows], knots), strengths[rows]])
        for rows in (folds == fold for fold in range(FOLDS))
    )
    products = np.stack([part.T @ part for part in parts])
    whole = products.sum(axis=0)

    def columns(features: list[int]) -> Array:
        return np.concatenate([(owners == feature).nonzero()[0] for feature in [-1, *features]])

    def error(features: list[int]) -> float:
        used = np.append(columns(features), -1)
        held_out = products[:, used[:, None], used]
        trained = _solve(held_out.sum(axis=0) - held_out)
        residuals = np.column_stack([trained, np.full(FOLDS, -1)])
        return max(0.0, float(np.einsum("fi,fij,fj", residuals, held_out, residuals)) / len(strengths))

    chosen: list[int] = []
    while rest := [feature for feature in map(FEATURES.index, among) if feature not in chosen]:
        best = min(rest, key=lambda feature: round(error([*chosen, feature]) / (error([]) or 1), 9))
        if error([*chosen, best]) >= (1 - _LEAST_GAIN) * error(chosen):
            break
        chosen.append(best)
    names, count_only = [FEATURES[feature] for feature in chosen], error([FEATURES.index("encounters")])
    used = np.append(columns(chosen), -1)
    return Regressor(
        Fit(len(strengths), names, error(chosen), count_only, error([])),
        {feature: knots[feature] for feature in chosen},
        _solve(whole[None, used[:, None], used])[0],
        (float(strengths.min()), float(strengths.max())),
    )


def _design(matrix: Array, knots: dict[int, Array]) -> Array:
    """A constant, and for each stretch between two knots a ramp from 0 to 1."""
    ramps = [
        np.clip((matrix[:, [feature]] - bends[:-1]) / np.diff(bends), 0, 1)
        for feature, bends in knots.items()
    ]
    return np.hstack([np.ones((len(matrix), 1)), *ramps])


def _solve(products: Array) -> Array:
    """Ridge regression of the last column on the others, for each of a stack of sums of products."""
    penalty = np.diag([1e-12] + [_RIDGE] * (products.shape[1] - 2))
    return np.asarray(np.linalg.solve(products[:, :-1, :-1] + penalty, products[:, :-1, -1:])[..., 0])
