"""A result as titled tables, which a terminal and a page both show."""

import os
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tieflow_stream.files import explained

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Cell = str | int | float | None
Drawing = Callable[["Axes"], None]

_TEXT_WIDTH = 100


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    rows: list[dict[str, Cell]]
    terms: dict[str, str] = field(default_factory=dict)
    """What each row stands for, by its first cell. Only a page has room for them."""

    @property
    def is_text(self) -> list[bool]:
        """For each column, whether it holds words rather than numbers."""
        return [any(isinstance(row[name], str) for row in self.rows) for name in self.rows[0]]

    @property
    def grid(self) -> list[list[str]]:
        """The header, then the rows."""
        return [list(self.rows[0]), *([_cell_text(value) for value in row.values()] for row in self.rows)]

    def __str__(self) -> str:
        grid, aligns = self.grid, ["<" if is_text else ">" for is_text in self.is_text]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ["  ".join(map("{:{}{}}".format, cells, aligns, widths)).rstrip() for cells in grid]
        return "\n".join([self.title, "-" * len(self.title), wrapped(self.text), "", *lines])


class Report(ABC):
    """`print` gives its tables. A notebook shows it with plots."""

    notes: list[str]

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def sections(self) -> dict[str, Section]: ...

    @abstractmethod
    def drawings(self) -> dict[str, Drawing]:
        """The plots, by section."""

    def html(self) -> str:
        """One page with its plots, which loads nothing else."""
        from tieflow.evaluation.report import page

        return page(self)

    def write_html(self, out: str | os.PathLike[str]) -> None:
        with explained("write", out):
            Path(out).write_text(self.html(), "utf-8", "backslashreplace")

    def __repr__(self) -> str:
        return "\n\n".join(["\n".join(map(wrapped, self.notes)), *map(str, self.sections().values())])

    def _repr_html_(self) -> str:
        from tieflow.evaluation.report import article

        return article(self)


def wrapped(text: str) -> str:
    return textwrap.fill(text, _TEXT_WIDTH, break_on_hyphens=False)


def _cell_text(value: Cell) -> str:
    if isinstance(value, float):
        return f"{value:z,.3f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else value
