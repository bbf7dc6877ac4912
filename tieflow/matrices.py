"""Sparse matrices with a row per user, read at many pairs at once. Pairs are fastest in order of `a`."""

import numpy as np
from scipy.sparse import csr_array

from tieflow_state.arrays import Array, find
from tieflow_state.compiler import index, kernel
from tieflow_state.history import History

# How many steps along a row cost as much as one search in it.
_STEPS_PER_SEARCH = 32


def tally(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_array:
    """How often each (row, column) occurs."""
    return csr_array((np.ones(len(rows)), (rows, columns)), shape)


def visit_counts(history: History) -> csr_array:
    """Each user's check-ins at each place."""
    checkins = np.ones(len(history.users)), history.users, history.offsets
    visits = csr_array(checkins, shape=(len(history.heads), len(history.user_ids))).T.tocsr()
    visits.sum_duplicates()
    return visits


def row_numbers(matrix: csr_array) -> Array:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def positions(matrix: csr_array, a: Array, b: Array) -> Array:
    """Where each `matrix[a, b]` is among the stored values, or -1."""
    return _positions(*flat(matrix)[:2], a.astype(np.int32), b.astype(np.int32))


def products(left: csr_array, a: Array, right: csr_array, b: Array) -> Array:
    """The dot product of each `left[a]` and `right[b]`."""
    return _overlaps(*flat(left), a.astype(np.int32), *flat(right), b.astype(np.int32), left.shape[1], False)


def intersections(matrix: csr_array, a: Array, b: Array) -> Array:
    """The sum over columns of the lesser of each `matrix[a]` and `matrix[b]`."""
    parts = flat(matrix)
    return _overlaps(*parts, a.astype(np.int32), *parts, b.astype(np.int32), matrix.shape[1], True)


def jaccard(matrix: csr_array, a: Array, b: Array) -> Array:
    """The columns that both rows have, as a share of those that either has."""
    sizes, both = np.diff(matrix.indptr), intersections(matrix.sign(), a, b)
    return np.asarray(both / np.maximum(1, sizes[a] + sizes[b] - both))


def cosines(matrix: csr_array, a: Array, b: Array) -> Array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return np.asarray(products(matrix, a, matrix, b) / (lengths[a] * lengths[b]))


def flat(matrix: csr_array) -> tuple[Array, Array, Array]:
    """Offsets, columns and values in fixed types, so that each kernel compiles once. Columns ascend."""
    matrix.sort_indices()
    return (
        np.asarray(matrix.indptr, np.int64),
        np.asarray(matrix.indices, np.int32),
        np.asarray(matrix.data, np.float64),
    )


@kernel
def _positions(offsets: Array, columns: Array, a: Array, b: Array) -> Array:
    found = np.empty(len(a), np.int64)
    for pair in range(len(a)):
        at = find(columns[offsets[a[pair]] : offsets[a[pair] + 1]], b[pair])
        found[pair] = at if at < 0 else offsets[a[pair]] + at
    return found


@kernel
def _overlaps(
    left_offsets: Array, left_columns: Array, left_values: Array, a: Array,
    offsets: Array, columns: Array, values: Array, b: Array, width: int, least: bool,
) -> Array:  # fmt: skip
    sums, row = np.zeros(len(a)), np.zeros(width)
    for pair in range(len(a)):
        start, stop = left_offsets[a[pair]], left_offsets[a[pair] + 1]
        if pair == 0 or a[pair - 1] != a[pair]:
            for at in range(start, stop):
                row[left_columns[at]] = left_values[at]
        total = 0.0
        low, high = offsets[b[pair]], offsets[b[pair] + 1]
        # Someone who has been everywhere must not cost each of their partners the whole row.
        if high - low > _STEPS_PER_SEARCH * (stop - start):
            for own in range(start, stop):
                at = low + find(columns[low:high], left_columns[own])
                if at >= low:
                    total += min(left_values[own], values[at]) if least else left_values[own] * values[at]
        else:
            for at in range(low, high):
                left, right = row[index(columns[index(at)])], values[index(at)]
                total += min(left, right) if least else left * right
        sums[pair] = total
        if pair + 1 == len(a) or a[pair + 1] != a[pair]:
            for at in range(start, stop):
                row[left_columns[at]] = 0.0
    return sums
