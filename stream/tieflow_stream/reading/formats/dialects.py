"""Which delimiter a text file uses, and splitting its lines the slow, exact way."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tieflow_state.errors import BadInput
from tieflow_stream.reading.formats.headers import Start, find_start
from tieflow_stream.reading.formats.inputs import SAMPLE_ROWS

# Where several split a file evenly the earlier wins: cells hold commas far more often than tabs.
DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}

_SPACED_CELL = rb'"(?:[^"\n]|"")*"(?!\S)|\S+'
_SPACED_TIME = rb"\d+[-/.]\d+[-/.]\d+ \d+:\S+(?: (?:[AP]M|UTC)\b)?"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    # Between spaces, whether a date and the clock time after it are one cell.
    whole_times: bool = False

    @property
    def separator(self) -> str:
        """The delimiter once a block has been through `regular`."""
        return "\t" if self.delimiter == " " else self.delimiter

    def regular(self, block: bytes) -> bytes:
        """The block with one tab for each run of spaces, if that is what separates its cells."""
        if self.delimiter != " ":
            return block
        lines = block.split(b"\n")
        if not self.whole_times and b'"' not in block:
            return b"\n".join([b"\t".join(line.split()) for line in lines])
        cells = re.compile(_SPACED_TIME + b"|" + _SPACED_CELL if self.whole_times else _SPACED_CELL).findall
        return b"\n".join([b"\t".join(cells(line)) for line in lines])

    def records(self, lines: Sequence[str]) -> Iterator[tuple[int, int, list[str] | None]]:
        """Each record's first line, line count and cells; no cells if its quotes are broken."""
        at = 0
        while at < len(lines):
            line = lines[at].rstrip("\r")
            count, cells = self._quoted(lines, at) if '"' in line else (1, line.split(self.separator))
            yield at, count, cells
            at += count

    def _quoted(self, lines: Sequence[str], at: int) -> tuple[int, list[str] | None]:
        # A space after a closing quote is padding. Strictness keeps a stray quote from swallowing lines.
        padding = re.compile(rf'" +(?={re.escape(self.separator)}|$)')
        following = (padding.sub('"', lines[i].rstrip("\r")) + "\n" for i in range(at, len(lines)))
        reader = csv.reader(following, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        count = 1 if cells is None else reader.line_num
        # Most programs write tab-separated text with no quoting, so there a quote can be just a character.
        whole_rows = count > 1 and all(
            line.count("\t") + 1 == len(cells or ()) for line in lines[at : at + count]
        )
        if self.delimiter == "\t" and (cells is None or whole_rows):
            return 1, lines[at].rstrip("\r").split("\t")
        return count, cells


@dataclass(frozen=True)
class Head:
    """The top of a file, as one dialect splits it."""

    dialect: Dialect
    start: Start
    lines_skipped: int
    rows: list[list[str]]

    @property
    def evenness(self) -> float:
        filled = [row for row in self.rows if any(row)]
        return sum(len(row) == self.start.width for row in filled) / len(filled) if filled else 1.0


def read_head(head: bytes, delimiter: str | None, names: frozenset[str], listed_columns: int) -> Head:
    """`listed_columns` is how many columns the user named by position, or 0."""
    head = b"\n".join(head.split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS])
    candidates = [_delimiter_named(delimiter)] if delimiter else [d for d in DELIMITERS if d.encode() in head]
    dialects = [Dialect(candidate) for candidate in candidates or ","]
    if " " in candidates:
        dialects.insert(-1, Dialect(" ", whole_times=True))

    def merit(split: Head) -> tuple[bool, int, bool, bool]:
        width, even = split.start.width, split.evenness > 0.5
        named = split.start.known_names if split.start.known_names > 1 else 0
        return (
            width > 1,
            named,
            even,
            width == listed_columns and split.dialect.delimiter == dialects[0].delimiter,
        )

    return max((_split(head, dialect, names) for dialect in dialects), key=merit)


def _split(head: bytes, dialect: Dialect, names: frozenset[str]) -> Head:
    lines = dialect.regular(head).decode(errors="replace").split("\n")
    records = list(dialect.records(lines))
    rows = [cells or [lines[line]] for line, _, cells in records]
    start = find_start(rows, names)
    skipped = records[start.row][0] if start.row < len(records) else len(lines)
    return Head(dialect, start, skipped, rows[start.row :])


def _delimiter_named(name: str) -> str:
    delimiter = {word: mark for mark, word in DELIMITERS.items()}.get(name, name.replace("\\t", "\t"))
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n':
        raise BadInput(f"--delimiter takes one character or one of {', '.join(DELIMITERS.values())}")
    return delimiter
