"""Removing users' ids and lists of places, once their check-ins have gone."""

from functools import partial
from itertools import pairwise

import numpy as np

from tieflow_state.arrays import Array, Ragged, distinct
from tieflow_state.backends.interface import Commit, Write, version_of
from tieflow_state.digests import new_token
from tieflow_state.history import History
from tieflow_state.pages import Records, Table, compact, encode
from tieflow_state.shard import INDEX, NAMES, Fetched, Shard
from tieflow_stream.erasure.eraser import Eraser

MOST_PAGES_PER_COMMIT = 256


def remove_users(eraser: Eraser, users: Array) -> None:
    """For ascending digests that the policy refuses, so that no writer can be enrolling them."""
    for start, stop in _stretches(eraser, users):
        eraser.attempt(partial(_remove, eraser, users[start:stop], None))


def prune_users(eraser: Eraser, history: History, epoch: int) -> bool:
    """Cut the index down to a history that was read since `epoch` began, and remove users with nothing left.

    A user whom a writer has enrolled in that epoch is left alone. False if another epoch has begun.
    """
    order = history.user_digests.argsort()
    users, places = history.user_digests[order], _places_by_user(eraser, history, order.argsort())
    try:
        for start, stop in _stretches(eraser, users):
            pending = np.arange(start, stop)
            while len(pending):
                cut = partial(_cut_down, eraser, users[pending], places.take(pending), epoch)
                pending = pending[eraser.attempt(cut)]
        idle = users[places.lengths == 0]
        for start, stop in _stretches(eraser, idle):
            eraser.attempt(partial(_remove, eraser, idle[start:stop], epoch))
    except _NewEpoch:
        return False
    return True


class _NewEpoch(Exception):
    """Another erasure has begun, so the index no longer tells who was enrolled since the history."""


def _stretches(eraser: Eraser, users: Array) -> list[tuple[int, int]]:
    return list(pairwise(eraser.shard().cuts(INDEX, users, MOST_PAGES_PER_COMMIT))) if len(users) else []


def _places_by_user(eraser: Eraser, history: History, ranks: Array) -> Ragged:
    """The index of the eraser's shard, with each user at their rank."""
    own = (history.place_digests % history.parameters.shards == eraser.number)[history.places]
    codes = distinct(ranks[history.users[own]] << 32 | history.places[own])
    return Ragged.of_owners(codes >> 32, history.place_digests[codes & 0xFFFFFFFF].reshape(-1, 1), len(ranks))


def _not_enrolled(shard: Shard, index: Records, epoch: int) -> Array:
    if shard.guard.epoch != epoch:
        raise _NewEpoch
    return np.asarray(index.counters[:, 0] != epoch)


def _cut_down(eraser: Eraser, users: Array, places: Ragged, epoch: int, shard: Shard) -> Array:
    """Returns which users' pages a writer changed meanwhile."""
    fetched = shard.fetch(INDEX, users)
    changed = _not_enrolled(shard, fetched.records, epoch) & (fetched.records.rows.lengths != places.lengths)
    if not changed.any():
        return np.asarray(changed)
    values = _replaced(shard, INDEX, fetched, changed, places.where(changed.repeat(places.lengths)))
    stale = eraser.commit(shard, Commit({}, fetched.keys, values, bytes(len(values)), fetched.versions))
    return np.isin(np.arange(len(values)), stale).repeat(np.diff(fetched.page_offsets))


def _remove(eraser: Eraser, users: Array, epoch: int | None, shard: Shard) -> None:
    index, names = shard.fetch(INDEX, users), shard.fetch(NAMES, users)
    gone = (index.records.versions != 0) | (names.records.versions != 0)
    if epoch is not None:
        gone &= _not_enrolled(shard, index.records, epoch)
    if not gone.any():
        return
    nothing = Ragged.blank(len(users), 1)
    named = (gone & (names.records.versions != 0)).astype(np.int64)
    commit = Commit(
        requires=dict(zip(index.keys + names.keys, map(version_of, index.pages + names.pages), strict=True)),
        pages=names.keys,
        values=_replaced(shard, NAMES, names, gone, nothing),
        appends=bytes(len(names.keys)),
        writes=list(map(Write, index.keys, _replaced(shard, INDEX, index, gone, nothing))),
        counters={shard.key("users"): (-np.add.reduceat(named, names.page_offsets[:-1])).tolist()},
    )
    # A writer that has seen an id stored counts on it, so a new guard makes it look again.
    eraser.commit(shard, commit, shard.guard)


def _replaced(shard: Shard, table: Table, fetched: Fetched, chosen: Array, rows: Ragged) -> list[bytes]:
    """The pages, with nothing of the chosen records but `rows`, which are empty for the others."""
    stored, version, count = fetched.records, new_token(), len(chosen)
    entries = Records(
        stored.digests, stored.counters, Ragged.blank(count), rows, np.full(count, version), stored.entries
    )
    logs = list(map(bytes.__add__, fetched.pages, encode(entries, chosen, fetched.page_offsets)))
    compacted = iter(compact(table, logs, shard.guard.page_count(table), version).values())
    return [log and next(compacted) for log in logs]
