"""One pass over every input: good rows go to the caller, and the rest are counted and reported."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_stream.reading.arrays import text_column
from tieflow_stream.reading.conversion import Converted, convert
from tieflow_stream.reading.formats.inputs import Input, Job, Piece, Wanted
from tieflow_stream.reading.layouts.column_choice import Headerless, refusal
from tieflow_stream.reading.layouts.column_flags import DATE, parse_columns
from tieflow_stream.reading.layouts.layout import Layout, choose_layout
from tieflow_stream.reading.options import ReadOptions
from tieflow_stream.reading.rejects import Reject, reject_writer
from tieflow_stream.reading.roles import Roles, header_key
from tieflow_stream.reading.sources import Source, open_inputs
from tieflow_stream.reading.values.time_forms import patterns
from tieflow_stream.reading.values.timestamps import NUMBER_FORMATS, native_type
from tieflow_stream.times import zone_named

T = TypeVar("T")

FIRST_REJECTS = 5
# With this many rejects in the majority, the rest of a file is not worth waiting for.
_HOPELESS_REJECTS = 250_000
_MAX_THREADS = 8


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
        good = bad = 0
        line, first_rejects = source.first_line, list[Reject]()
        jobs = (partial(_run, job, layout) for job in source.jobs(_wanted(source, layout)))
        for piece, converted in chain.from_iterable(_in_parallel(jobs)):
            rejects = [Reject(source.name, line + at, cause, text) for at, cause, text in piece.broken]
            write(rejects)
            first_rejects += rejects[: FIRST_REJECTS - len(first_rejects)]
            good, bad, line = good + converted.table.num_rows, bad + len(rejects), line + piece.line_count
            self.dropped_coordinates += converted.dropped_coordinates
            if bad > max(good, _HOPELESS_REJECTS):
                break
            yield converted.table
        if bad > good:
            first = first_rejects[0]
            share = f"{bad:,} of {good + bad:,} rows cannot be read; " if good + bad > 1 else ""
            raise refusal(source, f"{share}line {first.line}: {first.cause}")
        self.read, self.rejected = self.read + good + bad, self.rejected + bad
        self.first_rejects += first_rejects[: FIRST_REJECTS - len(self.first_rejects)]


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


def _run(job: Job, layout: Layout) -> list[tuple[Piece, Converted]]:
    """Each piece's good rows, with its `broken` list grown to hold every reject."""
    results = []
    header = header_key("".join(layout.header)) if layout.header else None
    for piece in job():
        converted = convert(piece.columns, layout)
        lines = piece.lines or range(piece.line_count)
        faulty = [(lines[row], cause, piece.row_text(row)) for row, cause in converted.faults.items()]
        # Blank rows, rules and repeated headers hold no data, so nothing is lost with them.
        piece.broken = sorted(
            fault for fault in piece.broken + faulty if header_key(fault[2]) not in ("", header)
        )
        results.append((piece, converted))
    return results


def _in_parallel(jobs: Iterator[Callable[[], T]]) -> Iterator[T]:
    """Results in order, with only a few jobs in memory at once. A lone job starts no thread."""
    first = list(islice(jobs, 2))
    if len(first) < 2:
        yield from (job() for job in first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads, "tieflow-read") as pool:
        running: deque[Future[T]] = deque()
        for job in chain(first, jobs):
            running.append(pool.submit(job))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
