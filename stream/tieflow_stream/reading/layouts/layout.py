"""Everything that was decided about one input before reading its rows."""

import re
from dataclasses import dataclass, field
from pathlib import PurePath

from tieflow_state.errors import BadInput
from tieflow_stream.reading.formats.inputs import Input
from tieflow_stream.reading.layouts.column_choice import (
    Headerless,
    Positions,
    choose_columns,
    column_name,
    listing,
    refusal,
)
from tieflow_stream.reading.layouts.column_flags import DATE, ColumnFlag
from tieflow_stream.reading.layouts.time_choice import choose_time_rules
from tieflow_stream.reading.options import ReadOptions
from tieflow_stream.reading.roles import CHECKIN_ROLES, FRIEND_ROLES, Roles, header_key
from tieflow_stream.reading.values.timestamps import TimeRules

_LIKE_A_PLACE = re.compile("place|venue|poi(?!nt)|spot|^loc(?!al)")
_LIKE_A_DETAIL = re.compile("name|cat|type|lat|lon|lng|accura")


@dataclass(frozen=True)
class Layout:
    roles: Roles
    positions: Positions
    times: TimeRules = field(default_factory=TimeRules)
    name: str = ""
    format: str = ""
    header: list[str] | None = None
    width: int = 0
    first_line: int = 1
    decimal_comma: bool = False
    # The place of every row, where the file's name gives it.
    place: str | None = None

    @property
    def places_from_coordinates(self) -> bool:
        """Whether a row with coordinates needs no place."""
        return self.roles == CHECKIN_ROLES and "lat" in self.positions

    def is_escaped(self, role: str) -> bool:
        """Whether the column is marked as having a quote before each cell that starts like a formula."""
        at = self.positions[role]
        return self.header is not None and at < len(self.header) and self.header[at].endswith("_escaped")


def choose_layout(
    source: Input, roles: Roles, options: ReadOptions, flag: ColumnFlag, headerless: Headerless
) -> Layout:
    place = _place_in_name(source, options.place_from_filename)
    sought = tuple(role for role in roles if not (place and role.name == "place"))
    positions = choose_columns(source, sought, flag, headerless)
    if roles == FRIEND_ROLES and source.width == 2 and len(positions) < 2 and not options.columns:
        positions = {"a": 0, "b": 1}
    if roles == CHECKIN_ROLES and source.header and not flag.listed:
        _check_place_columns(source, positions, flag, has_place=bool(place) or "place" in positions)
    optional = {"place"} if roles == CHECKIN_ROLES and {"lat", "lon"} <= positions.keys() else set()
    if missing := [
        role.name for role in sought if role.required and role.name not in {*positions, *optional}
    ]:
        raise refusal(source, _missing_cause(source, sought, missing))
    if ("lat" in positions) != ("lon" in positions):
        absent = "lon" if "lat" in positions else "lat"
        raise refusal(source, f"has one coordinate but no {absent}; pass --columns {absent}=COLUMN")
    time = next(
        (positions[role.name] for role in roles if role.kind == "time" and role.name in positions), None
    )
    times = TimeRules() if time is None else choose_time_rules(source, time, positions.get(DATE), options)
    header = source.header and list(source.header)
    for role in sought:
        late = role.name not in positions and role.name not in flag.named and not flag.listed
        if late and (position := source.late_column(role.name)) is not None:
            positions[role.name] = position
    return Layout(
        roles, positions, times, source.name, source.format, header, source.width,
        source.first_line, source.decimal_comma, place,
    )  # fmt: skip


def _check_place_columns(source: Input, positions: Positions, flag: ColumnFlag, has_place: bool) -> None:
    unused = {
        at: header_key(name) for at, name in enumerate(source.header or ()) if at not in positions.values()
    }
    # Among columns that are not tieflow's own, a bare `name` is as likely to be a person's.
    bare_name = "name" in positions and header_key(column_name(source, positions["name"])) == "name"
    if unused and bare_name and "name" not in flag.named:
        del positions["name"]
    if has_place or "place" in flag.named or "lat" not in positions:
        return
    for at, key in unused.items():
        if _LIKE_A_PLACE.search(key) and not _LIKE_A_DETAIL.search(key):
            name = column_name(source, at)
            raise refusal(
                source,
                f"{name} may be the place; pass --columns place={name}, or place= to use coordinates",
            )


def _missing_cause(source: Input, roles: Roles, missing: list[str]) -> str:
    if source.header is None:
        example = ",".join(role.name for role in roles if role.required)
        return f"has {listing(source)}; name them in order, as in --columns {example}, with _ for one to skip"
    flags = "--columns " + ",".join(f"{role}=COLUMN" for role in missing)
    if "place" in missing and roles == CHECKIN_ROLES and not source.in_memory:
        flags += " or --place-from-filename"
    return f"no column is known as {' or '.join(missing)} among {listing(source)}; pass {flags}"


def _place_in_name(source: Input, pattern: str | None) -> str | None:
    if pattern is None:
        return None
    try:
        regex = re.compile(pattern)
    except re.error as error:
        raise BadInput(f"--place-from-filename is not a regular expression: {error}") from None
    path = PurePath(source.name)
    match = regex.search(path.as_posix() if "/" in pattern else path.name)
    place = match and match["place" if "place" in regex.groupindex else min(regex.groups, 1)]
    if not place or source.in_memory:
        raise refusal(source, f"--place-from-filename {pattern!r} finds no place in this name")
    return place
