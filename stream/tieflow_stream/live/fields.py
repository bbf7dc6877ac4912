"""Where each part of a check-in sits in a JSON message, and pulling those parts out as columns."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import msgspec

from tieflow_state.errors import BadInput

_TYPES: dict[str, Any] = {
    "user": str | int | float,
    "place": str | int | float,
    "time": str | int | float,
    "lat": float | str,
    "lon": float | str,
    "category": str | int | float,
    "name": str | int | float,
}
_MAX_INDEX = 99

# Keys of a JSON object or positions in an array, each leading to a column's name or further in.
_Branches = dict[str, "str | _Branches"]


class Fields:
    """
    >>> fields = Fields(["user=payload.uid", "lon=point.0", "lat=point.1"])
    >>> row = fields.parse(b'{"payload": {"uid": 7}, "point": [-74.0, 40.7], "time": 1700000000}')
    >>> columns = fields.columns([row])
    >>> columns["user"], columns["lat"], columns["place"]
    ([7], [40.7], [None])
    """

    def __init__(self, mappings: Iterable[str] = ()) -> None:
        mapped = dict(map(_parse_mapping, mappings))
        taken = {path[0] for path in mapped.values()}
        # With `place=place.id` or `user=category`, a column left unmapped gives way.
        paths = {name: [name] for name in _TYPES if name not in taken} | mapped
        self._branches: _Branches = {}
        for name, path in paths.items():
            _graft(self._branches, name, path)
        self.parse = msgspec.json.Decoder(_struct(self._branches)).decode
        """Reads one message. Parts that no column needs are checked and skipped, not built."""

    def columns(self, rows: list[Any]) -> dict[str, list[Any]]:
        return dict(_columns(self._branches, rows))


def _parse_mapping(mapping: str) -> tuple[str, list[str]]:
    name, _, path = map(str.strip, mapping.partition("="))
    keys = [key.replace("\\.", ".") for key in re.split(r"(?<!\\)\.", path.removeprefix("$."))]
    if name not in _TYPES or not all(re.fullmatch(r'[^"\\\x00-\x1f]+', key) for key in keys):
        names = ", ".join(_TYPES)
        raise BadInput(f"--field {mapping!r}: write NAME=PATH, like user=payload.uid, with one of {names}")
    return name, keys


def _graft(branches: _Branches, name: str, path: list[str]) -> None:
    key, *rest = path
    there = branches.get(key)
    if isinstance(there, str) or (there and not rest):
        raise BadInput(f"--field: {name} and another field both claim {key!r}")
    if rest:
        branches[key] = there = there or {}
        _graft(there, name, rest)
    else:
        branches[key] = name


def _is_array(branches: _Branches) -> bool:
    return all(re.fullmatch(r"0|[1-9][0-9]*", key) and int(key) <= _MAX_INDEX for key in branches)


def _attributes(branches: _Branches) -> dict[str, str]:
    """The attribute that holds each key. An array's include the positions that are passed over."""
    keys = map(str, range(max(map(int, branches)) + 1)) if _is_array(branches) else branches
    return {key: f"part{number}" for number, key in enumerate(keys)}


def _struct(branches: _Branches) -> type[msgspec.Struct]:
    def type_of(branch: str | _Branches | None) -> Any:
        if branch is None:
            return Any
        return (_TYPES[branch] if isinstance(branch, str) else _struct(branch)) | None

    attributes = _attributes(branches)
    return msgspec.defstruct(
        "Message",
        [(attribute, type_of(branches.get(key)), None) for key, attribute in attributes.items()],
        rename={attribute: key for key, attribute in attributes.items()},
        array_like=_is_array(branches),
        gc=False,
    )


def _columns(branches: _Branches, rows: list[Any], nullable: bool = False) -> Iterator[tuple[str, list[Any]]]:
    attributes = _attributes(branches)
    for key, branch in branches.items():
        get = attrgetter(attributes[key])
        values = [row and get(row) for row in rows] if nullable else list(map(get, rows))
        if isinstance(branch, str):
            yield branch, values
        else:
            yield from _columns(branch, values, nullable=True)
