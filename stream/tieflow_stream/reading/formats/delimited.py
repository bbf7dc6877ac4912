"""CSV and its relatives.

Arrow parses each block. A block that it refuses or might misread is cut down until the odd lines are
found, and only those few are split in Python. Either way every line number is exact.
"""

import io
import re
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tieflow_stream.reading.arrays import Integers, single_chunk
from tieflow_stream.reading.formats.dialects import DELIMITERS, Head
from tieflow_stream.reading.formats.inputs import Input, Job, Piece, Wanted, columns_of, sample_cells
from tieflow_stream.reading.formats.quoting import rest_of_cell
from tieflow_stream.reading.formats.streams import NOT_UTF8, File

_SMALL_BLOCK_BYTES = 1 << 14
_UNDECODED = re.compile("[\udc80-\udcff]")


class DelimitedInput(Input):
    unit = "line"

    def __init__(self, file: File, head: Head) -> None:
        self._file, self._dialect = file, head.dialect
        self.name, self.header, self.width = file.name, head.start.header, head.start.width
        self._rows = [row for row in head.rows if len(row) == self.width and row != self.header]
        delimiter = head.dialect.delimiter
        self.format = file.describe(f"{DELIMITERS.get(delimiter, repr(delimiter))}-separated text")
        self.first_line = head.lines_skipped + 1
        self.decimal_comma = delimiter == ";"
        # Arrow would drop the quotes of `"Joe's" bar`, and keep those of `, "Joe"`.
        mark = re.escape(head.dialect.separator)
        cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" \n{mark}][^\n{mark}]*)?)'
        self._well_quoted = rf"^(?:{cell}(?:{mark}|\r?\n))*{cell}$"

    def sample(self, position: int) -> list[str]:
        return sample_cells(self._rows, position)

    def jobs(self, wanted: Wanted) -> Iterator[Job]:
        for block in self._file.blocks(self.first_line - 1, quoted=True):
            yield partial(self._parse_block, block, wanted)

    def _parse_block(self, block: bytes, wanted: Wanted) -> list[Piece]:
        return self._parse(self._dialect.regular(block), wanted)

    def _parse(self, block: bytes, wanted: Wanted) -> list[Piece]:
        if b'"' not in block or _matches(block, self._well_quoted):
            as_text = dict.fromkeys(wanted)
            for types in [wanted] if wanted == as_text else [wanted, as_text]:
                if piece := self._parse_with_arrow(block, types):
                    return [piece]
        if len(block) > _SMALL_BLOCK_BYTES and len(parts := _cut(block)) > 1:
            return [piece for part in parts for piece in self._parse(part, wanted)]
        return [self._parse_exactly(block, wanted)]

    def _parse_with_arrow(self, block: bytes, wanted: Wanted) -> Piece | None:
        misfits: list[csv.InvalidRow] = []

        def set_aside(row: csv.InvalidRow) -> str:
            misfits.append(row)
            # Extra cells that are all empty do no harm, which only the exact way can tell.
            ends_empty = row.text.rstrip(' "').endswith(self._dialect.separator)
            return "error" if row.actual_columns > self.width and ends_empty else "skip"

        types = {str(position): kind or pa.string() for position, kind in wanted.items()}
        names = [str(position) for position in range(self.width)]
        try:
            table = csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                csv.ParseOptions(
                    delimiter=self._dialect.separator,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside if _is_utf8(block) else None,
                ),
                csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""]),
            )
        except pa.ArrowInvalid:
            return None
        bounds = self._record_bounds(block, table.num_rows + len(misfits))
        if bounds is None:
            return None
        broken = [
            (int(bounds[row.number - 1]), self._misfit(row.actual_columns), row.text) for row in misfits
        ]
        records = np.delete(np.arange(len(bounds) - 1), [row.number - 1 for row in misfits])
        lines = cache(partial(block.split, b"\n"))

        def text(row: int) -> str:
            own_lines = lines()[bounds[records[row]] : bounds[records[row] + 1]]
            return b"\n".join(own_lines).decode(errors="replace").rstrip("\r")

        columns = {position: single_chunk(table[str(position)]) for position in wanted}
        return Piece(columns, int(bounds[-1]), text, bounds[records], broken)

    def _record_bounds(self, block: bytes, count: int) -> Integers | None:
        """The first line of each of `count` records and the line after the last, if they can be told."""
        if (b'"' not in block and b"\r" not in block) or count == line_count(block):
            return np.arange(count + 1)
        data = np.frombuffer(block.removesuffix(b"\n") + b"\n", np.uint8)
        line_ends = np.flatnonzero(data == ord("\n"))
        closed = np.flatnonzero(data == ord('"')).searchsorted(line_ends) % 2 == 0
        if self._dialect.separator == "\t" or closed.sum() != count or not closed[-1]:
            return None
        return np.concatenate([[0], np.flatnonzero(closed) + 1])

    def _misfit(self, cell_count: int) -> str:
        return f"expected {self.width} cells, found {cell_count}"

    def _parse_exactly(self, block: bytes, wanted: Wanted) -> Piece:
        lines = block.removesuffix(b"\n").decode(errors="surrogateescape").split("\n")
        rows, texts, row_lines, broken = [], [], [], []
        for line, count, cells in self._dialect.records(lines):
            text = "\n".join(lines[line : line + count]).rstrip("\r")
            if cells is not None and not "".join(cells).strip(" \t\r\x1a"):
                continue
            if cells is None:
                broken.append((line, "a quoted cell is not closed properly", text))
            elif len(cells) < self.width or "".join(cells[self.width :]).strip():
                broken.append((line, self._misfit(len(cells)), text))
            elif not text.isascii() and any(_UNDECODED.search(cells[position]) for position in wanted):
                broken.append((line, f"the text {NOT_UTF8}", text))
            else:
                rows.append(cells)
                texts.append(text)
                row_lines.append(line)
        return Piece(columns_of(rows, wanted), len(lines), texts.__getitem__, row_lines, broken)


def line_count(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) + (not block.endswith(b"\n"))


def _one_value(block: bytes) -> pa.Array:
    offsets = pa.py_buffer(np.array([0, len(block)], np.int32))
    return pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(block)])


def _matches(block: bytes, pattern: str) -> bool:
    return bool(pc.match_substring_regex(_one_value(block), pattern)[0].as_py())


def _is_utf8(block: bytes) -> bool:
    try:
        _one_value(block).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return True


def _cut(block: bytes) -> list[bytes]:
    """About eight parts, each ending at a line end that is outside quotes."""
    stream, parts = io.BytesIO(block), []
    while part := stream.read(len(block) // 8) + stream.readline():
        parts.append(part + rest_of_cell(part, stream.readline))
    return parts
