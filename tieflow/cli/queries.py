"""`tieflow pair`, `top` and `place`."""

from typing import Annotated, Literal

from typer import Argument, Option

from tieflow.cli.flags import AsJson, QueryFlags, StoreFlags
from tieflow.cli.output import as_text, fields_of, print_fields, print_json, print_rows

_MOST_PRESENT_SHOWN = 50
_DIRECTED = "influence", "influence_probability", "followship", "breadth"


def pair(
    a: Annotated[str, Argument(help="A user.")],
    b: Annotated[str, Argument(help="Another user.")],
    store: StoreFlags,
    query: QueryFlags,
    strength: Annotated[
        bool, Option("--strength", help="Survey the store if strength is not ready.")
    ] = False,
    geoso: Annotated[bool, Option("--geoso", help="Add GEOSO's distance and similarity.")] = False,
    explain: Annotated[
        bool, Option("--explain", help="Show strength's reasons and each place's part.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """How well two users know each other, and who follows whom."""
    with store.open() as client:
        scores = client.pair(
            a, b, strength=strength or "if_ready", geoso=geoso, explain=explain, **query.options()
        )
    if as_json:
        return print_json(scores)
    fields = fields_of(scores)
    tie = ["cooccurrences", "places", "diversity", "weighted_frequency", "ebm", "strength"]
    fields["strength"] = scores.strength_note or scores.strength
    tie += ["geoso_distance", "geoso_similarity"] * geoso + ["model"]
    print_fields({name: fields[name] for name in tie})
    print()
    directions = {"ab": (scores.a, scores.b), "ba": (scores.b, scores.a)}
    print_rows(
        [
            {"leader": leader, "follower": follower}
            | {name: fields[f"{name}_{direction}"] for name in _DIRECTED}
            for direction, (leader, follower) in directions.items()
        ]
    )
    if scores.strength_reasons:
        print()
        print_rows(scores.strength_reasons)
    if scores.contributions is not None:
        print()
        rows = [fields_of(part) for part in scores.contributions]
        shown = [name for name in (rows[0] if rows else ()) if any(row[name] is not None for row in rows)]
        print_rows([{name: row[name] for name in shown} for row in rows], "no place contributed")
    return None


def top(
    store: StoreFlags,
    query: QueryFlags,
    user: Annotated[str | None, Argument(help="Leave out to rank the whole store.")] = None,
    by: Annotated[
        Literal["ebm", "strength", "geoso_distance", "leaders", "followers"], Option(help="What to rank by.")
    ] = "ebm",
    k: Annotated[int, Option("-k", help="How many to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """A user's closest ties, leaders or followers; or the closest pairs or greatest leaders of all."""
    with store.open() as client:
        ranked = client.top(user, by, k, **query.options())
    if as_json:
        return print_json(ranked)
    title = "influence" if by in ("leaders", "followers") else by
    rows = [{"#": rank} | fields_of(row) for rank, row in enumerate(ranked, 1)]
    return print_rows(
        [{title if name == "score" else name: row[name] for name in row} for row in rows], "nobody"
    )


def place(
    place: Annotated[str, Argument(help="A place's id.", metavar="ID")],
    store: StoreFlags,
    at: Annotated[
        str | None, Option(help="Who was there then, not at the latest check-in.", metavar="TIME")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """A place's counts and entropy, and who is there now."""
    with store.open() as client:
        report = client.place(place, at)
    if as_json:
        return print_json(report)
    fields = {name: value for name, value in fields_of(report).items() if value is not None}
    fields |= {name: f"{fields[name]:.6f}" for name in ("lat", "lon") if name in fields}
    if (more := len(report.present) - _MOST_PRESENT_SHOWN) > 0:
        fields["present"] = f"{as_text(report.present[:_MOST_PRESENT_SHOWN])} and {more:,} more"
    return print_fields(fields)
