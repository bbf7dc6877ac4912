"""One time as users give it, and as tieflow keeps it: milliseconds since 1970 in UTC, rounded down."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from datetime import timezone as fixed_zone
from decimal import Decimal
from functools import lru_cache
from math import floor

from tieflow_state.errors import BadInput
from tieflow_stream.ids import value_text

Time = datetime | date | str | int | float

EPOCH = datetime(1970, 1, 1)
MILLISECOND = timedelta(milliseconds=1)
UNITS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Between 1980 and 2200 the size of an epoch number tells its unit, and sets it apart from 20240131.
EPOCH_SECONDS = range(315_532_800, 7_258_118_400)
_CALENDAR_MS = range((datetime.min - EPOCH) // MILLISECOND, (datetime.max - EPOCH) // MILLISECOND + 1)


@lru_cache
def zone_named(name: str | None) -> tzinfo:
    """The zone for a name such as `Europe/London` or an offset such as `+05:30`; UTC for None."""
    if name is None or name.upper() in ("UTC", "Z", "GMT"):
        return UTC
    if match := re.fullmatch(r"(?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?", name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return fixed_zone(-offset if match[1] == "-" else offset)
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadInput(f"unknown time zone {name!r}; write it like Europe/London or +05:30") from None


def zone_offsets_ms(wall: datetime, zone: tzinfo) -> tuple[int, int]:
    """The zone's offset at a wall-clock time, before and after any clock change around it."""
    before, after = (zone.utcoffset(wall.replace(fold=fold)) or timedelta() for fold in (0, 1))
    return before // MILLISECOND, after // MILLISECOND


def clock_change_cause(before_ms: int, after_ms: int, zone: tzinfo) -> str:
    if before_ms > after_ms:
        return f"happens twice in {zone}, as clocks go back"
    return f"never happens in {zone}, as clocks go forward"


def time_ms(value: Time, timezone: str | None = "UTC") -> int:
    """A datetime, date, ISO 8601 text or epoch number. One with no zone is read in `timezone`.

    >>> time_ms("1970-01-01T01:00:01+01:00"), time_ms(1287503727.5), time_ms(1287503727500)
    (1000, 1287503727500, 1287503727500)
    """
    text = (value_text(value) or "").strip()
    # As text, 2024 and 20240131 are meant as dates, never as seconds.
    if re.fullmatch(r"-?\d+(\.\d+)?", text) and not (isinstance(value, str) and len(text) in (4, 8)):
        return _epoch_ms(Decimal(text))
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise BadInput(
            f"{value!r} is not a time; write it like 2024-01-31, 2024-01-31T18:00Z or as epoch seconds"
        ) from None
    zone = moment.tzinfo or zone_named(timezone)
    wall = moment.replace(tzinfo=None)
    before_ms, after_ms = zone_offsets_ms(wall, zone)
    if before_ms != after_ms:
        raise BadInput(f"{text} {clock_change_cause(before_ms, after_ms, zone)}; add its UTC offset")
    if (ms := (wall - EPOCH) // MILLISECOND - before_ms) not in _CALENDAR_MS:
        raise BadInput(f"{text} is outside the years 1 to 9999 in UTC")
    return ms


def _epoch_ms(number: Decimal) -> int:
    if abs(number) < EPOCH_SECONDS.stop:
        return floor(number * 1000)
    for per_second in UNITS_PER_SECOND.values():
        if floor(number / per_second) in EPOCH_SECONDS:
            return floor(number * 1000 / per_second)
    raise BadInput(f"{number} is not an epoch time between 1980 and 2200")
