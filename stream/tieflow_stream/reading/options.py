"""What a user can say about an input when the input cannot say it itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line flag of the same name."""

    # By position, "_,user,place,time", or by header name or number, "user=badge,place=3".
    columns: str | Sequence[str] | Mapping[str, str] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    # strptime directives, or one of epoch-s, epoch-ms, epoch-us, epoch-ns and excel.
    time_format: str | None = None
    # For times that carry no zone; UTC if None.
    timezone: str | None = None
    day_first: bool | None = None
    # Which reading to take of a local time that a clock change repeats or skips.
    clock_change: Literal["earlier", "later"] | None = None
    # A regular expression; its first group, or else all that it matches, is the place.
    place_from_filename: str | None = None
    # A CSV file that receives every rejected row.
    rejects: str | PathLike[str] | None = None


DEFAULTS = ReadOptions()
