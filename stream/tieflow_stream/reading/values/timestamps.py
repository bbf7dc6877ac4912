"""Columns of times: timestamps, epoch numbers or text in, UTC milliseconds out."""

from dataclasses import dataclass
from datetime import UTC, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import TIMESTAMP, Mask, present, to_arrow, view_of
from tieflow_state.durations import DAY_MS
from tieflow_stream.ids import TRIMMED
from tieflow_stream.reading.arrays import Integers, is_true, text_bytes
from tieflow_stream.reading.rejects import shown
from tieflow_stream.reading.values.calendar_parts import assemble, zone_offsets
from tieflow_stream.reading.values.identifiers import Faults, as_text
from tieflow_stream.reading.values.time_forms import patterns
from tieflow_stream.times import EPOCH, EPOCH_SECONDS, MILLISECOND, UNITS_PER_SECOND, clock_change_cause

# What Arrow parses by itself, many times faster than a regular expression.
NATIVE_TYPES = (TIMESTAMP, pa.timestamp("ms"), pa.timestamp("ns", "UTC"), pa.timestamp("ns"))

NUMBER_FORMATS = ("excel", "%s", *(f"epoch-{unit}" for unit in UNITS_PER_SECOND))

# The years 1900 to 2199. Beyond them lie only placeholders such as 0001-01-01 and 9999-12-31.
_EARLIEST_MS, _END_MS = -2_208_988_800_000, EPOCH_SECONDS.stop * 1000
_EXCEL_DAYS_TO_1970 = 25_569
_SLOW_PATH_ROWS = 8192
# A spreadsheet's 1.28750E+09 has lost its last digits, so an exponent needs all ten before it.
_EPOCH_NUMBERS = (
    (r"^-?[1-8]?\d{1,18}$", pa.int64()),
    (r"^-?(\d{1,19}[.,]\d*|\d[.,]\d{9,}[eE]\+?\d\d?)$", pa.float64()),
)


@dataclass(frozen=True)
class TimeRules:
    time_format: str | None = None
    day_first: bool | None = None
    zone: tzinfo = UTC
    clock_change: str | None = None
    # Whether 600 is ten minutes after the epoch. In a file it may as well be a minute of the day.
    small_epochs: bool = False


def read_times(column: pa.Array, rules: TimeRules) -> tuple[pa.Array, Faults]:
    ms, zoned, readable = _parse(column, rules)
    readable = readable & (ms >= _EARLIEST_MS) & (ms < _END_MS)
    faults: Faults = {}
    if not readable.all():
        rows = np.flatnonzero(~readable)
        texts = as_text(column.take(to_arrow(rows))).to_pylist()
        faults = {row: _cause(text, rules) for row, text in zip(rows.tolist(), texts, strict=True)}
    if rules.zone is not UTC and not zoned.all():
        ms = ms.copy()
        faults |= _move_to_utc(ms, np.flatnonzero(readable & ~zoned), rules)
    return to_arrow(ms).view(TIMESTAMP), faults


def native_type(texts: pa.Array, rules: TimeRules) -> pa.DataType | None:
    """The type to which Arrow itself can cast the first of these texts, if they are ISO 8601."""
    first = texts[0].as_py() if len(texts) else None
    if rules.time_format or first is None or first[4:5] != "-":
        return None
    return next((kind for kind in NATIVE_TYPES if _casts(texts.slice(0, 64), kind)), None)


def _number_type(texts: pa.Array, rules: TimeRules) -> pa.DataType | None:
    """The type for texts that are all plain numbers, and not such as 20240131180000."""
    lengths, data = text_bytes(texts)
    if not data.size or data.min() < ord(".") or data.max() > ord("9"):
        return None
    if rules.time_format not in (None, *NUMBER_FORMATS):
        return None
    if data.min() > ord("."):
        return None if (lengths == 14).any() else pa.int64()
    return pa.float64() if lengths.max() < 18 and is_true(pc.starts_with(texts, "1")).all() else None


def _casts(texts: pa.Array, kind: pa.DataType) -> bool:
    try:
        texts.cast(kind)
    except pa.ArrowInvalid:
        return False
    return True


def _parse(column: pa.Array, rules: TimeRules) -> tuple[Integers, Mask, Mask]:
    """Milliseconds, which of them are UTC rather than a wall clock, and which could be read at all."""
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    if pa.types.is_timestamp(column.type):
        ms = _to_ms(view_of(column, np.int64), UNITS_PER_SECOND[column.type.unit])
        return ms, np.full(len(column), column.type.tz is not None), present(column)
    numeric = rules.time_format is None or rules.time_format in NUMBER_FORMATS
    if numeric and (pa.types.is_integer(column.type) or column.type == pa.float64()):
        return _parse_numbers(column, rules)
    texts = as_text(column)
    if (kind := native_type(texts, rules) or _number_type(texts, rules)) is not None:
        try:
            return _parse(texts.cast(kind), rules)
        except pa.ArrowInvalid:
            # A few odd rows should not slow the others down, so the parts without one get another try.
            if len(texts) > _SLOW_PATH_ROWS:
                step = len(texts) // 8
                parts = [_parse(texts.slice(start, step), rules) for start in range(0, len(texts), step)]
                ms, zoned, readable = map(np.concatenate, zip(*parts, strict=True))
                return ms, zoned, readable
    return _parse_texts(pc.utf8_trim(texts, TRIMMED), rules)


def _parse_texts(texts: pa.Array, rules: TimeRules) -> tuple[Integers, Mask, Mask]:
    ms, zoned, readable = (
        np.zeros(len(texts), np.int64),
        np.ones(len(texts), bool),
        np.zeros(len(texts), bool),
    )
    rows = np.arange(len(texts))
    numeric = rules.time_format in NUMBER_FORMATS
    for pattern in () if numeric else patterns(rules.time_format, rules.day_first):
        hit = is_true(pc.match_substring_regex(texts, pattern))
        if hit.any():
            found = rows[hit]
            matches = pc.extract_regex(texts.filter(to_arrow(hit)), pattern)
            ms[found], zoned[found], readable[found] = assemble(matches)
            texts, rows = texts.filter(to_arrow(~hit)), rows[~hit]
        if not rows.size:
            return ms, zoned, readable
    if numeric or rules.time_format is None:
        for pattern, kind in _EPOCH_NUMBERS:
            hit = is_true(pc.match_substring_regex(texts, pattern))
            numbers = pc.replace_substring(texts.filter(to_arrow(hit)), ",", ".").cast(kind)
            ms[rows[hit]], zoned[rows[hit]], readable[rows[hit]] = _parse_numbers(numbers, rules)
    return ms, zoned, readable


def _parse_numbers(column: pa.Array, rules: TimeRules) -> tuple[Integers, Mask, Mask]:
    whole = pa.types.is_integer(column.type)
    values = view_of(column.cast(pa.int64(), safe=False), np.int64) if whole else view_of(column, np.float64)
    ms, readable, given = np.zeros(len(values), np.int64), np.zeros(len(values), bool), present(column)
    if rules.time_format == "excel":
        readable = given & (values > 0) & (values < 10**6)
        ms[readable] = np.round((values[readable] - _EXCEL_DAYS_TO_1970) * float(DAY_MS))
        return ms, np.zeros(len(values), bool), readable
    stated = rules.time_format and rules.time_format.replace("%s", "s").removeprefix("epoch-")
    for unit in [stated] if stated else UNITS_PER_SECOND:
        per_second = UNITS_PER_SECOND[unit]
        start = -EPOCH_SECONDS.stop if stated or (rules.small_epochs and unit == "s") else EPOCH_SECONDS.start
        fits = given & (values >= start * per_second) & (values < EPOCH_SECONDS.stop * per_second)
        if fits.all():
            return _to_ms(values, per_second), fits, fits
        ms[fits] = _to_ms(values[fits], per_second)
        readable |= fits
    return ms, np.ones(len(values), bool), readable


def _to_ms(values: Integers, per_second: int) -> Integers:
    if values.dtype == np.float64:
        # Rounding to microseconds first keeps 0.123, which a float holds as 0.12299..., at 123 ms.
        return np.round(values * (10**6 / per_second)).astype(np.int64) // 1000
    if per_second == 1000:
        return values
    return values * 1000 if per_second == 1 else values // (per_second // 1000)


def _move_to_utc(ms: Integers, rows: Integers, rules: TimeRules) -> Faults:
    wall = ms[rows]
    before, after = zone_offsets(wall, rules.zone)
    ms[rows] -= np.minimum(before, after) if rules.clock_change == "later" else np.maximum(before, after)
    return {
        int(rows[i]): f"time {EPOCH + int(wall[i]) * MILLISECOND} "
        f"{clock_change_cause(before[i], after[i], rules.zone)}; pass --clock-change earlier or later"
        for i in ([] if rules.clock_change else np.flatnonzero(before != after))
    }


def _cause(text: str | None, rules: TimeRules) -> str:
    if not (text and text.strip()):
        return "time is missing"
    if rules.time_format:
        return f"time {shown(text)} does not fit --time-format {rules.time_format!r}"
    if text.strip().replace(".", "", 1).isdigit():
        return (
            f"time {shown(text)} is no epoch between 1980 and 2200; "
            "if it is a whole time, pass --time-format epoch-s, epoch-ms, excel or a form like %Y%m%d"
        )
    return f"time {shown(text)} is no date and time, or needs --time-format"
