"""`tieflow regions`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from tieflow.cli.areas import OutputFlags, RegionFlags, SnapshotFlags
from tieflow.cli.flags import AsJson, StoreFlags, flag
from tieflow.cli.output import as_text, fields_of, print_fields, print_json, print_rows, progress
from tieflow.cli.reading import ReadFlags

if TYPE_CHECKING:
    from tieflow.studies.regions import Migration, Regions

_FLOATING = "Floating population"


def regions(
    store: StoreFlags,
    division: RegionFlags,
    listed: SnapshotFlags,
    reading: ReadFlags,
    files: OutputFlags,
    interactions: Annotated[
        str | None, Option(help="Messages as sender,receiver,time[,weight].", metavar="FILE")
    ] = None,
    inferred: Annotated[
        bool, Option("--inferred", help="Use inferred influence, not the stored friend list.")
    ] = False,
    since: Annotated[str | None, flag("Period", "Use only what happened from this time on.", "TIME")] = None,
    until: Annotated[str | None, flag("Period", "Use only what happened before this time.", "TIME")] = None,
    split: Annotated[
        list[str] | None, flag("Period", "Test the stability of what came after. May be repeated.", "TIME")
    ] = None,
    at_home: Annotated[
        tuple[str, str] | None, flag(_FLOATING, "A time when everyone is at home.", "START END")
    ] = None,
    lambda_: Annotated[
        float | None, Option("--lambda", help="The share of messages sent home.", rich_help_panel=_FLOATING)
    ] = None,
    chi: Annotated[
        float | None, flag(_FLOATING, "The share sent within the sender's present region.")
    ] = None,
    min_checkins: Annotated[int, Option(help="The fewest check-ins that put a user in a region.")] = 1,
    k: Annotated[int, Option("-k", help="How many regions, flows and moves to show.")] = 10,
    seed: Annotated[int, Option(help="For shuffling and sampling.")] = 0,
    as_json: AsJson = False,
) -> None:
    """How far interactions keep within regions, where new users will be, and who lives away from home."""
    from tieflow.studies.regions import regions

    files.check("regions", [store.store, division.regions, interactions, *(listed.friends or ())])
    with store.open() as client, progress("comparing regions"):
        found = regions(
            client,
            interactions=interactions,
            reading=None if interactions is None else reading.options(),
            friends=listed.snapshots(),
            inferred=inferred,
            splits=split or (),
            at_home=at_home,
            lambda_=lambda_,
            chi=chi,
            min_checkins=min_checkins,
            k=k,
            seed=seed,
            since=since,
            until=until,
            timezone=reading.timezone,
            **division.options(),
        )
    files.write(found)
    if as_json:
        return print_json(found)
    _print_summary(found, k)
    return None if found.migration is None else _print_migration(found.migration)


def _print_summary(found: "Regions", k: int) -> None:
    fields = {
        "interactions": found.interactions,
        "users": found.users,
        "regions with users": sum(region.users > 0 for region in found.regions),
        "check-ins in no region": found.checkins_outside,
        "weight": f"{as_text(found.weight)}, and {as_text(found.weight_left_out)} left out",
        "share inside regions": found.inside_share,
        "modularity": found.modularity,
        "modularity if shuffled": f"{found.shuffled.mean:.4f} ± {found.shuffled.deviation:.4f}",
        "social entropy": found.social_entropy,
    }
    if forecast := found.forecast:
        fields["forecast's intersection"] = (
            f"{forecast.dirichlet:.4f} (proportional {forecast.proportional:.4f})"
        )
    print_fields(fields)
    for rows in (found.regions[:k], found.flows, found.stability):
        if rows:
            print()
            print_rows(rows)


def _print_migration(migration: "Migration") -> None:
    print()
    print_fields(
        {
            "lambda": migration.lambda_,
            "chi": migration.chi,
            "users away from home": round(migration.away),
            "seen away by check-ins": migration.seen_away,
        }
    )
    print()
    print_rows(migration.moves)
    print()
    print_rows(
        [{"model": name.replace("_", " ")} | fields_of(score) for name, score in migration.scores.items()],
        "nobody was seen away, so there is nothing to score the model against",
    )
