"""`tieflow demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tieflow.cli.flags import AsJson
from tieflow.cli.output import note, print_json, print_rows

if TYPE_CHECKING:
    from tieflow.city import City
    from tieflow.client import Client


def demo(
    # Not $TIEFLOW_STORE: generated people must not end up among real ones by accident.
    store: Annotated[
        str, Option(help="Keep the city in this file or Redis URL.", metavar="URL|FILE")
    ] = ":memory:",
    namespace: Annotated[str, Option(help="The namespace to keep it in.", metavar="NAME")] = "default",
    seed: Annotated[int, Option(help="Another city.", min=0)] = 0,
    files: Annotated[
        Path | None, Option(help="Also save its check-ins, friends and venues here.", metavar="FOLDER")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Generate a small city with planted friends and leaders, replay it, and show what was recovered."""
    from tieflow.city import generate_city
    from tieflow.client import open

    city = generate_city(seed=seed)
    if files:
        note("wrote " + ", ".join(map(str, city.save(files))))
    with open(store, namespace) as client:
        note(f"replaying {len(city.checkins):,} generated check-ins")
        client.ingest(city.checkins)
        found = _recovered(client, city)
    if as_json:
        return print_json(found)
    print("The strongest ties")
    print_rows(found["ties"])
    print("\nThe most influential people")
    print_rows(found["leaders"])
    print()
    print_rows(found["recovered"])
    return None


def _recovered(client: "Client", city: "City") -> dict[str, list[dict[str, Any]]]:
    ties: list[Any] = client.top(k=len(city.friends))
    leaders: list[Any] = client.top(by="leaders", k=len(city.followers))
    followers = [
        ranked.user in fans
        for leader, fans in city.followers.items()
        for ranked in client.top(leader, "followers", len(fans))
    ]
    hits = {
        "friendships": (len(city.friends), sum((tie.a, tie.b) in city.friends for tie in ties)),
        "leaders": (len(city.followers), sum(leader.user in city.followers for leader in leaders)),
        "followers": (sum(map(len, city.followers.values())), sum(followers)),
    }
    return {
        "ties": [
            {"a": tie.a, "b": tie.b, "ebm": tie.score, "planted": (tie.a, tie.b) in city.friends}
            for tie in ties[:5]
        ],
        "leaders": [
            {"user": each.user, "influence": each.score, "planted": each.user in city.followers}
            for each in leaders
        ],
        "recovered": [
            {"what": what, "planted": planted, "ranked_on_top": top} for what, (planted, top) in hits.items()
        ],
    }
