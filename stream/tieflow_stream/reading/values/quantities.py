"""Columns of numbers, and of coordinates."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import Mask, present, to_arrow, view_of
from tieflow_stream.ids import TRIMMED
from tieflow_stream.reading.arrays import Floats, is_true, keep_where
from tieflow_stream.reading.values.identifiers import as_text

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$"
_NO_VALUE = r"(?i)^(|-|na|n/a|#n/a|nan|null|none|\\N)$"


def read_numbers(column: pa.Array, decimal_comma: bool) -> tuple[Floats, Mask]:
    """The numbers, NaN where there is none, and which rows hold something that is not a number."""
    unreadable = np.zeros(len(column), bool)
    if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        texts = pc.replace_substring(pc.utf8_trim(as_text(column), TRIMMED), "\N{MINUS SIGN}", "-")
        if decimal_comma:
            texts = pc.replace_substring(texts, ",", ".")
        readable = is_true(pc.match_substring_regex(texts, NUMBER))
        if not readable.all():
            unreadable = ~readable & present(texts) & ~is_true(pc.match_substring_regex(texts, _NO_VALUE))
        column = keep_where(texts, readable)
    if column.type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    values = view_of(column, np.float64)
    return (np.where(present(column), values, np.nan) if column.null_count else values), unreadable


def read_coordinates(lat_column: pa.Array, lon_column: pa.Array) -> tuple[pa.Array, pa.Array, Mask]:
    """Latitudes and longitudes that are null together, and which rows held a pair that is no position."""
    count = len(lat_column)
    if lat_column.null_count == count == lon_column.null_count:
        return pa.nulls(count, pa.float64()), pa.nulls(count, pa.float64()), np.zeros(count, bool)
    # No coordinate reaches 1,000, so a comma in one can only be a decimal comma.
    lat, unreadable_lat = read_numbers(lat_column, decimal_comma=True)
    lon, unreadable_lon = read_numbers(lon_column, decimal_comma=True)
    on_earth = (lat >= -90) & (lat <= 90) & (lon >= -180) & (lon <= 180)
    # 0,0 is what a device with no fix reports.
    valid = on_earth & ((lat != 0) | (lon != 0))
    wrong = ~on_earth
    if wrong.any():
        wrong &= ~(np.isnan(lat) & np.isnan(lon)) | unreadable_lat | unreadable_lon
    return to_arrow(lat, valid=valid), to_arrow(lon, valid=valid), wrong
