"""Arrays that move to temporary files when they are large, so that memory stays bounded."""

import tempfile
from typing import IO, Any

import numpy as np

from tieflow_state.arrays import Array
from tieflow_state.compiler import kernel

MOST_BYTES_IN_MEMORY = 512 << 20


def allocate(length: int, dtype: Any) -> Array:
    """Like `np.empty`."""
    if length * np.dtype(dtype).itemsize <= MOST_BYTES_IN_MEMORY:
        return np.empty(length, dtype)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=length))


class Spool:
    """Collects the parts of one array."""

    def __init__(self, dtype: Any) -> None:
        self._dtype = dtype
        self._parts: list[Array] = [np.empty(0, dtype)]
        self._bytes = 0
        self._file: IO[bytes] | None = None

    def add(self, part: Array) -> None:
        self._parts.append(np.ascontiguousarray(part))
        self._bytes += part.nbytes
        if self._bytes > MOST_BYTES_IN_MEMORY:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.writelines(part.data for part in self._parts)
            self._parts.clear()

    def finish(self) -> Array:
        parts, self._parts = self._parts, []
        if self._file is None:
            return np.concatenate(parts)
        with self._file:
            self._file.flush()
            return np.asarray(np.memmap(self._file, self._dtype, "r+"))


def select(offsets: Array, kept: Array, *columns: Array) -> tuple[Array, list[Array]]:
    """The rows for which `kept` is true: their offsets per item, and each column."""
    count = int(np.count_nonzero(kept))
    selected = [allocate(count, column.dtype) for column in columns]
    for column, target in zip(columns, selected, strict=True):
        new_offsets = _compress(offsets, kept, column, target)
    return new_offsets, selected


@kernel
def _compress(offsets: Array, kept: Array, source: Array, target: Array) -> Array:
    new_offsets = np.zeros(len(offsets), np.int64)
    count = 0
    for item in range(len(offsets) - 1):
        for row in range(offsets[item], offsets[item + 1]):
            if kept[row]:
                target[count] = source[row]
                count += 1
        new_offsets[item + 1] = count
    return new_offsets
