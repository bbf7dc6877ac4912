"""The strength of many pairs among a few users, from the places that those users share."""

from typing import TYPE_CHECKING

import numpy as np

from tieflow.pairs import Pair
from tieflow.query import QueryOptions
from tieflow.strength.haunts import Haunts
from tieflow.strength.live import excerpt_features
from tieflow.strength.prediction import predict
from tieflow_state.archive import Archive, portions
from tieflow_state.arrays import Array, Ragged, distinct
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.places import Places, recount
from tieflow_state.shard import INDEX, PLACES
from tieflow_state.store import View
from tieflow_state.timeline import TIME, USER, number_users

if TYPE_CHECKING:
    from tieflow.client import Client

MOST_PAIRS_ASKED_PLAINLY = 1000
"""`pairs` never reads a busy place in full, which is the quicker way while pairs are few."""


def strengths(client: "Client", options: QueryOptions, ids: list[str], first: Array, second: Array) -> Array:
    """As `pair` gives it, for positions in `ids`."""
    if len(first) <= MOST_PAIRS_ASKED_PLAINLY:
        named = [(ids[a], ids[b]) for a, b in zip(first.tolist(), second.tolist(), strict=True)]
        pairs = client.pairs(named, strength=True, **options)
        return np.array([pair.strength if isinstance(pair, Pair) else np.nan for pair in pairs], np.float64)
    table, query = client.asker.table, client.query(options)
    users = distinct(np.append(first, second))

    def features(view: View) -> Array:
        digests = view.digest([ids[user] for user in users.tolist()])
        ascending = np.sort(digests)
        places, rows = _shared_places(view, ascending, query.period)
        visitors = ascending.searchsorted(rows.values[:, USER]).astype(np.int32)
        haunts, _ = Haunts.of(rows.offsets, rows.values[:, TIME].copy(), visitors, len(users), places.heads)
        excerpt = table.read(view, ascending, query.period)
        numbers = ascending.searchsorted(digests).astype(np.int32)
        a, b = (numbers[users.searchsorted(end)] for end in (first, second))
        return excerpt_features(haunts, places.digests, excerpt, view.manifest.parameters.window_ms, a, b)

    return predict(query.strength_weights, client.store.read(features))


def _shared_places(view: View, users: Array, period: Period) -> tuple[Places, Ragged]:
    """The places where two of the users may have been, and the users' check-ins there."""
    places, rows = [], [Ragged.blank(0, 2)]
    for shard in view.shards:
        visited = np.sort(shard.fetch(INDEX, users).records.rows.values.reshape(-1))
        shared = Places.of(shard.fetch(PLACES, distinct(visited[1:][visited[1:] == visited[:-1]])).records)
        places.append(shared.take(np.arange(0)))
        for some in portions(shared):
            found = Archive(shard, some).all_rows(period)
            numbers, digests = number_users(found.values)
            if period != ALL_TIME:
                recount(found.offsets, numbers, len(digests), some.heads)
            places.append(some)
            rows.append(found.where(np.isin(digests, users)[numbers]))
    return Places.chain(places), Ragged.chain(rows)
