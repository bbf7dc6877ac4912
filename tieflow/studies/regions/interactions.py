"""Who interacts with whom: a file of messages, a friend list, or inferred influence."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from tieflow.friends import listed
from tieflow.query import Query, moment
from tieflow_state.arrays import Array
from tieflow_state.columns import to_numpy
from tieflow_state.errors import BadInput
from tieflow_state.friend_list import Pairs
from tieflow_state.history import History
from tieflow_state.network import Network
from tieflow_state.parameters import ALL_TIME, Period, Scoring

if TYPE_CHECKING:
    from tieflow.client import Client
    from tieflow_stream.reading import ReadOptions, Source

Origin = Literal["messages", "friends", "stored friends", "influence"]

_END = "end"
_LATE_SHARE = 0.1


class Edges(NamedTuple):
    """Users are the history's numbers, or -1."""

    senders: Array
    receivers: Array
    weights: Array


@dataclass(frozen=True)
class Messages:
    edges: Edges
    times_ms: Array

    def where(self, kept: Array) -> Edges:
        return Edges(*(column[kept] for column in self.edges))

    def before(self, until_ms: int) -> Iterator[Edges]:
        yield self.where(self.times_ms < until_ms)


@dataclass(frozen=True)
class Interactions:
    origin: Origin
    stages: dict[str, Iterable[Edges]]
    """The whole graph as it stood at each split or snapshot, the oldest first."""
    messages: Messages | None = None


def choose_interactions(
    client: "Client",
    history: History,
    query: Query,
    zone: str | None,
    source: "Source | None",
    reading: "ReadOptions | None",
    friends: "Source | Mapping[str, Source] | None",
    inferred: bool,
    splits_ms: list[int],
) -> Interactions:
    if source is not None:
        messages = _read_messages(source, reading, zone, history, query.period)
        times = messages.times_ms
        late = [int(np.quantile(times, 1 - _LATE_SHARE, method="higher"))] if len(times) else []
        cuts = _cuts(splits_ms, times) if splits_ms else {_label(cut): cut for cut in late}
        stages = {name: messages.before(cut) for name, cut in cuts.items()}
        return Interactions("messages", {**stages, _END: [messages.edges]}, messages)
    snapshots = friends if isinstance(friends, Mapping) else {_END: friends}
    lists = {} if inferred else {str(name): listed(client, one) for name, one in snapshots.items()}
    if any(origin != "inferred" for _, origin in lists.values()):
        if splits_ms:
            raise BadInput("a friend list has no times to split at; give --friends once for each snapshot")
        graphs = {name: [_both_ways(pairs, history)] for name, (pairs, _) in lists.items()}
        return Interactions("stored friends" if friends is None else "friends", dict(graphs))
    cuts = _cuts(splits_ms, history.times_ms) | {_END: ALL_TIME.until_ms}
    return Interactions(
        "influence", {name: _influence(history, query.scoring, cut) for name, cut in cuts.items()}
    )


def ahead(chunks: Iterable[Edges], background: Executor) -> Iterator[Edges]:
    """The same chunks, each made while the caller is busy. The first is begun at once."""
    remaining = iter(chunks)

    def waited_for(coming: Future[Edges | None]) -> Iterator[Edges]:
        while (chunk := coming.result()) is not None:
            coming = background.submit(next, remaining, None)
            yield chunk

    return waited_for(background.submit(next, remaining, None))


def _read_messages(
    source: "Source", reading: "ReadOptions | None", zone: str | None, history: History, period: Period
) -> Messages:
    from tieflow_stream.reading import TIME, ReadOptions, Role, read_table

    roles = [
        Role("sender", "id", ("senderid", "from", "source", "src"), ("a", "leader", "caller", "user")),
        Role(
            "receiver", "id", ("receiverid", "recipient", "to", "target", "dst"), ("b", "follower", "callee")
        ),
        TIME,
        Role("weight", "number", ("count", "messages", "views"), required=False),
    ]
    reading = reading or ReadOptions()
    table = read_table(source, roles, replace(reading, timezone=reading.timezone or zone))
    senders, receivers = (history.user_numbers(table[end]) for end in ("sender", "receiver"))
    weighed = "weight" in table.column_names
    weights = to_numpy(table["weight"], np.float64, null=np.nan) if weighed else np.ones(len(table))
    for row in (~(weights >= 0)).nonzero()[0][:1].tolist():
        sender, receiver = (table[end][row].as_py() for end in ("sender", "receiver"))
        raise BadInput(f"the interaction from {sender!r} to {receiver!r} needs a weight of 0 or more")
    everything = Messages(Edges(senders, receivers, weights), to_numpy(table["time"], np.int64))
    kept = (everything.times_ms >= period.since_ms) & (everything.times_ms < period.until_ms)
    return Messages(everything.where(kept), everything.times_ms[kept])


def _both_ways(pairs: Pairs, history: History) -> Edges:
    numbers = history.user_numbers(pairs.ids)
    a, b = numbers[pairs.a], numbers[pairs.b]
    return Edges(np.append(a, b), np.append(b, a), np.ones(2 * len(a)))


def _influence(history: History, scoring: Scoring, until_ms: int) -> Iterator[Edges]:
    so_far = history if until_ms == ALL_TIME.until_ms else history.during(Period(until_ms=until_ms))
    for pairs in Network(so_far).influences(scoring):
        yield Edges(pairs["user"], pairs["other"], pairs["influence"])


def _cuts(splits_ms: list[int], times_ms: Array) -> dict[str, int]:
    for split in splits_ms:
        if not len(times_ms) or not times_ms.min() < split <= times_ms.max():
            raise BadInput(f"the split at {_label(split)} must have interactions before and after it")
    return {_label(split): split for split in splits_ms}


def _label(time_ms: int) -> str:
    return moment(time_ms).isoformat().replace("+00:00", "Z")
