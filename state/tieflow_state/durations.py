"""Durations as users write them (`15m`, `1h`, `900h`) and as tieflow keeps them (milliseconds)."""

import re
from datetime import timedelta

from tieflow_state.errors import BadInput

Duration = str | timedelta

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS
_UNIT_MS = {"w": 7 * DAY_MS, "d": DAY_MS, "h": HOUR_MS, "m": MINUTE_MS, "s": SECOND_MS, "ms": 1}
_PART = r"(\d{1,12}(?:\.\d+)?) *(ms|[wdhms]) *"
_ROUND_STEPS = ("1m", "5m", "15m", "1h", "3h", "6h", "1d", "1w", "2w", "4w", "13w", "52w", "5200w")
_STEPS_PER_CHART = 100


def duration_ms(duration: Duration) -> int:
    """
    >>> duration_ms("1h30m")
    5400000
    """
    if isinstance(duration, timedelta):
        return round(duration / timedelta(milliseconds=1))
    text = str(duration).strip()
    if text != "0" and not re.fullmatch(f"(?:{_PART})+", text):
        raise BadInput(f"{duration!r} is not a duration; write it like 500ms, 30s, 15m, 1h or 7d")
    return round(sum(float(amount) * _UNIT_MS[unit] for amount, unit in re.findall(_PART, text)))


def round_step_ms(length_ms: int) -> int:
    """The shortest round step that cuts a stretch of time into few enough parts to draw."""
    return next(step for step in map(duration_ms, _ROUND_STEPS) if length_ms < step * _STEPS_PER_CHART)


def duration_text(ms: int) -> str:
    """
    >>> duration_text(5_400_000)
    '90m'
    """
    unit = next(unit for unit in ("h", "m", "s", "ms") if ms % _UNIT_MS[unit] == 0)
    return f"{ms // _UNIT_MS[unit]}{unit}"
