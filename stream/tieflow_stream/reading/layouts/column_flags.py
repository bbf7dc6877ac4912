"""What `--columns` says: roles by position, or roles by header name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tieflow_state.errors import BadInput
from tieflow_stream.reading.rejects import shown
from tieflow_stream.reading.roles import Roles, header_key

# The role of a column that holds only the date, beside a `time` column that holds only the clock.
DATE = "date"
_SKIP = ("", "_", "-", "skip")


@dataclass(frozen=True)
class ColumnFlag:
    # The role of each column in turn, None for one to skip.
    listed: tuple[str | None, ...]
    # Each role's header name or column number; empty text says that no column has the role.
    named: Mapping[str, str]

    def header_keys(self, roles: Roles) -> frozenset[str]:
        """The names by which a header can be recognised."""
        names = [name for role in roles for name in (role.name, *role.aliases, *role.weak_aliases)]
        names += [f"{role.name}_escaped" for role in roles]
        names += [name for name in self.named.values() if not name.isdigit()]
        return frozenset(map(header_key, names)) - {""}


def parse_columns(columns: str | Sequence[str] | Mapping[str, str] | None, roles: Roles) -> ColumnFlag:
    if not columns:
        return ColumnFlag((), {})
    if isinstance(columns, Mapping):
        columns = [f"{role}={name}" for role, name in columns.items()]
    items = [item.strip() for item in (columns.split(",") if isinstance(columns, str) else columns)]
    by_name = ["=" in item for item in items]
    if any(by_name) and not all(by_name):
        raise BadInput("--columns takes either roles in order or ROLE=COLUMN pairs, not both")
    words = [item.partition("=")[0].strip() for item in items]
    listed = tuple(None if word in _SKIP and not all(by_name) else _role_named(word, roles) for word in words)
    if repeated := [role for role in listed if role and listed.count(role) > 1]:
        raise BadInput(f"--columns names {repeated[0]} twice")
    if not all(by_name):
        return ColumnFlag(listed, {})
    return ColumnFlag(
        (), {str(role): item.partition("=")[2].strip() for role, item in zip(listed, items, strict=True)}
    )


def _role_named(word: str, roles: Roles) -> str:
    known = [role.name for role in roles] + [DATE] * any(role.kind == "time" for role in roles)
    if word.lower() in known:
        return word.lower()
    for role in roles:
        if header_key(word) in map(header_key, role.aliases + role.weak_aliases):
            return role.name
    raise BadInput(
        f"--columns does not know the role {shown(word)}; list {', '.join(known)} or _ in the file's order, "
        f"or write {known[0]}=COLUMN"
    )
