"""`tieflow publish`."""

import signal
import sys
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from tieflow.cli.flags import AsJson, QueryFlags, StoreFlags
from tieflow.cli.output import as_text, print_fields, print_json
from tieflow_state.durations import duration_ms
from tieflow_state.errors import BadInput


def publish(
    store: StoreFlags,
    query: QueryFlags,
    by: Annotated[
        list[str] | None, Option(help="ebm, strength, leaders or followers. Repeatable.", metavar="ebm")
    ] = None,
    k: Annotated[int, Option("-k", help="The length of each list; 0 removes the lists.")] = 10,
    every: Annotated[str | None, Option(help="Keep running, with a round this often.", metavar="30s")] = None,
    as_json: AsJson = False,
) -> None:
    """Keep each user's top k under plain Redis keys, for programs in any language."""
    from tieflow.publishing import rounds

    rankings: Any = by or ["ebm"]
    options: Any = query.options()
    with store.open() as client:
        if every is None:
            (print_json if as_json else print_fields)(rounds.publish(client, rankings, k, **options))
            return
        if duration_ms(every) < 1:
            raise BadInput("every must be at least 1ms")
        # Each list changes in one step, so a round can stop anywhere.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            for done in rounds.keep_publishing(client, duration_ms(every) / 1000, rankings, k, options):
                if as_json:
                    print_json(done)
                else:
                    print(f"{as_text(done.computed_at)}  {done.lists:,} lists, {done.pairs:,} pairs")
                sys.stdout.flush()
