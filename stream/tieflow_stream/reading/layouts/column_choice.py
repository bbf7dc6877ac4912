"""Which column plays which role. Whatever could be read in two ways is refused, with the way to settle it."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from tieflow_state.errors import BadInput
from tieflow_stream.reading.formats.inputs import Input
from tieflow_stream.reading.layouts.column_flags import DATE, ColumnFlag
from tieflow_stream.reading.rejects import printable, shown
from tieflow_stream.reading.roles import Role, Roles, header_key
from tieflow_stream.reading.values.time_forms import CLOCK_ALONE, DATE_ALONE, DATE_AND_CLOCK

Positions = dict[str, int]
# Gives the roles in order for an input with no header, or None if its content does not tell.
Headerless = Callable[[Input], tuple[str, ...] | None]


def refusal(source: Input, cause: str) -> BadInput:
    return BadInput(f"{printable(source.name)}: {cause}")


def column_name(source: Input, position: int) -> str:
    name = source.header[position] if source.header else ""
    return shown(name) if name else f"column {position + 1}"


def mostly(cells: list[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def choose_columns(source: Input, roles: Roles, flag: ColumnFlag, headerless: Headerless) -> Positions:
    if flag.listed:
        if len(flag.listed) > source.width:
            raise refusal(source, f"has {source.width} columns, but --columns lists {len(flag.listed)}")
        return _with_clock(source, {role: at for at, role in enumerate(flag.listed) if role})
    chosen = {role: _position_of(source, name) for role, name in flag.named.items() if name}
    if source.header is None:
        return chosen or {role: at for at, role in enumerate(headerless(source) or ())}
    keys = [header_key(name.removesuffix("_escaped")) for name in source.header]
    for role in roles:
        if role.name in flag.named:
            continue
        strong, weak = (
            [at for at, key in enumerate(keys) if key in names and at not in chosen.values()]
            for names in _names(role)
        )
        if role.kind == "time":
            chosen |= _time_columns(source, role, strong, weak, has_date=DATE in chosen)
        elif candidates := strong or weak:
            chosen |= _only(source, role, candidates)
    return _with_clock(source, chosen) if flag.named else chosen


@lru_cache
def _names(role: Role) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(map(header_key, (role.name, *role.aliases))), frozenset(
        map(header_key, role.weak_aliases)
    )


def _only(source: Input, role: Role, candidates: list[int]) -> Positions:
    # A label changes no score, so two candidates for one are not worth stopping for.
    if len(candidates) > 1 and role.kind != "label":
        raise _ambiguous(source, role, candidates)
    return {role.name: candidates[0]}


def _time_columns(source: Input, role: Role, strong: list[int], weak: list[int], has_date: bool) -> Positions:
    if not strong + weak:
        return {}
    # When a record was created need not be when the visit was.
    if [header_key(column_name(source, at)) for at in strong] == ["createdat"]:
        strong = sorted({*strong, *_holding(source, range(source.width), DATE_AND_CLOCK)})
    if len(strong + weak) == 1 and source.is_typed((strong + weak)[0]):
        return _only(source, role, strong + weak)
    clocks = _holding(source, strong + weak, CLOCK_ALONE)
    dates = _holding(source, strong + weak, DATE_ALONE)
    if has_date and clocks:
        return _only(source, role, clocks)
    whole = [at for at in strong if at not in clocks + dates]
    if whole:
        in_utc = [at for at in whole if "utc" in column_name(source, at).lower()]
        local = [at for at in whole if "local" in column_name(source, at).lower()]
        return _only(source, role, in_utc if in_utc and len(in_utc + local) == len(whole) else whole)
    if dates and not clocks:
        # A date alone would put everyone's visits at midnight, so look harder for the time of day.
        clocks = _holding(source, range(source.width), CLOCK_ALONE)
        others = [at for at in weak if at not in dates and header_key(column_name(source, at)) != "day"]
        others += _holding(source, set(range(source.width)) - {*dates}, DATE_AND_CLOCK)
        if others and not clocks:
            raise _ambiguous(source, role, list(dict.fromkeys(dates + others)))
    if dates and clocks:
        if len(dates) > 1 or len(clocks) > 1:
            raise refusal(source, "has several date or time columns; pass --columns date=COLUMN,time=COLUMN")
        return {DATE: dates[0], role.name: clocks[0]}
    return _only(source, role, strong or weak)


def _with_clock(source: Input, chosen: Positions) -> Positions:
    """Completes a `time` that the user pointed at one half of a date and clock in neighbouring columns."""
    at = chosen.get("time")
    if at is None and DATE in chosen:
        at = chosen["time"] = chosen.pop(DATE)
    if at is None or DATE in chosen:
        return chosen
    free = set(range(source.width)) - set(chosen.values())
    if at + 1 in free and _holding(source, [at], DATE_ALONE) and _holding(source, [at + 1], CLOCK_ALONE):
        return chosen | {DATE: at, "time": at + 1}
    if at - 1 in free and _holding(source, [at], CLOCK_ALONE) and _holding(source, [at - 1], DATE_ALONE):
        return chosen | {DATE: at - 1}
    return chosen


def _holding(source: Input, positions: Iterable[int], form: re.Pattern[str]) -> list[int]:
    return [at for at in positions if mostly(source.sample(at), form.fullmatch)]


def _position_of(source: Input, name: str) -> int:
    header = source.header or []
    matches = [at for at, cell in enumerate(header) if cell == name]
    matches = matches or [at for at, cell in enumerate(header) if header_key(cell) == header_key(name)]
    if len(matches) == 1:
        return matches[0]
    if name.isdecimal() and 1 <= int(name) <= source.width:
        return int(name) - 1
    if matches:
        raise refusal(source, f"has several columns named {shown(name)}; give --columns its number instead")
    raise refusal(source, f"has no column {shown(name)}, which --columns names; it has {listing(source)}")


def listing(source: Input) -> str:
    if source.header is None:
        return f"{source.width} column{'s' * (source.width != 1)} and no header"
    return ", ".join(column_name(source, at) for at in range(min(source.width, 20))) + ", ..." * (
        source.width > 20
    )


def _ambiguous(source: Input, role: Role, candidates: list[int]) -> BadInput:
    names = [column_name(source, at) for at in candidates]
    example = names[0] if len(set(names)) == len(names) else candidates[0] + 1
    return refusal(
        source, f"{role.name} could be {' or '.join(names)}; choose with --columns {role.name}={example}"
    )
