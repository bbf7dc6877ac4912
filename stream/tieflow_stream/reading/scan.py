"""One pass over every input: good rows go to the caller, and the rest are counted and reported."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_stream.ids import TRIMMED
from tieflow_stream.reading.arrays import text_column
from tieflow_stream.reading.conversion import Converted, convert
from tieflow_stream.reading.formats.inputs import Input, Job, Piece, Wanted
from tieflow_stream.reading.formats.streams import NOT_UTF8
from tieflow_stream.reading.layouts.column_choice import Headerless, refusal
from tieflow_stream.reading.layouts.column_flags import DATE, parse_columns
from tieflow_stream.reading.layouts.layout import Layout, choose_layout
from tieflow_stream.reading.options import ReadOptions
from tieflow_stream.reading.parallel import in_parallel
from tieflow_stream.reading.rejects import Reject, reject_writer
from tieflow_stream.reading.roles import Roles, header_key
from tieflow_stream.reading.sources import Source, open_inputs
from tieflow_stream.reading.values.time_forms import patterns
from tieflow_stream.reading.values.timestamps import NUMBER_FORMATS, native_type
from tieflow_stream.times import zone_named

FIRST_REJECTS = 5
# With this many rejects in the majority, the rest of a file is not worth waiting for.
_HOPELESS_REJECTS = 250_000


class Scan:
    """`read` counts every row of data, the `rejected` ones included; blank rows and headers are neither."""

    def __init__(self, roles: Roles, options: ReadOptions, headerless: Headerless) -> None:
        check_options(options)
        self._roles, self._options, self._headerless = roles, options, headerless
        self.read = self.rejected = self.dropped_coordinates = 0
        self.first_rejects: list[Reject] = []
        self.layouts: list[Layout] = []

    def tables(self, source: Source) -> Iterator[pa.Table]:
        flag = parse_columns(self._options.columns, self._roles)
        inputs = open_inputs(source, self._roles, self._options, flag)
        with reject_writer(self._options.rejects) as write_rejects:
            for opened in inputs:
                layout = choose_layout(opened, self._roles, self._options, flag, self._headerless)
                self.layouts.append(layout)
                yield from self._read(opened, layout, write_rejects)

    def _read(
        self, source: Input, layout: Layout, write: Callable[[list[Reject]], None]
    ) -> Iterator[pa.Table]:
        good = bad = dropped = 0
        line, unit, first_rejects = source.first_line, source.unit, list[Reject]()
        jobs = (partial(_run, job, layout) for job in source.jobs(_wanted(source, layout)))
        for piece, converted in chain.from_iterable(in_parallel(jobs)):
            rejects = [Reject(source.name, line + at, cause, text, unit) for at, cause, text in piece.broken]
            self._refuse_other_encoding(rejects)
            write(rejects)
            first_rejects += rejects[: FIRST_REJECTS - len(first_rejects)]
            good, bad, line = good + converted.table.num_rows, bad + len(rejects), line + piece.line_count
            dropped += converted.dropped_coordinates
            if bad > max(good, _HOPELESS_REJECTS):
                break
            yield converted.table
        if bad > good:
            first = first_rejects[0]
            share = f"{bad:,} of {good + bad:,} rows cannot be read; " if good + bad > 1 else ""
            raise refusal(source, f"{share}{unit} {first.line}: {first.cause}")
        if 2 * dropped > good and not source.in_memory:
            raise refusal(
                source,
                f"lat and lon are not degrees on Earth in {dropped:,} of {good:,} rows; "
                "name them with --columns, or leave them out with --columns lat=,lon=",
            )
        self.dropped_coordinates += dropped
        self.read, self.rejected = self.read + good + bad, self.rejected + bad
        self.first_rejects += first_rejects[: FIRST_REJECTS - len(self.first_rejects)]

    def _refuse_other_encoding(self, rejects: list[Reject]) -> None:
        """Going on would leave out everyone with an accent in their name."""
        if self._options.rejects is None:
            for reject in rejects:
                if reject.cause.endswith(NOT_UTF8):
                    raise BadInput(f"{reject}, or --rejects FILE to set such rows aside")


def check_options(options: ReadOptions) -> None:
    zone_named(options.timezone)
    if options.time_format and options.time_format not in NUMBER_FORMATS:
        patterns(options.time_format, None)
    if options.clock_change not in (None, "earlier", "later"):
        raise BadInput("--clock-change is earlier or later")
    try:
        if options.encoding:
            "a".encode(options.encoding)
    except LookupError:
        raise BadInput(f"unknown --encoding {options.encoding!r}; try cp1252, utf-16 or shift_jis") from None


def _wanted(source: Input, layout: Layout) -> Wanted:
    """Parsing straight to the final type saves a pass. A block that fails to is read again as text."""
    wanted: dict[int, pa.DataType | None] = dict.fromkeys(layout.positions.values())
    if source.in_memory or len(wanted) < len(layout.positions):
        return wanted
    for role in layout.roles:
        if (position := layout.positions.get(role.name)) is None:
            continue
        if role.kind == "time" and DATE not in layout.positions:
            wanted[position] = native_type(text_column(source.sample(position)), layout.times)
        elif role.kind in ("latitude", "longitude") and "," not in "".join(source.sample(position)):
            wanted[position] = pa.float64()
    return wanted


def _holds_data(row: str, header: str | None) -> bool:
    """Nothing is lost with a blank row, a rule of dashes or a repeated header."""
    return bool(row.strip(TRIMMED + ',;|"+=-\x1a')) and header_key(row) != header


def _run(job: Job, layout: Layout) -> list[tuple[Piece, Converted]]:
    """Each piece's good rows, with its `broken` list grown to hold every reject."""
    results = []
    header = header_key("".join(layout.header)) if layout.header else None
    for piece in job():
        converted = convert(piece.columns, layout)
        lines = range(piece.line_count) if piece.lines is None else piece.lines
        faulty = [(int(lines[row]), cause, piece.row_text(row)) for row, cause in converted.faults.items()]
        piece.broken = sorted(fault for fault in piece.broken + faulty if _holds_data(fault[2], header))
        results.append((piece, converted))
    return results
