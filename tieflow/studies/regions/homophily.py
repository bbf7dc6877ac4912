"""Measures of a region-to-region matrix, dense or sparse. Logarithms are natural."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import coo_array, csr_array

from tieflow_state.arrays import Array

Matrix: TypeAlias = csr_array | Array


@dataclass(frozen=True)
class Stability:
    """The paper's test of an increment, beside what the increment really did."""

    before: str
    after: str
    added: float
    log_increment: float
    log_threshold: float
    stable: bool
    """Whether the increment reaches the threshold."""
    modularity_change: float
    entropy_change: float


def modularity_terms(matrix: Matrix) -> Array:
    """Each region's part of modularity."""
    total = matrix.sum()
    return np.asarray(matrix.diagonal() / total - (matrix.sum(axis=0) / total) * (matrix.sum(axis=1) / total))


def modularity(matrix: Matrix) -> float:
    """Σ (p[i, i] - Σ p[i, :] · Σ p[:, i]), with p the shares of all weight (eq. 1).

    >>> modularity(np.array([[3, 1], [1, 3]]))
    0.25
    """
    return float(modularity_terms(matrix).sum())


def social_entropy(matrix: Matrix, pooled: bool = True) -> float:
    """-Σ p ln p over the cells (eq. 2), with those inside regions `pooled` into one (eq. 3)."""
    cells = _cells(matrix, pooled)
    return 0.0 - _sum_x_log_x(cells / cells.sum())


def stability(before: Matrix, after: Matrix, before_name: str = "", after_name: str = "") -> Stability:
    """Proposition 1 in logarithms: ln G = Σ (w' ln w' - w ln w) over pooled cells, against L ln Ω."""
    added = float(after.sum() - before.sum())
    increment = _sum_x_log_x(_cells(after, True)) - _sum_x_log_x(_cells(before, True))
    threshold = added * float(np.log(before.sum()))
    return Stability(
        before_name,
        after_name,
        added,
        increment,
        threshold,
        increment >= threshold,
        modularity(after) - modularity(before),
        social_entropy(after) - social_entropy(before),
    )


def _cells(matrix: Matrix, pooled: bool) -> Array:
    cells = coo_array(matrix)
    across = cells.row != cells.col
    return np.append(cells.data[across], cells.data[~across].sum()) if pooled else np.asarray(cells.data)


def _sum_x_log_x(values: Array) -> float:
    positive = values[values > 0]
    return float((positive * np.log(positive)).sum())
