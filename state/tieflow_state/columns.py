"""Between Arrow and numpy by way of buffers. pyarrow's own conversions import pandas, which is slow."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# It brings in numba, which reading a file can do without.
if TYPE_CHECKING:
    from tieflow_state.arrays import Ragged

Mask = NDArray[np.bool_]

TIMESTAMP = pa.timestamp("ms", "UTC")


def view_of(array: pa.Array, dtype: type) -> NDArray[Any]:
    """A fixed-width array, read-only and not copied. The values of nulls are arbitrary."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * np.dtype(dtype).itemsize)


def to_numpy(column: pa.Array | pa.ChunkedArray, dtype: type, null: float = 0) -> NDArray[Any]:
    """A fixed-width column as a new array, with `null` for missing values."""
    parts: list[NDArray[Any]] = [np.empty(0, dtype)]
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        values = view_of(chunk, dtype)
        parts.append(np.where(present(chunk), values, null) if chunk.null_count else values)
    return np.concatenate(parts)


def present(array: pa.Array) -> Mask:
    """Which values are not null."""
    return (
        view_of(array.is_valid().cast(pa.uint8()), np.bool_)
        if array.null_count
        else np.ones(len(array), bool)
    )


def to_arrow(values: NDArray[Any], kind: pa.DataType | None = None, valid: Mask | None = None) -> pa.Array:
    validity = None if valid is None or valid.all() else _bits(valid)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(kind or pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def to_mask(kept: NDArray[Any]) -> pa.Array:
    return to_arrow(kept.astype(bool, copy=False))


def to_strings(text: "Ragged") -> pa.Array:
    buffers = [None, pa.py_buffer(text.offsets), pa.py_buffer(text.values)]
    return pa.Array.from_buffers(pa.large_string(), len(text), buffers)


def from_strings(strings: pa.Array) -> "Ragged":
    from tieflow_state.arrays import Ragged

    bounds, data = string_buffers(strings)
    return Ragged(bounds.astype(np.int64) - bounds[0], data.copy())


def string_buffers(strings: pa.Array) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """Views of the offsets, which need not start at 0, and of the bytes between the first and the last."""
    _, offsets, data = strings.buffers()
    width = np.dtype(np.int64 if strings.type == pa.large_string() else np.int32)
    bounds = np.frombuffer(offsets, width, len(strings) + 1, strings.offset * width.itemsize)
    return bounds, np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def _bits(flags: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
