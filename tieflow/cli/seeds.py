"""`tieflow seeds`."""

from typing import Annotated

from typer import Option

from tieflow.cli.flags import AsJson, QueryFlags, StoreFlags
from tieflow.cli.output import print_json, print_rows, progress


def seeds(
    store: StoreFlags,
    query: QueryFlags,
    k: Annotated[int, Option("-k", help="How many to choose.")] = 10,
    as_json: AsJson = False,
) -> None:
    """The users whose combined reach is largest."""
    import tieflow

    with store.open() as client, progress("choosing seeds"):
        chosen = tieflow.seeds(client, k, **query.options())
    if as_json:
        return print_json(chosen)
    return print_rows([{"#": rank} | vars(seed) for rank, seed in enumerate(chosen, 1)], "nobody")
