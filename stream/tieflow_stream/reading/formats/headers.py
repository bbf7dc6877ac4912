"""Finding where a table starts: below any title, with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tieflow_stream.reading.roles import header_key

Rows = Sequence[Sequence[str]]

_MAX_TITLE_ROWS = 50
_NUMBER_OR_TIME = re.compile(r"[-+]?\d[\d\s.,:/+TZ-]*|.*\d:\d\d.*")


@dataclass(frozen=True)
class Start:
    header: list[str] | None
    # The index of the first row of data.
    row: int
    width: int
    # How many cells of the header are names that the reader knows.
    known_names: int = 0


def find_start(rows: Rows, names: frozenset[str]) -> Start:
    """`names` are the header keys that the reader is looking for."""
    width = usual_width(rows)
    known = [len({header_key(cell) for cell in row} & names) for row in rows[:_MAX_TITLE_ROWS]]
    best = known.index(max(known))
    # In a list of pairs, user1 and user2 may be the first two users.
    in_use = width == 2 and _recurs(rows[best], rows[best + 1 :])
    if known[best] >= 2 and not any(map(_is_value, rows[best])) and not in_use:
        return _below_header(rows, best, known[best])
    first = _below_title(rows, width)
    for at, row in enumerate(rows[first:_MAX_TITLE_ROWS], first):
        if len(row) == width and _filled(row) >= min(2, width):
            if not any(map(_is_value, row)) and _stands_out(row, rows[at + 1 :], known[at]):
                return _below_header(rows, at, known[at])
            break
    return Start(None, first, width)


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if _filled(row) and not row[0].startswith("# "))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _below_header(rows: Rows, at: int, known_names: int) -> Start:
    header = [cell.strip() for cell in rows[at]]
    # Data above a header, as in files joined end to end, is no title.
    above = (i for i in range(at) if len(rows[i]) == len(header) and _is_data(rows[i], header))
    first = next(above, at + 1)
    below = rows[at + 1 :]
    width = usual_width(below)
    # Either the header or the rows may end in a delimiter that the other lacks.
    if (
        not width
        or any(header[width:])
        or any(_filled(row[len(header) :]) for row in below if len(row) == width)
    ):
        width = len(header)
    return Start((header + [""] * width)[:width], first, width, known_names)


def _stands_out(row: Sequence[str], below: Rows, known_names: int) -> bool:
    """Whether a row of words is a header, and not data whose ids happen to be words."""
    if _recurs(row, below):
        return False
    if known_names:
        return True
    for position, name in enumerate(row):
        column = [later[position] for later in below if len(later) == len(row) and later[position].strip()]
        if name.strip() and column and sum(map(_is_value, column)) > 0.9 * len(column):
            return True
    return False


def _below_title(rows: Rows, width: int) -> int:
    """With no header to go by, a title is comments, or lone cells set apart by a blank row."""
    content = [at for at, row in enumerate(rows) if _filled(row) and not _is_comment(row, width)]
    table = next((at for at in content if _filled(rows[at]) > 1), 0)
    return table if table and not _filled(rows[table - 1]) else min(content, default=0)


def _recurs(row: Sequence[str], below: Rows) -> bool:
    cells = {cell.strip() for later in below if later != row for cell in later}
    return any(cell.strip() in cells for cell in row if cell.strip())


def _is_data(row: Sequence[str], header: Sequence[str]) -> bool:
    return _filled(row) >= _filled(header) and sum(map(_is_value, row)) > 0 and not row[0].startswith("#")


def _is_comment(row: Sequence[str], width: int) -> bool:
    first = row[0].lstrip()
    marked = first.startswith(("#", "%")) and (len(row) != width or first[1:2] in ("", " "))
    return marked or (first.startswith("sep=") and _filled(row) == 1)


def _is_value(cell: str) -> bool:
    return _NUMBER_OR_TIME.fullmatch(cell.strip()) is not None


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
