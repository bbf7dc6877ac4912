"""Columns of ids and labels: any type in, trimmed text out."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import present, to_arrow, view_of
from tieflow_stream.checkins import MAX_ID_BYTES, MAX_LABEL_BYTES
from tieflow_stream.ids import LARGEST_EXACT_FLOAT, TRIMMED
from tieflow_stream.reading.arrays import inexact_text, is_true, keep_where, text_bytes, text_column

# Why each row cannot be read, by row number.
Faults = dict[int, str]

_JUNK_ZEROS = 16
# Brightkite's run of zeros, the null of database dumps, and a spreadsheet's errors.
_MISSING_ID = rf"^(0{{{_JUNK_ZEROS},}}|\\N|#N/A|#REF!|#VALUE!|#DIV/0!|#NAME\?)$"
_DAMAGE = (
    (ord("\0"), r"\x00", "holds a NUL byte"),
    (
        ord("+"),
        r"^-?[1-9][.,]\d{2,5}E\+(0[7-9]|[1-9]\d\d?)$",
        "has lost digits to a spreadsheet or a float; keep the column as text",
    ),
)


def as_text(column: pa.Array) -> pa.Array:
    """Whole floats lose their `.0`, because pandas makes floats of integers that have a gap."""
    kind = column.type
    if kind == pa.string():
        return column
    if pa.types.is_floating(kind):
        return _float_texts(column)
    if not (pa.types.is_boolean(kind) or isinstance(kind, pa.BaseExtensionType)):
        try:
            return column.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass
    return text_column(column.to_pylist())


def _float_texts(column: pa.Array) -> pa.Array:
    values = view_of(column.cast(pa.float64()), np.float64)
    exact = np.abs(values) < (LARGEST_EXACT_FLOAT if column.type == pa.float64() else 2**24)
    inexact = ~exact & present(column)
    column = keep_where(column, exact)
    try:
        texts = column.cast(pa.int64()).cast(pa.string())
    except pa.ArrowInvalid:
        texts = text_column(column.to_pylist())
    if not inexact.any():
        return texts
    return pc.replace_with_mask(
        texts, to_arrow(inexact), text_column(list(map(inexact_text, values[inexact])))
    )


def read_ids(column: pa.Array, role: str, escaped: bool = False) -> tuple[pa.Array, Faults]:
    """A missing id is null, and is no fault in itself."""
    texts = as_text(column)
    lengths, data = text_bytes(texts)
    # Looking at the bytes in bulk lets ordinary ids skip every per-value step.
    plain = data.size and data.min() > ord("+") and data.max() < 0x80 and not (data == ord("\\")).any()
    if plain and not escaped and lengths.min() > 0 and lengths.max() < _JUNK_ZEROS:
        return texts, {}
    texts, faults = _trimmed(texts, role, MAX_ID_BYTES, escaped, trim=not plain)
    if not plain or is_true(pc.starts_with(texts, "0" * _JUNK_ZEROS)).any():
        texts = keep_where(texts, ~is_true(pc.match_substring_regex(texts, _MISSING_ID)))
    for sign, pattern, cause in () if plain else _DAMAGE:
        if (data == sign).any():
            damaged = np.flatnonzero(is_true(pc.match_substring_regex(texts, pattern)))
            faults |= dict.fromkeys(damaged.tolist(), f"{role} {cause}")
    return texts, faults


def read_labels(column: pa.Array, role: str, escaped: bool = False) -> tuple[pa.Array, Faults]:
    return _trimmed(as_text(column), role, MAX_LABEL_BYTES, escaped, trim=True)


def _trimmed(texts: pa.Array, role: str, limit: int, escaped: bool, trim: bool) -> tuple[pa.Array, Faults]:
    if escaped:
        texts = pc.replace_substring_regex(texts, "^'", "", max_replacements=1)
    if trim or escaped:
        texts = pc.utf8_trim(texts, TRIMMED)
    lengths, _ = text_bytes(texts)
    too_long = np.flatnonzero((lengths > limit) & present(texts))
    faults = dict.fromkeys(too_long.tolist(), f"{role} is longer than {limit} bytes")
    return keep_where(texts, lengths > 0), faults
