"""Between Arrow and numpy by way of buffers. pyarrow's own conversions import pandas, which is slow."""

import numpy as np
import pyarrow as pa

from tieflow_state.arrays import Array, Ragged

TIMESTAMP = pa.timestamp("ms", "UTC")


def to_numpy(column: pa.Array | pa.ChunkedArray, dtype: type, null: float = 0) -> Array:
    """A fixed-width column as a new array, with `null` for missing values."""
    parts = [np.empty(0, dtype)]
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        if len(chunk):
            validity, data = chunk.buffers()
            rows = slice(chunk.offset, chunk.offset + len(chunk))
            values: Array = np.frombuffer(data, dtype, rows.stop)[rows]
            if chunk.null_count:
                valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[rows]
                values = np.where(valid, values, null)
            parts.append(values)
    return np.concatenate(parts)


def to_arrow(values: Array, kind: pa.DataType | None = None, valid: Array | None = None) -> pa.Array:
    validity = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(kind or pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def to_mask(kept: Array) -> pa.Array:
    bits = pa.py_buffer(np.packbits(kept, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(kept), [None, bits])


def to_strings(text: Ragged) -> pa.Array:
    buffers = [None, pa.py_buffer(text.offsets), pa.py_buffer(text.values)]
    return pa.Array.from_buffers(pa.large_string(), len(text), buffers)


def from_strings(strings: pa.Array) -> Ragged:
    _, offsets, data = strings.buffers()
    width = np.int64 if strings.type == pa.large_string() else np.int32
    bounds = np.frombuffer(offsets, width)[strings.offset : strings.offset + len(strings) + 1].astype(
        np.int64
    )
    return Ragged(bounds - bounds[0], np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]].copy())
