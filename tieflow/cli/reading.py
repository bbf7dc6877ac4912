"""The reader's flags: for check-ins, and for the friend and venue lists that go with them."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from tieflow.cli.flags import flag
from tieflow.cli.output import note, progress
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    import pyarrow as pa

    from tieflow_stream.reading import CheckinSource, ReadOptions

_PANEL = "Reading files"
_VENUES = "Venue list"
_FRIENDS = "Friend list"


@dataclass(frozen=True)
class ReadFlags:
    columns: Annotated[str | None, flag(_PANEL, "Roles in order, or as user=badge,place=3.", "ROLES")] = None
    encoding: Annotated[str | None, flag(_PANEL, "The text encoding.", "utf-8")] = None
    delimiter: Annotated[str | None, flag(_PANEL, "What separates the columns.", "CHAR")] = None
    sheet: Annotated[str | None, flag(_PANEL, "The sheet of a workbook.", "NAME")] = None
    time_format: Annotated[
        str | None, flag(_PANEL, "strptime directives, epoch-s, epoch-ms or excel.", "FORMAT")
    ] = None
    timezone: Annotated[str | None, flag(_PANEL, "The zone of times that name none.", "UTC")] = None
    day_first: Annotated[
        bool | None,
        Option("--day-first/--month-first", help="How to read 01/02/2024.", rich_help_panel=_PANEL),
    ] = None
    clock_change: Annotated[
        Literal["earlier", "later"] | None,
        flag(_PANEL, "How to read a time that a clock change repeats or skips."),
    ] = None
    place_from_filename: Annotated[
        str | None, flag(_PANEL, "Take the place from the file's name.", "REGEX")
    ] = None
    rejects: Annotated[str | None, flag(_PANEL, "Keep each rejected row, with its cause, here.", "FILE")] = (
        None
    )

    def options(self) -> "ReadOptions":
        from tieflow_stream.reading import ReadOptions

        return ReadOptions(**asdict(self))

    def read(self, files: list[str], source_type: type["CheckinSource"]) -> "CheckinSource":
        """Read under a progress bar, and say what was left out."""
        with progress("reading") as advance:
            source = source_type(files, self.options(), advance)
        for reject in source.first_rejects:
            note(f"rejected {reject}")
        if source.dropped_coordinates:
            note(
                f"dropped coordinates that are no position on Earth from {source.dropped_coordinates:,} rows"
            )
        return source


@dataclass(frozen=True)
class VenueFlags:
    venues: Annotated[str | None, flag(_VENUES, "Names, coordinates and categories of places.", "FILE")] = (
        None
    )
    venue_columns: Annotated[str | None, flag(_VENUES, "Roles in order, or as place=id,lat=y.", "ROLES")] = (
        None
    )
    venue_encoding: Annotated[str | None, flag(_VENUES, "The text encoding.", "utf-8")] = None
    venue_sheet: Annotated[str | None, flag(_VENUES, "The sheet of a workbook.", "NAME")] = None
    venue_rejects: Annotated[str | None, flag(_VENUES, "Set unreadable rows aside here.", "FILE")] = None

    def read(self) -> "pa.Table | None":
        from tieflow_stream.reading import read_venues

        return None if self.venues is None else read_list(read_venues, self.venues, "venue", asdict(self))


@dataclass(frozen=True)
class FriendFlags:
    friends: Annotated[str, flag(_FRIENDS, "Pairs of users who are known to be friends.", "FILE")]
    friend_columns: Annotated[str | None, flag(_FRIENDS, "Roles in order, or as a=ego,b=alter.", "ROLES")] = (
        None
    )
    friend_encoding: Annotated[str | None, flag(_FRIENDS, "The text encoding.", "utf-8")] = None
    friend_sheet: Annotated[str | None, flag(_FRIENDS, "The sheet of a workbook.", "NAME")] = None
    friend_rejects: Annotated[str | None, flag(_FRIENDS, "Set unreadable rows aside here.", "FILE")] = None

    def read(self) -> "pa.Table":
        from tieflow_stream.reading import read_friends

        return read_list(read_friends, self.friends, "friend", asdict(self))


def read_list(
    read: Callable[[str, "ReadOptions"], "pa.Table"], path: str, prefix: str, flags: dict[str, Any]
) -> "pa.Table":
    from tieflow_stream.reading import ReadOptions

    names = ("columns", "encoding", "sheet", "rejects")
    try:
        return read(path, ReadOptions(**{name: flags[f"{prefix}_{name}"] for name in names}))
    except BadInput as error:
        # The reader names the flags for check-ins, which would do nothing for this file.
        raise BadInput(re.sub(f"--({'|'.join(names)})", rf"--{prefix}-\1", str(error))) from None
