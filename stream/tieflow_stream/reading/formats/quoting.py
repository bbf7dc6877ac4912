"""Where text can be cut without cutting a quoted cell that spans lines.

Counting quotes would not do: one stray quote, as in `5" disk`, would invert the answer for all later lines.
"""

import re
from collections.abc import Callable

_OPENS = re.compile(rb'(?:^|[^\w"])"(?:[^"]|"")*+$')
_CLOSES = re.compile(rb'(?:[^"]|"")*+" *(?:[^\w" ]|$)')
# A quote that stays open for longer than this is a stray one.
MAX_CELL_BYTES = 1 << 16


def rest_of_cell(block: bytes, next_line: Callable[[], bytes]) -> bytes:
    """The lines that must follow `block`, which ends in a line end, for it to end outside quotes."""
    tail = block[block.rfind(b"\n", 0, -MAX_CELL_BYTES) + 1 :]
    if b'"' not in tail:
        return b""
    inside = False
    for line in tail.split(b"\n"):
        inside = _ends_inside(line, inside)
    rest, room = [], MAX_CELL_BYTES
    while inside and room > 0 and (line := next_line()):
        rest.append(line)
        inside = _ends_inside(line, inside)
        room = MAX_CELL_BYTES if inside and len(rest) < 10_000 and line.count(b'"') % 2 else room - len(line)
    return b"".join(rest)


def _ends_inside(line: bytes, starts_inside: bool) -> bool:
    if not line.count(b'"') % 2:
        return starts_inside
    return not (starts_inside and _CLOSES.match(line)) and _OPENS.search(line) is not None
