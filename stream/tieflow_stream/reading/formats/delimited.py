"""CSV and its relatives.

Arrow parses each block. A block that it refuses, or whose rows are not one to a line, is cut down until
the odd lines are found, and only those few are split in Python. So every line number is exact.
"""

import io
import re
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tieflow_stream.reading.arrays import single_chunk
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
        types = {str(position): kind or pa.string() for position, kind in wanted.items()}
        names = [str(position) for position in range(self.width)]
        try:
            table = csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                csv.ParseOptions(delimiter=self._dialect.separator, ignore_empty_lines=False),
                csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""]),
            )
        except pa.ArrowInvalid:
            return None
        if (b'"' in block or b"\r" in block) and table.num_rows != line_count(block):
            return None
        lines = cache(partial(block.split, b"\n"))
        columns = {position: single_chunk(table[str(position)]) for position in wanted}
        return Piece(columns, table.num_rows, lambda row: lines()[row].decode(errors="replace").rstrip("\r"))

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
                broken.append((line, f"expected {self.width} cells, found {len(cells)}", text))
            elif not text.isascii() and any(_UNDECODED.search(cells[position]) for position in wanted):
                broken.append((line, f"the text {NOT_UTF8}", text))
            else:
                rows.append(cells)
                texts.append(text)
                row_lines.append(line)
        return Piece(columns_of(rows, wanted), len(lines), texts.__getitem__, row_lines, broken)


def line_count(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) + (not block.endswith(b"\n"))


def _matches(block: bytes, pattern: str) -> bool:
    offsets = pa.py_buffer(np.array([0, len(block)], np.int32))
    whole = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(block)])
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def _cut(block: bytes) -> list[bytes]:
    """About eight parts, each ending at a line end that is outside quotes."""
    stream, parts = io.BytesIO(block), []
    while part := stream.read(len(block) // 8) + stream.readline():
        parts.append(part + rest_of_cell(part, stream.readline))
    return parts
