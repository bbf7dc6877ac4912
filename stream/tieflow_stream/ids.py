"""Ids are trimmed, case-sensitive text, however they were typed."""

from numbers import Integral, Real

from tieflow_state.errors import BadInput

# White space, and the invisible marks that copying and joining files leave at the edge of a cell.
TRIMMED = (
    " \t\n\r\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff\u200b"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
)
LARGEST_EXACT_FLOAT = 2**53


def value_text(value: object) -> str | None:
    """One Python value as a file would hold it, or None if it is missing or has no such form."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if value is None or isinstance(value, bool | list | tuple | dict | set):
        return None
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        number = float(value)
        # NaN fails this test too. A larger float has lost digits, and would merge different ids.
        if not abs(number) < LARGEST_EXACT_FLOAT:
            return None
        return str(int(number)) if number.is_integer() else repr(number)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    text = str(value)
    return None if text in ("NaT", "<NA>", "NaN") else text


def clean_id(value: object) -> str:
    """
    >>> clean_id(7), clean_id(7.0), clean_id(" 007 ")
    ('7', '7', '007')
    """
    text = (value_text(value) or "").strip(TRIMMED)
    if not text:
        raise BadInput(f"{value!r} is not an id; give text or a whole number")
    return text
