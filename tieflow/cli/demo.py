"""`tieflow demo`."""

from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tieflow.cli.flags import AsJson
from tieflow.cli.output import note, print_json, print_rows
from tieflow.cli.serve import DEFAULT_PORT, Port
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    from tieflow.city import City
    from tieflow.client import Client

_LIVE_SPEED = 7200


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
    serve: Annotated[bool, Option("--serve", help="Play the city live, in the explorer.")] = False,
    port: Port = DEFAULT_PORT,
    as_json: AsJson = False,
) -> None:
    """Generate a small city with planted friends and leaders, replay it, and show what was recovered."""
    from tieflow import strength
    from tieflow.city import generate_city
    from tieflow.client import open

    if serve:
        from tieflow.server.running import impatient

        store = impatient(store)
    city = generate_city(seed=seed)
    if files:
        note("wrote " + ", ".join(map(str, city.save(files))))
    with open(store, namespace) as client:
        _refuse_real_people(client, city)
        if serve:
            return _play(client, city, port)
        note(f"replaying {len(city.checkins):,} generated check-ins")
        client.ingest(city.checkins)
        if store != ":memory:":
            strength.refresh(client)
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


def _refuse_real_people(client: "Client", city: "City") -> None:
    from tieflow_state.users import all_users

    if manifest := client.store.manifest():
        stored = all_users(client.store, manifest.parameters.shards)[1].to_text()
        if not set(stored) <= set(city.checkins["user"].to_pylist()):
            raise BadInput(f"{client.store.name} holds other people's check-ins; choose another --namespace")


def _play(client: "Client", city: "City", port: int) -> None:
    """Store the city's past at once, and serve it while the rest comes in."""
    from tieflow.server.running import Server, listen
    from tieflow_stream.pacing import paced

    (past, future), stopping = city.halves(), Event()

    def play() -> None:
        with client.writer() as writer:
            for batch in paced([future], _LIVE_SPEED):
                if stopping.is_set():
                    return
                writer.write(batch)
        note("the city's last day is over; the explorer stays open")

    with listen("127.0.0.1", port) as listener:
        client.ingest(past)
        server, player = Server(client), Thread(target=play)
        note("two hours pass in the city each second; Ctrl-C stops it")
        player.start()
        try:
            server.serve_on(listener)
        finally:
            stopping.set()
            player.join()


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
