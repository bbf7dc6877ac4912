"""From the written parts of a time, and from a wall clock in some zone, to milliseconds."""

from datetime import tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import Mask, view_of
from tieflow_state.durations import DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS
from tieflow_stream.reading.arrays import Integers, is_true, text_bytes, text_column
from tieflow_stream.reading.values.time_forms import MONTHS
from tieflow_stream.times import EPOCH, MILLISECOND, zone_offsets_ms

_NO_SUCH_OFFSET = 10**6


def assemble(matches: pa.StructArray) -> tuple[Integers, Mask, Mask]:
    """Milliseconds from the groups of a time form, which of them had a zone, and which are real times."""
    parts = {field.name: part for field, part in zip(matches.type, matches.flatten(), strict=True)}
    zeros = np.zeros(len(matches), np.int64)

    def number(name: str) -> Integers:
        return _integers(pc.ascii_lpad(parts[name], 1, "0")) if name in parts else zeros

    year, month, day = number("year"), number("month"), number("day")
    hour, minute, second = number("hour"), number("minute"), number("second")
    two_digits = text_bytes(parts["year"])[0] == 2
    year = np.where(two_digits, year + np.where(year < 69, 2000, 1900), year)
    if "month_name" in parts:
        short_names = pc.ascii_lower(pc.utf8_slice_codeunits(parts["month_name"], 0, 3))
        month = _integers(pc.index_in(short_names, value_set=text_column(MONTHS))) + 1
    real = (month >= 1) & (month <= 12) & (day >= 1) & (minute < 60) & (second <= 60)
    if "half" in parts:
        twelve_hour = text_bytes(parts["half"])[0] > 0
        afternoon = is_true(pc.starts_with(pc.ascii_lower(parts["half"]), "p"))
        real &= ~twelve_hour | (hour <= 12)
        hour = np.where(twelve_hour, hour % 12 + 12 * afternoon, hour)
    months = (year - 1970) * 12 + month - 1
    days = _first_day(months) + day - 1
    clock_ms = hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS
    if "fraction" in parts:
        clock_ms += _integers(pc.utf8_slice_codeunits(pc.ascii_rpad(parts["fraction"], 3, "0"), 0, 3))
    real &= (days < _first_day(months + 1)) & ((hour < 24) | (clock_ms == DAY_MS))
    if "zone" not in parts:
        return days * DAY_MS + clock_ms, zeros.astype(bool), real
    zones = parts["zone"].dictionary_encode()
    minutes = np.array([_offset_minutes(zone) for zone in zones.dictionary.to_pylist()], np.int64)
    offset = minutes[view_of(zones.indices, np.int32)]
    zoned = text_bytes(parts["zone"])[0] > 0
    return days * DAY_MS + clock_ms - offset * MINUTE_MS, zoned, real & (offset != _NO_SUCH_OFFSET)


def zone_offsets(wall_ms: Integers, zone: tzinfo) -> tuple[Integers, Integers]:
    """Each wall-clock time's offset before and after a clock change; they differ only during one."""

    def look_up(walls: Integers) -> Integers:
        offsets = [zone_offsets_ms(EPOCH + wall * MILLISECOND, zone) for wall in walls.tolist()]
        return np.array(offsets, np.int64).reshape(-1, 2)

    # The zone is asked once a day, and once a minute only on the days when its clocks change.
    days, day_of_row = np.unique(wall_ms // DAY_MS, return_inverse=True)
    at_start, at_end = look_up(days * DAY_MS), look_up((days + 1) * DAY_MS - 1)
    offsets = at_start[day_of_row]
    changing = np.flatnonzero((at_start != at_end).any(axis=1)[day_of_row])
    minutes, minute_of_row = np.unique(wall_ms[changing] // MINUTE_MS, return_inverse=True)
    offsets[changing] = look_up(minutes * MINUTE_MS)[minute_of_row]
    return offsets[:, 0], offsets[:, 1]


def _integers(digits: pa.Array) -> Integers:
    return view_of(digits.cast(pa.int64()), np.int64)


def _first_day(months: Integers) -> Integers:
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def _offset_minutes(zone: str) -> int:
    signed = zone.lower().lstrip("zutcgm").replace(":", "")
    if not signed:
        return 0
    hours, minutes = divmod(int(signed[1:]), 100) if len(signed) > 3 else (int(signed[1:]), 0)
    if hours > 23 or minutes > 59:
        return _NO_SUCH_OFFSET
    return (hours * 60 + minutes) * (-1 if signed[0] == "-" else 1)
