"""`tieflow recommend`."""

from typing import Annotated, Literal

from typer import Argument, Option

from tieflow.cli.flags import AsJson, PeriodFlags, StoreFlags
from tieflow.cli.friends import OptionalFriendFlags
from tieflow.cli.output import fields_of, note, print_json, print_rows


def recommend(
    user: Annotated[str, Argument(help="Whom to recommend to.")],
    store: StoreFlags,
    period: PeriodFlags,
    friends: OptionalFriendFlags,
    kind: Annotated[Literal["friends", "places"], Option(help="What to recommend.")] = "friends",
    k: Annotated[int, Option("-k", help="How many to show.")] = 10,
    method: Annotated[
        Literal["default", "weighted", "unweighted", "user-user", "user-place", "adamic-adar"],
        Option(help="The default walk, one on a graph of the paper, or Adamic/Adar."),
    ] = "default",
    as_json: AsJson = False,
) -> None:
    """People a user may know, or places they may like, each with the reason."""
    from tieflow.studies.recommend import recommend

    with store.open() as client:
        found = recommend(client, user, kind, k, method=method, friends=friends.given(), **period.options())
    if as_json:
        return print_json(found)
    if found.friends == "inferred":
        note("there is no friend list, so close ties inferred from check-ins count as friends")
    if found.users_without_checkins:
        note(f"users in the friend list who have no check-ins: {found.users_without_checkins:,}")
    named = any(each.name for each in found.suggestions)
    titles = {"id": "user" if kind == "friends" else "place"}
    rows = [{"#": rank} | fields_of(each) for rank, each in enumerate(found.suggestions, 1)]
    return print_rows(
        [{titles.get(name, name): row[name] for name in row if named or name != "name"} for row in rows],
        "nothing is left to recommend",
    )
