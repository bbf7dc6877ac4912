"""`tieflow homes`."""

from collections import defaultdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tieflow.cli.areas import OutputFlags, RegionFlags, SnapshotFlags
from tieflow.cli.flags import AsJson, PeriodFlags, StoreFlags
from tieflow.cli.output import as_text, fields_of, print_fields, print_json, print_rows, progress

if TYPE_CHECKING:
    from tieflow.studies.homes import Homes, SnapshotScore


def homes(
    store: StoreFlags,
    period: PeriodFlags,
    division: RegionFlags,
    listed: SnapshotFlags,
    files: OutputFlags,
    users: Annotated[list[str] | None, Argument(help="Show only these users' homes.")] = None,
    inferred: Annotated[bool, Option("--inferred", help="Use inferred ties, not the stored list.")] = False,
    every: Annotated[str | None, Option(help="Compare periods of this length.", metavar="90d")] = None,
    min_checkins: Annotated[int, Option(help="The fewest check-ins in a region that make it a home.")] = 5,
    k: Annotated[int, Option("-k", min=1, help="How many regions to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Where users live, by their check-ins or else by their friends, and how well friends tell it."""
    from tieflow.studies.homes import homes

    files.check("homes", [store.store, division.regions, *(listed.friends or ())])
    with store.open() as client, progress("finding homes"):
        found = homes(
            client,
            friends=listed.snapshots(),
            inferred=inferred,
            every=every,
            min_checkins=min_checkins,
            **division.options(),
            **period.options(),
        )
    asked = [found.home(user) for user in users or ()]
    files.write(found)
    if as_json:
        print_json(asked or found)
    elif asked:
        print_rows(asked)
    else:
        _print_summary(found, k)


def _print_summary(found: "Homes", k: int) -> None:
    print_fields(
        {
            "users": found.users,
            "homes by check-ins": found.by_checkins,
            "homes by friends": found.by_friends,
            "check-ins in no region": found.checkins_outside,
            "friendships": f"{found.friendships:,} ({found.friends})",
        }
    )
    print()
    guesses = {"friends' vote": found.accuracy, "most populous": found.baseline}
    print_rows([{"guess": name} | fields_of(accuracy) for name, accuracy in guesses.items()])
    print()
    print_rows([region for region in found.regions[:k] if region.users], "nobody has a home")
    _print_snapshots(found.snapshots)


def _print_snapshots(scores: list["SnapshotScore"]) -> None:
    """For each group of users, F1 with periods down and snapshots across."""
    tables: dict[str, dict[datetime, dict[str, object]]] = defaultdict(dict)
    for score in scores:
        start = as_text(score.since).removesuffix(" 00:00:00 UTC")
        title = {f"F1, {score.group}": f"homes from {start}", "users": score.accuracy.users}
        tables[score.group].setdefault(score.since, title)[score.snapshot] = score.accuracy.f1
    for rows in tables.values():
        print()
        print_rows(list(rows.values()))
