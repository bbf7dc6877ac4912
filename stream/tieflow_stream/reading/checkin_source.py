"""Check-ins from any source, as batches that follow `tieflow_stream.checkins.SCHEMA`."""

import re
from collections.abc import Callable, Iterator

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_stream.checkins import SCHEMA
from tieflow_stream.reading import spool
from tieflow_stream.reading.arrays import single_chunk
from tieflow_stream.reading.conversion import convert, without_empty_columns
from tieflow_stream.reading.formats.inputs import Input
from tieflow_stream.reading.layouts.column_choice import mostly
from tieflow_stream.reading.layouts.layout import Layout
from tieflow_stream.reading.options import DEFAULTS, ReadOptions
from tieflow_stream.reading.roles import CHECKIN_ROLES
from tieflow_stream.reading.scan import Scan, check_options
from tieflow_stream.reading.sources import Source
from tieflow_stream.reading.values.timestamps import TimeRules
from tieflow_stream.times import zone_named

_TIME = re.compile(r"\d.*\d:\d\d|^\d{9,19}(\.\d+)?$")
_DEGREES = re.compile(r"(?i)[-+\N{MINUS SIGN}]?\d{1,3}([.,]\d+)?(e[-+]?\d+)?")
_ALWAYS = {"user", "place", "time"}


class CheckinSource(Scan):
    """Reads and checks all of a source when it is made, so a bad one is refused before anything is written.

    The counts are final from then on. Rows past a memory budget wait in a temporary file.
    `advance` is told of each run of good rows.

    >>> source = CheckinSource([("ann", "cafe", "2024-01-31T18:00Z"), ("bob", "cafe", "soon")])
    >>> source.read, source.rejected, [batch.num_rows for batch in source.batches()]
    (2, 1, [1])
    """

    def __init__(
        self,
        source: Source,
        options: ReadOptions = DEFAULTS,
        advance: Callable[[int], None] | None = None,
    ) -> None:
        super().__init__(CHECKIN_ROLES, options, snap_roles)
        self._spool = spool.Spool(spool.MEMORY_BYTES)
        self.accepted = 0
        for table in self.tables(source):
            self._spool.append(without_empty_columns(table, _ALWAYS))
            self.accepted += table.num_rows
            if advance:
                advance(table.num_rows)

    def batches(self, rows: int = 8_000_000, in_time_order: bool = False) -> Iterator[pa.Table]:
        """Tables of at most `rows` rows, none empty. Each call starts from the beginning."""
        if rows < 1:
            raise BadInput("a batch holds at least one row")
        tables = self._spool.tables()
        if in_time_order:
            tables = spool.in_time_order(tables, self.accepted)
        for batch in spool.regrouped(tables, rows):
            names = batch.column_names
            yield without_empty_columns(
                batch.select([name for name in SCHEMA.names if name in names]), _ALWAYS
            )


def to_checkins(raw: pa.Table, options: ReadOptions = DEFAULTS) -> tuple[pa.Table, list[tuple[int, str]]]:
    """The good rows in order, and the number (from 0) and cause of each other row.

    `raw` has columns of any type, named as in SCHEMA; `text_column` makes one from mixed Python values.
    Each row is judged alone, so the result never depends on how rows were batched.
    """
    check_options(options)
    names = raw.column_names
    positions = {name: at for at, name in enumerate(SCHEMA.names) if name in names}
    columns = {at: single_chunk(raw[name]) for name, at in positions.items()}
    rules = TimeRules(
        options.time_format, options.day_first, zone_named(options.timezone), options.clock_change
    )
    converted = convert(columns, Layout(CHECKIN_ROLES, positions, rules))
    return without_empty_columns(converted.table, _ALWAYS), sorted(converted.faults.items())


def snap_roles(source: Input) -> tuple[str, ...] | None:
    """SNAP's is the one layout whose content tells it apart with no header."""
    if source.width < 5 or source.filled_width() > 5 or not mostly(source.sample(1), _TIME.search):
        return None
    coordinates = source.sample(2) + source.sample(3)
    if coordinates and not mostly(coordinates, _DEGREES.fullmatch):
        return None
    # Small whole numbers on both sides are ids or counts.
    if coordinates and all(map(str.isdigit, coordinates)) and any(map(int, coordinates)):
        return None
    return ("user", "time", "lat", "lon", "place")
