"""`tieflow friends add`, `remove` and `list`."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from tieflow.cli.flags import AsJson, StoreFlags, flag, with_flag_groups
from tieflow.cli.output import print_fields, print_json, print_rows
from tieflow.cli.reading import FriendFlags
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    import pyarrow as pa

    from tieflow_stream.reading import Source

friends = typer.Typer(no_args_is_help=True, help="Keep a friend list in the store, for the studies.")

Given = Annotated[
    list[str], Argument(help="Two users, or one file of pairs; - is stdin.", metavar="A B | FILE")
]


@dataclass(frozen=True)
class OptionalFriendFlags(FriendFlags):
    friends: Annotated[
        str | None, flag("Friend list", "Pairs of friends, in place of the stored list.", "FILE")
    ] = None  # type: ignore[assignment]

    def given(self) -> "pa.Table | None":
        return None if self.friends is None else self.read()


@dataclass(frozen=True)
class ListFlags:
    columns: Annotated[str | None, flag("Reading files", "Roles in order, or as a=ego,b=alter.", "ROLES")] = (
        None
    )
    encoding: Annotated[str | None, flag("Reading files", "The text encoding.", "utf-8")] = None
    delimiter: Annotated[str | None, flag("Reading files", "What separates the columns.", "CHAR")] = None
    sheet: Annotated[str | None, flag("Reading files", "The sheet of a workbook.", "NAME")] = None
    rejects: Annotated[str | None, flag("Reading files", "Set unreadable rows aside here.", "FILE")] = None


@friends.command()
@with_flag_groups
def add(given: Given, store: StoreFlags, reading: ListFlags, as_json: AsJson = False) -> None:
    """Add one friendship, or a file of them. Repeats change nothing."""
    from tieflow.friends import add

    with store.open() as client:
        (print_json if as_json else print_fields)({"added": add(client, _source(given), **vars(reading))})


@friends.command()
@with_flag_groups
def remove(given: Given, store: StoreFlags, reading: ListFlags, as_json: AsJson = False) -> None:
    """Remove one friendship, or a file of them."""
    from tieflow.friends import remove

    with store.open() as client:
        (print_json if as_json else print_fields)(
            {"removed": remove(client, _source(given), **vars(reading))}
        )


@friends.command("list")
@with_flag_groups
def show(
    store: StoreFlags,
    user: Annotated[str | None, Argument(help="Leave out for the whole list.")] = None,
    as_json: AsJson = False,
) -> None:
    """The stored friendships, or those of one user. `friends add` reads the JSON back."""
    from tieflow.friends import stored

    with store.open() as client:
        pairs = stored(client, user).to_pylist()
    return print_json(pairs) if as_json else print_rows(pairs, "no friendships")


def _source(given: list[str]) -> "Source":
    from tieflow.pairs import require_two
    from tieflow_stream.ids import clean_id

    if len(given) > 2 or (len(given) == 2 and all(map(os.path.isfile, given))):
        raise BadInput("give two users, or one file; for several files, put a pattern in quotes")
    return given[0] if len(given) == 1 else [tuple(require_two(*map(clean_id, given)))]
