"""`tieflow forget`, `expire` and `check`."""

from typing import Annotated

from typer import Argument, Exit, Option

from tieflow.cli.flags import AsJson, StoreFlags, Yes
from tieflow.cli.output import confirm, note, print_fields, print_json, print_rows, progress

_MOST_ROWS = 50


def forget(
    users: Annotated[list[str], Argument(help="The ids of the users.")],
    store: StoreFlags,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase users, and refuse their check-ins from now on."""
    from tieflow.erasing import forget

    with store.open() as client:
        client.store.view()
        whom = repr(users[0]) if len(users) == 1 else f"{len(users)} users"
        confirm(f"Erase {whom} from {client.store.name} for good?", yes)
        with progress("erasing"):
            erased = forget(client, *users)
    (print_json if as_json else print_fields)(erased)


def expire(
    before: Annotated[str, Option(help="Check-ins before this time go.", metavar="TIME")],
    store: StoreFlags,
    timezone: Annotated[str, Option(help="The zone of a time that names none.", metavar="ZONE")] = "UTC",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase old check-ins, and refuse any as old from now on."""
    from tieflow.erasing import expire

    with store.open() as client:
        client.store.view()
        confirm(f"Erase the check-ins before {before} from {client.store.name} for good?", yes)
        with progress("erasing"):
            erased = expire(client, before, timezone=timezone)
    (print_json if as_json else print_fields)(erased)


def check(store: StoreFlags, as_json: AsJson = False) -> None:
    """Recompute every aggregate from the stored check-ins. Exits 1 if any differs."""
    from tieflow.checking import check

    with store.open() as client, progress("checking"):
        checked = check(client)
    if as_json:
        print_json(checked)
    else:
        if not checked.totals_compared:
            note("the store was written to meanwhile, so its totals were not compared")
        print_rows(
            checked.differences[:_MOST_ROWS],
            f"no differences in {checked.checkins:,} check-ins at {checked.places:,} places",
        )
        if len(checked.differences) > _MOST_ROWS:
            note(f"and {len(checked.differences) - _MOST_ROWS:,} more; --json lists them all")
    if checked.differences:
        raise Exit(1)
