"""How one input's times are to be read: in which zone, and with the day or the month first."""

import re
from datetime import UTC
from functools import partial
from itertools import chain

import pyarrow.compute as pc

from tieflow_stream.reading.formats.frames import TableInput
from tieflow_stream.reading.formats.inputs import Input, Job
from tieflow_stream.reading.layouts.column_choice import column_name, mostly, refusal
from tieflow_stream.reading.options import ReadOptions
from tieflow_stream.reading.parallel import in_parallel
from tieflow_stream.reading.rejects import shown
from tieflow_stream.reading.roles import header_key
from tieflow_stream.reading.values.identifiers import as_text
from tieflow_stream.reading.values.time_forms import CLOCK_ALONE, EITHER_ORDER, ENDS_IN_ZONE
from tieflow_stream.reading.values.timestamps import TimeRules
from tieflow_stream.times import zone_named

_ZONE_COLUMNS = {"timezone", "tz", "timezoneoffset", "tzoffset", "utcoffset"}


def choose_time_rules(source: Input, time: int, date: int | None, options: ReadOptions) -> TimeRules:
    in_utc = (
        re.search("(?<![a-z])(utc|gmt)|(utc|gmt)(?![a-z])", column_name(source, time).lower()) is not None
    )
    day_first = options.day_first
    dated = time if date is None else date
    if not source.is_typed(dated) and not options.time_format:
        cells = source.sample(dated)
        if mostly(cells, CLOCK_ALONE.fullmatch):
            raise refusal(
                source, f"time {shown(cells[0])} has no date; pass --columns date=COLUMN,time=COLUMN"
            )
        if day_first is None and any(map(EITHER_ORDER.match, cells)):
            day_first = _day_comes_first(source, dated, cells)
    if not (in_utc or options.timezone):
        _refuse_unknown_zone(source, time)
    zone = UTC if in_utc else zone_named(options.timezone)
    # A table, like a file, may hold anything; Python rows were written for tieflow.
    small_epochs = source.in_memory and not isinstance(source, TableInput)
    return TimeRules(options.time_format, day_first, zone, options.clock_change, small_epochs)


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
    texts = cells
    if source.can_restart():
        jobs = (partial(_distinct_dates, job, position) for job in source.jobs({position: None}))
        texts = sorted(set(chain.from_iterable(in_parallel(jobs))))
    dates = [match for match in map(EITHER_ORDER.match, texts) if match]
    day_first = next((date for date in dates if int(date["second"]) <= 12 < int(date["first"]) <= 31), None)
    month_first = next((date for date in dates if int(date["first"]) <= 12 < int(date["second"]) <= 31), None)
    if day_first and month_first:
        cause = f"has both {shown(day_first[0])} and {shown(month_first[0])}"
    elif day_first and len(day_first["year"]) == 2:
        cause = f"{shown(day_first[0])} could start with the day or, given --time-format, the year"
    elif day_first or month_first:
        return bool(day_first)
    else:
        cause = f"{shown(next(filter(EITHER_ORDER.match, cells)))} could start with the day or the month"
    raise refusal(source, f"{cause}; pass --day-first or --month-first")


def _distinct_dates(job: Job, position: int) -> list[str]:
    columns = (pc.utf8_ltrim_whitespace(as_text(piece.columns[position])) for piece in job())
    starts = (pc.utf8_slice_codeunits(column, 0, len("31/12/2024")) for column in columns)
    return [text for column in starts for text in column.unique().drop_null().to_pylist()]
