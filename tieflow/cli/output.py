"""Results on stdout, progress and questions on stderr. Users' text never acts on a terminal."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import typer

from tieflow.encoding import to_json
from tieflow_state.errors import BadInput


def as_text(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds").replace(
            "+00:00", " UTC"
        )
    if isinstance(value, list):
        return ", ".join(map(as_text, value)) or "-"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(value))


def fields_of(result: Any) -> dict[str, Any]:
    """A dataclass or mapping as a dictionary, one level deep."""
    return dict(result if isinstance(result, Mapping) else vars(result))


def print_json(result: Any) -> None:
    # By way of `json`, which spells out every character that a terminal might act on.
    print(json.dumps(json.loads(to_json(result)), indent=2))


def print_fields(result: Any) -> None:
    """One line per field."""
    _print_grid(
        [[name.replace("_", " "), as_text(value)] for name, value in fields_of(result).items()],
        [False, False],
    )


def print_rows(rows: Sequence[Any], if_empty: str = "nothing to show") -> None:
    """One line per dataclass or mapping, under a header."""
    records = [fields_of(row) for row in rows]
    if not records:
        print(if_empty)
        return
    numeric = [any(isinstance(record[name], int | float) for record in records) for name in records[0]]
    header = [as_text(name).replace("_", " ") for name in records[0]]
    _print_grid(
        [header, *([as_text(value) for value in record.values()] for record in records)], numeric, header=True
    )


def _print_grid(lines: list[list[str]], right_aligned: list[bool], header: bool = False) -> None:
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, cells in enumerate(lines):
        padded = [
            " " * (width - cell_len(cell)) + cell if right else cell + " " * (width - cell_len(cell))
            for cell, width, right in zip(cells, widths, right_aligned, strict=True)
        ]
        typer.secho("  ".join(padded).rstrip(), bold=(header and number == 0) or None)


def note(message: str) -> None:
    print(as_text(message), file=sys.stderr)


def confirm(question: str, yes: bool) -> None:
    """Go on only with `--yes` or a yes from the person at the terminal."""
    if not yes and not sys.stdin.isatty():
        raise BadInput(f"{question} There is no terminal to ask at; give --yes to go ahead")
    if not yes:
        typer.confirm(as_text(question), abort=True, err=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal's stderr. The function that it gives adds to the count."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", BarColumn(), "{task.completed:,}", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.advance(task, count)
