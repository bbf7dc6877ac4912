"""Moving values between Python, numpy and Arrow.

pyarrow's own converters import pandas if it is installed, which takes longer than reading most files.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tieflow_stream.ids import value_text

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


def from_numpy(values: NDArray[Any], valid: Mask | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [_validity(valid), data])


def to_numpy(array: pa.Array, dtype: type) -> NDArray[Any]:
    """A read-only view, in which the values of nulls are arbitrary."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * np.dtype(dtype).itemsize)


def to_mask(flags: pa.Array) -> Mask:
    """Nulls are False."""
    if flags.null_count:
        flags = pc.and_kleene(flags, flags.is_valid())
    return to_numpy(flags.cast(pa.uint8()), np.bool_)


def present(array: pa.Array) -> Mask:
    return to_mask(array.is_valid()) if array.null_count else np.ones(len(array), bool)


def keep_where(array: pa.Array, keep: Mask) -> pa.Array:
    """The same array with a null wherever `keep` is False."""
    return array if keep.all() else pc.if_else(from_numpy(keep), array, pa.nulls(1, array.type)[0])


def single_chunk(column: pa.ChunkedArray) -> pa.Array:
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def text_column(values: Sequence[object]) -> pa.Array:
    """Python values of any mix of types, as the text that a file would hold."""
    texts = [value if type(value) is str else value_text(value) for value in values]
    try:
        encoded = [text.encode() if text else b"" for text in texts]
    except UnicodeEncodeError:
        return text_column([text if text is None or _is_unicode(text) else None for text in texts])
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    valid = np.array([text is not None for text in texts]) if None in texts else None
    buffers = [_validity(valid), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def text_scalar(text: str) -> pa.Scalar:
    return text_column([text])[0]


def text_bytes(texts: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Each text's length in bytes, and the bytes of them all."""
    _, offset_buffer, data = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, texts.offset * 4)
    return offsets[1:] - offsets[:-1], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _bits(flags: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _validity(valid: Mask | None) -> pa.Buffer | None:
    return None if valid is None or valid.all() else _bits(valid)
