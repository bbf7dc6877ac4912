"""A result as titled tables, which a terminal and a page both show."""

from dataclasses import dataclass

Cell = str | int | float | None


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    rows: list[dict[str, Cell]]


def cell_text(value: Cell) -> str:
    if isinstance(value, float):
        return f"{value:,.3f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else value
