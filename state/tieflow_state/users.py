"""Looking users up: whether the store knows them, their places, and the ids behind digests."""

import numpy as np

from tieflow_state.arrays import Array, Ragged, distinct, runs, sort_items
from tieflow_state.compiler import kernel
from tieflow_state.digests import require_same_ids
from tieflow_state.errors import UnknownUser
from tieflow_state.pages import decode
from tieflow_state.shard import INDEX, NAMES, Shard
from tieflow_state.store import Store, View


def look_up(view: View, ids: list[str]) -> tuple[Array, list[list[Array]]]:
    """The digests of some different users and, per shard, each one's ascending places."""
    digests = view.digest(ids)
    ascending = ascending_set(digests)
    unknown, places, ranks = set(ids), [], ascending.searchsorted(digests).tolist()
    for shard in view.shards:
        known, visited = read_users(shard, ascending)
        unknown.difference_update(known)
        places.append([visited[rank].reshape(-1) for rank in ranks])
    if unknown:
        raise UnknownUser(min(unknown, key=ids.index))
    return digests, places


def read_users(shard: Shard, digests: Array) -> tuple[list[str], Ragged]:
    """Of ascending digests, each one's id (empty if the shard has none) and ascending places."""
    fetched = shard.fetch(INDEX, digests, also=shard.locate(NAMES, digests)[0])
    return decode(NAMES, fetched.also, digests).text.to_text(), fetched.records.rows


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
def ascending_set(values: Array) -> Array:
    """`distinct` for kernels, and quicker than it on a handful of values."""
    found, bounds, count = values.copy(), np.zeros(2, np.int64), 0
    bounds[1] = len(found)
    sort_items(bounds, found.reshape((len(found), 1)))
    for value in found:
        if count == 0 or found[count - 1] != value:
            found[count] = value
            count += 1
    return found[:count]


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
