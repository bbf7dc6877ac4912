"""Rows that could not be read, and the file that keeps them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from tieflow_stream.files import FORMULA_START, explained


class Reject(NamedTuple):
    file: str
    # Counted from 1, as an editor does. For inputs that have no lines, the number of the row.
    line: int
    cause: str
    row: str
    unit: str = "line"

    def __str__(self) -> str:
        return f"{printable(self.file)} {self.unit} {self.line}: {self.cause}"


def shown(value: str) -> str:
    """A user's value for a message: quoted, short, and with no control character left live."""
    return repr(value if len(value) <= 48 else value[:45] + "...")


def printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


@contextmanager
def reject_writer(path: str | PathLike[str] | None) -> Iterator[Callable[[Iterable[Reject]], None]]:
    if path is None:
        yield lambda rejects: None
        return
    with explained("write rejects to", path):
        file = Path(path).open("w", newline="", encoding="utf-8", errors="backslashreplace")  # noqa: SIM115
    with file:
        writer = csv.writer(file)
        writer.writerow(("file", "line", "cause", "row"))
        yield lambda rejects: writer.writerows(
            (_guarded(name), line, cause, _guarded(row)) for name, line, cause, row, _ in rejects
        )


def _guarded(cell: str) -> str:
    return "'" + cell if re.match(FORMULA_START, cell) else cell
