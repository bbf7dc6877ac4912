"""Looking users up: whether the store knows them, their places, and the ids behind digests."""

import numpy as np

from tieflow_state.arrays import Array, Ragged, distinct, runs
from tieflow_state.compiler import kernel
from tieflow_state.digests import require_same_ids
from tieflow_state.errors import UnknownUser
from tieflow_state.pages import decode
from tieflow_state.shard import INDEX, NAMES
from tieflow_state.store import Store, View


def look_up(view: View, ids: list[str]) -> tuple[Array, list[list[Array]]]:
    """The digests of some different users and, per shard, each one's ascending places."""
    digests = view.digest(ids)
    order = digests.argsort()
    ascending, ranks = digests[order], order.argsort().tolist()
    unknown, places = set(ids), []
    for shard in view.shards:
        fetched = shard.fetch(INDEX, ascending, also=shard.locate(NAMES, ascending)[0])
        unknown.difference_update(decode(NAMES, fetched.also, ascending).text.to_text())
        places.append([fetched.records.rows[rank].reshape(-1) for rank in ranks])
    if unknown:
        raise UnknownUser(min(unknown, key=ids.index))
    return digests, places


def ids_of(view: View, digests: Array) -> list[str]:
    """The id of each digest; empty for a user who has just been forgotten."""
    ascending = distinct(digests)
    found = [""] * len(ascending)
    for shard in view.shards:
        if all(found):
            break
        ids = shard.fetch(NAMES, ascending).records.text.to_text()
        found = [old or new for old, new in zip(found, ids, strict=True)]
    return [found[at] for at in ascending.searchsorted(digests).tolist()]


def all_users(store: Store, shards: int) -> tuple[Array, Ragged]:
    """The ascending digests of all users, and their ids."""
    parts = [part for shard in range(shards) for part in store.scan(NAMES, shard, lambda _, records: records)]
    digests, ids = (
        np.concatenate([part.digests for part in parts]),
        Ragged.chain([part.text for part in parts]),
    )
    if shards == 1:
        return digests, ids
    order = digests.argsort()
    offsets = runs(digests[order])
    once = order[offsets[:-1]]
    require_same_ids(ids.take(once.repeat(np.diff(offsets))), ids.take(order))
    return digests[once], ids.take(once)


@kernel
def in_both(left: Array, right: Array) -> Array:
    """The distinct values that two ascending arrays share."""
    shared = np.empty(min(len(left), len(right)), np.int64)
    count = at = 0
    for value in left:
        while at < len(right) and right[at] < value:
            at += 1
        if at < len(right) and right[at] == value and (count == 0 or shared[count - 1] != value):
            shared[count] = value
            count += 1
    return shared[:count]
