"""A round of publishing: read the store once, and replace every list."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Unpack

import msgspec

from tieflow.publishing.board import RANKINGS, Board, Ranking
from tieflow.publishing.lists import Lists
from tieflow.query import Query, QueryOptions, moment
from tieflow_state.errors import BadInput, EmptyStore, RolledBack, StoreUnavailable
from tieflow_state.history import History
from tieflow_state.policy import Policy
from tieflow_stream.times import time_ms

if TYPE_CHECKING:
    from tieflow.client import Client

MAX_K = 1000


@dataclass(frozen=True)
class Published:
    prefix: str
    lists: int
    pairs: int
    computed_at: datetime


class _Overtaken(Exception):
    """Check-ins were erased since the round read them."""


def publish(
    client: "Client", by: Ranking | Sequence[Ranking] = "ebm", k: int = 10, **options: Unpack[QueryOptions]
) -> Published:
    """Store each user's top k, and the scores of each pair in it, in the store's own Redis."""
    rankings, board = _checked(by, k), Board(client.store)
    while True:
        client.store.view()
        try:
            return _round(client, board, rankings, k, client.query(options))
        except _Overtaken:
            continue


def keep_publishing(
    client: "Client", every_s: float, by: Sequence[Ranking], k: int, options: QueryOptions
) -> Iterator[Published]:
    """A round whenever the store or its model has changed, at most one per `every_s`. Outlasts outages."""
    rankings, board = _checked(by, k), Board(client.store)
    done, done_from = None, None
    while True:
        due = time.monotonic() + every_s
        try:
            sources = [shard.last_commit for shard in client.store.view().shards], client.query(options)
            if not (done and sources == done_from and _is_intact(board, rankings, done)):
                done, done_from = publish(client, rankings, k, **options), sources
                yield done
        except (EmptyStore, RolledBack, StoreUnavailable) as error:
            logging.getLogger("tieflow").warning(f"{error}; trying again")
        time.sleep(max(0, due - time.monotonic()))


def _checked(by: Ranking | Sequence[Ranking], k: int) -> list[Ranking]:
    rankings = [by] if isinstance(by, str) else list(dict.fromkeys(by))
    if unknown := set(rankings).difference(RANKINGS):
        raise BadInput(f"cannot publish {min(unknown)!r}; choose from {', '.join(RANKINGS)}")
    if not 0 <= k <= MAX_K:
        raise BadInput(f"k must be between 0 and {MAX_K}, not {k}")
    return rankings


def _is_intact(board: Board, rankings: Sequence[Ranking], done: Published) -> bool:
    """A rollback can lose a round and no check-in."""
    return sum(board.count_since(by, time_ms(done.computed_at)) for by in rankings) >= done.lists


def _round(client: "Client", board: Board, rankings: Sequence[Ranking], k: int, query: Query) -> Published:
    fence, stamp_ms = board.begin()
    history = Policy.of_store(client.store).applied_to(History.load(client.store, query.period))
    shared: dict[str, Any] = {"fence": fence, "stamp": str(stamp_ms), "model": query.model.name}
    lists = pairs = 0
    for by in rankings:
        found = Lists.of(history, by, k, query)
        owners, common = found.owners(), shared | {"fields": list(found.fields)}
        _send(board, by, (common | portion for portion in found.portions(owners)))
        while gone := board.passed_over(by, stamp_ms):
            _send(board, by, [common | {"users": gone, "lengths": [0] * len(gone)}])
        lists, pairs = lists + len(owners), pairs + len(found.others)
    return Published(board.prefix, lists, pairs, moment(stamp_ms))


def _send(board: Board, by: Ranking, portions: Iterable[dict[str, Any]]) -> None:
    """Each portion is made while Redis works on the one before."""
    with ThreadPoolExecutor(1) as background:
        sent = background.submit(bool, True)
        for packed in map(msgspec.msgpack.encode, portions):
            if not sent.result():
                raise _Overtaken
            sent = background.submit(board.replace, by, packed)
        if not sent.result():
            raise _Overtaken
