"""The ways a date and time are written, as regular expressions whose groups name the parts."""

import re
from functools import lru_cache

from tieflow_state.errors import BadInput

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

_MONTH_NAME = (
    r"(?P<month_name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_YEAR = r"(?P<year>\d{4})"
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_MONTH = r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)"
_HALF = r"(?P<half>[ap])\.?m\.?"
_SPACE = r"[ \x{a0}\x{202f}]"
# Abbreviations such as CST name several zones, so only UTC's own are read.
_ZONE = r"(?P<zone>z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?)"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    rf"(?:{_SPACE}*{_HALF})?(?: *{_ZONE}(?: utc)?)?"
)
_THEN_CLOCK = rf"(?:(?:[t_]|,?{_SPACE}+(?:at )?){_CLOCK})?"

_YEAR_FIRST = rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_THEN_CLOCK}"
_DAY_FIRST = rf"{_DAY}[-/.]{_MONTH}[-/.]{_ANY_YEAR}{_THEN_CLOCK}"
_MONTH_FIRST = rf"{_MONTH}[-/.]{_DAY}[-/.]{_ANY_YEAR}{_THEN_CLOCK}"
_OTHERS = (
    rf"(?:{_WEEKDAY} )?{_MONTH_NAME} +{_DAY} {_CLOCK} {_YEAR}",
    rf"(?:{_WEEKDAY},? )?{_DAY}(?:st|nd|rd|th|\.)?[- /]{_MONTH_NAME},?[- /]{_ANY_YEAR}"
    rf"(?:(?::|,? +){_CLOCK})?",
    rf"(?:{_WEEKDAY},? )?{_MONTH_NAME} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}{_THEN_CLOCK}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)[t_ ]?"
    rf"(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d)(?:\.(?P<fraction>\d+))?{_ZONE}?",
)
_DIRECTIVES = {
    "Y": _YEAR,
    "y": r"(?P<year>\d\d)",
    "m": _MONTH,
    "d": _DAY,
    "e": _DAY,
    "b": _MONTH_NAME,
    "B": _MONTH_NAME,
    "a": _WEEKDAY,
    "A": _WEEKDAY,
    "H": r"(?P<hour>\d\d?)",
    "I": r"(?P<hour>\d\d?)",
    "M": r"(?P<minute>\d\d?)",
    "S": r"(?P<second>\d\d?)",
    "f": r"(?P<fraction>\d+)",
    "p": _HALF,
    "z": _ZONE,
    "Z": _ZONE,
    "%": "%",
}

# The rest are for Python's `re`, to tell what a sample cell holds.
CLOCK_ALONE = re.compile(r"(?i)\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s*[ap]\.?m\.?)?\s*(z|utc|[+-][\d:]+)?")
DATE_ALONE = re.compile(
    r"(?i)(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[a-z]+ \d\d?,? \d{4}|(19|20)\d{6})([ t]00:00:00(\.0+)?)?"
)
DATE_AND_CLOCK = re.compile(r".{6,}[ T]\d\d?:\d\d.*")
ENDS_IN_ZONE = re.compile(r"(?i):\d\d(\.\d+)? *(z|utc|gmt|[+-]\d)")

# A date whose first two numbers could be day and month in either order.
EITHER_ORDER = re.compile(r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4}|\d\d)(?!\d)")


@lru_cache
def patterns(time_format: str | None, day_first: bool | None) -> tuple[str, ...]:
    """The forms to try, the most common first."""
    if time_format is not None:
        forms = [_pattern_of(time_format)]
    else:
        order = [] if day_first is None else [_DAY_FIRST if day_first else _MONTH_FIRST]
        forms = [*order, _YEAR_FIRST, *_OTHERS]
    return tuple(f"(?i)^{form}$" for form in forms)


def _pattern_of(time_format: str) -> str:
    def translate(match: re.Match[str]) -> str:
        if match[1] is None:
            return " +" if match[0].isspace() else re.escape(match[0])
        if match[1] not in _DIRECTIVES:
            known = " ".join(f"%{letter}" for letter in _DIRECTIVES)
            raise BadInput(f"--time-format does not know {match[0]!r}; it knows {known}")
        return _DIRECTIVES[match[1]]

    spelled_out = time_format.strip().replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S")
    pattern = re.sub(r"%-?(.?)| +|.", translate, spelled_out)
    parts = [part.removesuffix("_name") for part in re.findall(r"\(\?P<(\w+)>", pattern)]
    if not {"year", "month", "day"} <= set(parts) or len(set(parts)) < len(parts):
        raise BadInput(
            f"--time-format {time_format!r} needs one year, month and day, as in '%d/%m/%Y %H:%M', "
            "or is one of epoch-s, epoch-ms, epoch-us, epoch-ns and excel"
        )
    if "%I" in time_format and "half" not in parts:
        raise BadInput("--time-format has the 12-hour clock %I without %p for AM and PM")
    return pattern
