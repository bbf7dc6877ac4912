"""What every format gives the rest of the reader: named raw columns, in pieces."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from tieflow_stream.reading.arrays import Integers, text_column

SAMPLE_ROWS = 200
PIECE_ROWS = 65_536

# The columns to read, by position, each with the type that it probably parses as, or None for text.
Wanted = Mapping[int, pa.DataType | None]


@dataclass
class Piece:
    """A run of consecutive lines. Line numbers count from 0 at the start of the piece."""

    columns: dict[int, pa.Array]
    line_count: int
    row_text: Callable[[int], str]
    # The line of each row, where that is not simply the row's number.
    lines: Sequence[int] | Integers | None = None
    # The line, cause and text of each line that did not even split into columns.
    broken: list[tuple[int, str, str]] = field(default_factory=list)


# Jobs are made in order, and may then run on any thread.
Job = Callable[[], list[Piece]]


class Input(ABC):
    name: str
    # In words, for people: "tab-separated text, gzip".
    format: str
    header: list[str] | None
    width: int
    first_line = 1
    # What `first_line` and the numbers of rejects count.
    unit = "row"
    decimal_comma = False
    in_memory = False

    @abstractmethod
    def sample(self, position: int) -> list[str]:
        """One column's first cells as trimmed text, leaving out the empty ones."""

    @abstractmethod
    def jobs(self, wanted: Wanted) -> Iterator[Job]:
        """All the rows from `first_line` on. Each call starts again, if `can_restart`."""

    def filled_width(self) -> int:
        """The width without the empty columns that a delimiter at the end of each row makes."""
        return max((position + 1 for position in range(self.width) if self.sample(position)), default=0)

    def is_typed(self, position: int) -> bool:
        """Whether the column holds timestamps or numbers, which leave nothing to work out from a sample."""
        return False

    def can_restart(self) -> bool:
        return True

    def late_column(self, name: str) -> int | None:
        """The position of a column that the first rows lack, in a format whose later rows may have it."""
        return None


def sample_cells(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    return [cell for row in rows if position < len(row) and (cell := row[position].strip())]


def columns_of(rows: Sequence[Sequence[object]], wanted: Wanted) -> dict[int, pa.Array]:
    return {at: text_column([row[at] if at < len(row) else None for row in rows]) for at in wanted}


def joined(cells: Sequence[object]) -> str:
    return ",".join("" if cell is None else str(cell) for cell in cells)
