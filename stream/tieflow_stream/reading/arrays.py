"""What the reader does to Arrow arrays beyond `tieflow_state.columns`, likewise without importing pandas."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tieflow_state.columns import Mask, string_buffers, to_arrow, view_of
from tieflow_stream.ids import value_text

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


def is_true(flags: pa.Array) -> Mask:
    """Nulls are False."""
    if flags.null_count:
        flags = pc.and_kleene(flags, flags.is_valid())
    return view_of(flags.cast(pa.uint8()), np.bool_)


def keep_where(array: pa.Array, keep: Mask) -> pa.Array:
    """The same array with a null wherever `keep` is False."""
    return array if keep.all() else pc.if_else(to_arrow(keep), array, pa.nulls(1, array.type)[0])


def single_chunk(column: pa.ChunkedArray) -> pa.Array:
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def cell_text(value: object) -> str | None:
    """One Python value as the text that a file would hold."""
    text = value_text(value)
    return inexact_text(float(value)) if text is None and isinstance(value, float | np.floating) else text


def inexact_text(number: float) -> str | None:
    """A float that has lost digits, as a spreadsheet shows it. That is refused as an id and as a time."""
    return f"{number:.5E}" if math.isfinite(number) else None


def text_column(values: Sequence[object]) -> pa.Array:
    """`cell_text` of Python values of any mix of types."""
    texts = [value if type(value) is str else cell_text(value) for value in values]
    try:
        encoded = [text.encode() if text else b"" for text in texts]
    except UnicodeEncodeError:
        return text_column([text if text is None or _is_unicode(text) else None for text in texts])
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    validity = (
        to_arrow(np.array([text is not None for text in texts])).buffers()[1] if None in texts else None
    )
    buffers = [validity, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def text_scalar(text: str) -> pa.Scalar:
    return text_column([text])[0]


def text_bytes(texts: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Each text's length in bytes, and the bytes of them all."""
    offsets, data = string_buffers(texts)
    return offsets[1:] - offsets[:-1], data


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text
