"""How a source would be read, for people to check. It is read to the end, and nothing is kept."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from tieflow_state.columns import view_of
from tieflow_stream.reading.arrays import single_chunk
from tieflow_stream.reading.checkin_source import snap_roles
from tieflow_stream.reading.layouts.layout import Layout
from tieflow_stream.reading.options import DEFAULTS, ReadOptions
from tieflow_stream.reading.rejects import Reject
from tieflow_stream.reading.roles import CHECKIN_ROLES
from tieflow_stream.reading.scan import Scan
from tieflow_stream.reading.sources import Source
from tieflow_stream.reading.spool import concatenated
from tieflow_stream.times import EPOCH, MILLISECOND

FIRST_ROWS = 5


@dataclass(frozen=True)
class FileSurvey:
    name: str
    format: str
    data_starts_at: int
    # Where each role comes from.
    columns: dict[str, str]
    ignored: list[str]
    times: str


@dataclass(frozen=True)
class Survey:
    files: list[FileSurvey]
    first_rows: list[dict[str, Any]]
    read: int
    rejected: int
    placed_by_coordinates: int
    dropped_coordinates: int
    earliest: datetime | None
    latest: datetime | None
    first_rejects: list[Reject]


def survey(
    source: Source, options: ReadOptions = DEFAULTS, advance: Callable[[int], None] | None = None
) -> Survey:
    scan = Scan(CHECKIN_ROLES, options, snap_roles)
    first: list[pa.Table] = []
    extremes: list[int] = []
    unplaced = 0
    for table in filter(len, scan.tables(source)):
        if sum(map(len, first)) < FIRST_ROWS:
            first.append(table.slice(0, FIRST_ROWS))
        times = view_of(single_chunk(table["time"]), np.int64)
        extremes = [min([*extremes, int(times.min())]), max([*extremes, int(times.max())])]
        unplaced += table["place"].null_count
        if advance:
            advance(table.num_rows)
    return Survey(
        files=list(map(_describe, scan.layouts)),
        first_rows=_records(concatenated(first).slice(0, FIRST_ROWS)) if first else [],
        read=scan.read,
        rejected=scan.rejected,
        placed_by_coordinates=unplaced,
        dropped_coordinates=scan.dropped_coordinates,
        earliest=_moment(extremes[0]) if extremes else None,
        latest=_moment(extremes[1]) if extremes else None,
        first_rejects=scan.first_rejects,
    )


def _describe(layout: Layout) -> FileSurvey:
    names = [name or f"column {at + 1}" for at, name in enumerate(layout.header or [""] * layout.width)]
    columns = {role: names[at] for role, at in layout.positions.items() if at < layout.width}
    if layout.place is not None:
        columns["place"] = f"{layout.place}, from the file's name"
    columns.setdefault("place", "from the coordinates")
    ignored = [name for at, name in enumerate(names) if at not in layout.positions.values()]
    rules = layout.times
    form = rules.time_format or {True: "day first", False: "month first", None: ""}[rules.day_first]
    times = ", ".join(filter(None, (form, f"{rules.zone} unless a time names its zone")))
    return FileSurvey(layout.name, layout.format, layout.first_line, columns, ignored, times)


def _records(table: pa.Table) -> list[dict[str, Any]]:
    # Arrow would import pandas to make a datetime.
    rows = table.set_column(
        table.column_names.index("time"), "time", table["time"].cast(pa.int64())
    ).to_pylist()
    return [row | {"time": _moment(row["time"])} for row in rows]


def _moment(ms: int) -> datetime:
    return (EPOCH + ms * MILLISECOND).replace(tzinfo=UTC)
