"""How one input's times are to be read: in which zone, and with the day or the month first."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_stream.reading.arrays import text_column, to_numpy
from tieflow_stream.reading.formats.inputs import Input
from tieflow_stream.reading.layouts.column_choice import column_name, mostly, refusal
from tieflow_stream.reading.options import ReadOptions
from tieflow_stream.reading.rejects import shown
from tieflow_stream.reading.roles import header_key
from tieflow_stream.reading.values.identifiers import as_text
from tieflow_stream.reading.values.time_forms import CLOCK_ALONE, EITHER_ORDER, ENDS_IN_ZONE
from tieflow_stream.reading.values.timestamps import TimeRules
from tieflow_stream.times import zone_named

_ZONE_COLUMNS = {"timezone", "tz", "timezoneoffset", "tzoffset", "utcoffset"}


def choose_time_rules(source: Input, time: int, date: int | None, options: ReadOptions) -> TimeRules:
    in_utc = re.search("utc(?!ome)|gmt", column_name(source, time).lower()) is not None
    day_first = options.day_first
    dated = time if date is None else date
    if not source.is_typed(dated) and not options.time_format:
        cells = source.sample(dated)
        if mostly(cells, CLOCK_ALONE.fullmatch):
            raise refusal(
                source, f"time {shown(cells[0])} has no date; pass --columns date=COLUMN,time=COLUMN"
            )
        if day_first is None and any(map(re.compile(EITHER_ORDER).match, cells)):
            day_first = _day_comes_first(source, dated, cells)
    if not (in_utc or options.timezone):
        _refuse_unknown_zone(source, time)
    zone = UTC if in_utc else zone_named(options.timezone)
    return TimeRules(options.time_format, day_first, zone, options.clock_change, source.in_memory)


def _refuse_unknown_zone(source: Input, time: int) -> None:
    """UTC is the default, but not for times that the input itself says are local."""
    zones = [at for at, name in enumerate(source.header or ()) if header_key(name) in _ZONE_COLUMNS]
    if not zones and "local" not in column_name(source, time).lower():
        return
    if zones and all(re.fullmatch(r"(?i)utc|gmt|z|[+-]?[0:]+", cell) for cell in source.sample(zones[0])):
        return
    if mostly(source.sample(time), lambda cell: ":" in cell and not ENDS_IN_ZONE.search(cell)):
        hint = f"there is a column {column_name(source, zones[0])}" if zones else "is named as local time"
        raise refusal(
            source, f"{column_name(source, time)} has no zone, and {hint}; pass --timezone, even if it is UTC"
        )


def _day_comes_first(source: Input, position: int, cells: list[str]) -> bool:
    """The whole input is asked, because one date in the other order puts all the rest in doubt."""
    columns: Iterable[pa.Array] = (
        _whole_column(source, position) if source.can_restart() else [text_column(cells)]
    )
    day_first = month_first = short_years = 0
    for column in columns:
        first, second, year = pc.extract_regex(column, EITHER_ORDER).drop_null().flatten()
        first, second, year = (to_numpy(part.cast(pa.int64()), np.int64) for part in (first, second, year))
        day_first += int(((first > 12) & (first <= 31) & (second <= 12)).sum())
        month_first += int(((second > 12) & (second <= 31) & (first <= 12)).sum())
        short_years += int((year < 100).sum())
    example = shown(next(filter(re.compile(EITHER_ORDER).match, cells)))
    if day_first and month_first:
        cause = f"has {day_first:,} dates with the day first and {month_first:,} with the month first"
    elif day_first and short_years:
        cause = f"{example} could start with the day or, given --time-format, the year"
    elif day_first or month_first:
        return bool(day_first)
    else:
        cause = f"{example} could start with the day or the month"
    raise refusal(source, f"{cause}; pass --day-first or --month-first")


def _whole_column(source: Input, position: int) -> Iterator[pa.Array]:
    for job in source.jobs({position: None}):
        for piece in job():
            yield as_text(piece.columns[position])
