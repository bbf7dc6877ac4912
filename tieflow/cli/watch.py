"""`tieflow watch`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tieflow.cli.kafka import KafkaFlags
from tieflow.cli.output import as_text, note
from tieflow_state.errors import BadInput

_USER_FIELDS = ("a", "b", "leader", "follower", "user")
_LINES = {
    "cooccurrence": "{b_time}  {change:9}  {a} met {b} at {place}",
    "doublet": "{follower_time}  {change:9}  {follower} followed {leader} to {place}",
    "crowd": "{time}  crowd      {user} was in a crowd at {place}",
}
_DEAD_LETTER = "{topic} partition {partition} offset {offset}: {cause}"


def watch(
    sources: Annotated[list[str], Argument(help="Topics or files of events, or a topic of dead letters.")],
    brokers: KafkaFlags,
    user: Annotated[str | None, Option(help="Only events with this user.", metavar="ID")] = None,
    place: Annotated[str | None, Option(help="Only events at this place.", metavar="ID")] = None,
    from_start: Annotated[bool, Option("--from-start", help="Begin with what is there already.")] = False,
    once: Annotated[bool, Option("--once", help="Show what is there already, and stop.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines instead of sentences.")] = False,
) -> None:
    """Show co-occurrences and doublets as workers or a replay emit them."""
    from tieflow_stream.ids import clean_id

    user, place = (None if given is None else clean_id(given) for given in (user, place))
    warned = False
    for values in _batches(sources, brokers, from_start or once, follow=not once):
        for value in values:
            try:
                event = json.loads(value)
                line = _sentence(event)
            except (ValueError, LookupError, TypeError, RecursionError):
                if not warned:
                    note("skipping messages that are not tieflow's events")
                warned = True
                continue
            if user in (None, *map(event.get, _USER_FIELDS)) and place in (None, event.get("place")):
                print(json.dumps(event, separators=(",", ":")) if as_json else as_text(line))
        sys.stdout.flush()


def _batches(
    sources: list[str], brokers: KafkaFlags, from_start: bool, follow: bool
) -> Iterator[list[bytes]]:
    from tieflow_stream.live.tail import tail, tail_files

    missing = [source for source in sources if not Path(source).is_file()]
    if not missing:
        return tail_files([Path(source) for source in sources], from_start, follow)
    if not brokers.named:
        raise BadInput(f"there is no file {missing[0]!r}; if it is a topic, add --kafka HOST:PORT")
    return tail(brokers.connection(), sources, from_start, follow)


def _sentence(event: dict[str, Any]) -> str:
    return (_DEAD_LETTER if "cause" in event else _LINES[event["type"]]).format_map(event)
