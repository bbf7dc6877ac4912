"""`tieflow export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from tieflow.cli.flags import AsJson, QueryFlags, StoreFlags
from tieflow.cli.output import print_fields, print_json, progress


def export(
    kind: Annotated[
        Literal["ties", "influence", "places", "checkins", "cooccurrences", "doublets"],
        Argument(help="What to write."),
    ],
    out: Annotated[Path, Argument(help="A .parquet, .csv or .csv.gz file; .graphml for ties and influence.")],
    store: StoreFlags,
    query: QueryFlags,
    least: Annotated[
        float | None, Option("--min", help="The lowest EBM, influence or count of check-ins.")
    ] = None,
    top_per_user: Annotated[
        int | None, Option(help="Only each user's strongest ties or followers.", metavar="K")
    ] = None,
    every: Annotated[str | None, Option(help="One result per period of this length.", metavar="7d")] = None,
    strength: Annotated[bool, Option("--strength", help="Add the probability of a tie to ties.")] = False,
    probability: Annotated[
        bool, Option("--probability", help="Add influence_probability to influence.")
    ] = False,
    geoso: Annotated[bool, Option("--geoso", help="Add GEOSO's distance to ties.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a whole network, or the places or check-ins, to a file."""
    with store.open() as client, progress("exporting"):
        added = {"strength": strength, "probability": probability, "geoso": geoso}
        rows = client.export(
            kind, out, min=least, top_per_user=top_per_user, every=every, **added, **query.options()
        )
    (print_json if as_json else print_fields)({"file": str(out), "rows": rows})
