"""The reader's flags, for every command that reads check-ins."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from tieflow.cli.flags import flag

if TYPE_CHECKING:
    from tieflow_stream.reading import ReadOptions

_PANEL = "Reading files"


@dataclass(frozen=True)
class ReadFlags:
    columns: Annotated[str | None, flag(_PANEL, "Roles in order, or as user=badge,place=3.", "ROLES")] = None
    encoding: Annotated[str | None, flag(_PANEL, "The text encoding.", "utf-8")] = None
    delimiter: Annotated[str | None, flag(_PANEL, "What separates the columns.", "CHAR")] = None
    sheet: Annotated[str | None, flag(_PANEL, "The sheet of a workbook.", "NAME")] = None
    time_format: Annotated[str | None, flag(_PANEL, "strptime directives, or epoch-s or epoch-ms.", "FORMAT")] = None
    timezone: Annotated[str | None, flag(_PANEL, "The zone of times that name none.", "UTC")] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.", rich_help_panel=_PANEL)
    ] = None
    clock_change: Annotated[
        Literal["earlier", "later"] | None, flag(_PANEL, "How to read a time that a clock change repeats or skips.")
    ] = None
    place_from_filename: Annotated[str | None, flag(_PANEL, "Take the place from the file's name.", "REGEX")] = None
    rejects: Annotated[str | None, flag(_PANEL, "Keep each rejected row, with its cause, here.", "FILE")] = None

    def options(self) -> "ReadOptions":
        from tieflow_stream.reading import ReadOptions

        return ReadOptions(**asdict(self))
