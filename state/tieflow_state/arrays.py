"""Lists of lists as two flat arrays, and the few array operations that numpy lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tieflow_state.compiler import index, kernel, per_row

Array = NDArray[Any]

EARLIEST = -(1 << 62)
LATEST = 1 << 62


@dataclass(slots=True)
class Ragged:
    """Item i is `values[offsets[i]:offsets[i + 1]]`: a text's bytes, or a place's rows."""

    offsets: Array
    values: Array

    @classmethod
    def of_lengths(cls, lengths: Array, values: Array) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(offsets, values)

    @classmethod
    def of_bytes(cls, items: Sequence[bytes]) -> "Ragged":
        offsets = np.fromiter(accumulate(map(len, items), initial=0), np.int64, len(items) + 1)
        return cls(offsets, joined(items, np.uint8))

    @classmethod
    def of_owners(cls, owners: Array, values: Array, count: int) -> "Ragged":
        """From values whose item numbers, `owners`, ascend."""
        return cls(owners.searchsorted(np.arange(count + 1)), values)

    @classmethod
    def blank(cls, count: int, width: int | None = None) -> "Ragged":
        """`count` empty texts or, given a width, empty lists of rows."""
        values = np.empty(0, np.uint8) if width is None else np.empty((0, width), np.int64)
        return cls(np.zeros(count + 1, np.int64), values)

    @classmethod
    def chain(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of_lengths(lengths, np.concatenate([part.values for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, item: int) -> Array:
        return self.values[self.offsets[item] : self.offsets[item + 1]]

    @property
    def lengths(self) -> Array:
        return np.asarray(self.offsets[1:] - self.offsets[:-1])

    @property
    def owners(self) -> Array:
        """The item number of each value."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def slice(self, start: int, stop: int) -> "Ragged":
        offsets = self.offsets[start : stop + 1]
        return Ragged(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])

    def take(self, items: Array) -> "Ragged":
        return self.spans(self.offsets[items], self.offsets[items + 1])

    def spans(self, starts: Array, stops: Array) -> "Ragged":
        """New items cut from `values`."""
        taken = Ragged.of_lengths(stops - starts, self.values)
        taken.values = np.empty((taken.offsets[-1], *self.values.shape[1:]), self.values.dtype)
        _copy_spans(self.values.reshape(-1), starts, taken.offsets, taken.values.reshape(-1))
        return taken

    def where(self, kept: Array) -> "Ragged":
        """The same items, with only the values for which `kept` is true."""
        positions = kept.nonzero()[0]
        return Ragged(positions.searchsorted(self.offsets), self.values.take(positions, axis=0))

    def merge(self, other: "Ragged") -> "Ragged":
        """Each item's rows together with the same item's rows in `other`, sorted."""
        offsets = self.offsets + other.offsets
        return Ragged(offsets, _merge(self.offsets, self.values, other.offsets, other.values))

    def to_bytes(self) -> list[bytes]:
        data = self.values.tobytes()
        bounds = (self.offsets * (len(data) // max(1, len(self.values)))).tolist()
        return [data[start:stop] for start, stop in pairwise(bounds)]

    def to_text(self) -> list[str]:
        return [item.decode() for item in self.to_bytes()]


def joined(blobs: Sequence[bytes], dtype: Any = np.int64) -> Array:
    # Through a bytearray, because numba compiles anew for read-only arrays.
    return np.frombuffer(bytearray().join(blobs), dtype)


def runs(values: Array) -> Array:
    """Offsets of the runs of equal neighbours, from 0 to `len(values)`."""
    starts = np.ones(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:-1])
    return starts.nonzero()[0]


def distinct(values: Array) -> Array:
    """The distinct values, ascending. Several times faster than `np.unique`, which hashes."""
    ordered = np.sort(values)
    return np.asarray(ordered[runs(ordered)[:-1]])


@kernel
def _copy_spans(source: Array, starts: Array, offsets: Array, target: Array) -> None:
    width = len(target) // max(1, offsets[-1])
    for item in range(len(starts)):
        shift = (starts[item] - offsets[item]) * width
        for at in range(offsets[item] * width, offsets[item + 1] * width):
            target[index(at)] = source[index(at + shift)]


@kernel
def _merge(left_offsets: Array, left: Array, right_offsets: Array, right: Array) -> Array:
    rows = np.empty((len(left) + len(right), left.shape[1]), np.int64)
    for item in range(len(left_offsets) - 1):
        for row in range(left_offsets[item], left_offsets[item + 1]):
            _copy_row(left, row, rows, row + right_offsets[item])
        for row in range(right_offsets[item], right_offsets[item + 1]):
            _copy_row(right, row, rows, row + left_offsets[item + 1])
    sort_items(left_offsets + right_offsets, rows)
    return rows


@kernel
def sort_items(offsets: Array, rows: Array) -> None:
    """Sort each item's rows in place, by first column and then second. Linear if nearly sorted."""
    spare = np.empty(((offsets[-1] - offsets[0]) // 2, rows.shape[1]), np.int64)
    for item in range(len(offsets) - 1):
        start, stop = offsets[item], offsets[item + 1]
        step = 1
        while step < stop - start:
            for middle in range(start + step, stop, 2 * step):
                if precedes(rows, middle, rows, middle - 1):
                    _merge_runs(rows, middle - step, middle, min(middle + step, stop), spare)
            step *= 2


@per_row
def _merge_runs(rows: Array, start: int, middle: int, stop: int, spare: Array) -> None:
    for row in range(middle, stop):
        _copy_row(rows, row, spare, row - middle)
    left, right = middle - 1, stop - middle - 1
    while right >= 0:
        if left >= start and precedes(spare, right, rows, left):
            _copy_row(rows, left, rows, left + right + 1)
            left -= 1
        else:
            _copy_row(spare, right, rows, left + right + 1)
            right -= 1


@per_row
def precedes(rows: Array, row: int, others: Array, other: int) -> bool:
    if rows[row, 0] != others[other, 0]:
        return bool(rows[row, 0] < others[other, 0])
    return bool(rows.shape[1] > 1 and rows[row, 1] < others[other, 1])


@per_row
def _copy_row(source: Array, row: int, target: Array, at: int) -> None:
    for column in range(source.shape[1]):
        target[at, column] = source[row, column]


@per_row
def find(ascending: Array, value: int) -> int:
    """The position of `value`, or -1."""
    low, size = 0, len(ascending)
    while size > 1:
        half = size // 2
        low += half * (ascending[low + half] <= value)
        size -= half
    return low if size == 1 and ascending[low] == value else -1


@kernel
def group(owners: Array, count: int, order: Array) -> Array:
    """Fill `order` with the positions of owner 0, then of owner 1, and so on. Returns the offsets."""
    ends = np.zeros(count + 2, np.int64)
    for owner in owners:
        ends[owner + 2] += 1
    for owner in range(count):
        ends[owner + 2] += ends[owner + 1]
    for position, owner in enumerate(owners):
        order[ends[owner + 1]] = position
        ends[owner + 1] += 1
    return ends[:-1]


def grouped(owners: Array, count: int) -> Ragged:
    """Each owner's positions, ascending."""
    order = np.empty(len(owners), np.int64)
    return Ragged(group(owners, count, order), order)
