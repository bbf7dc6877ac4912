"""Forgetting users and expiring old check-ins. Both are safe beside writers, and to run again.

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> visits = [("ann", "cafe", "2024-05-01T10:00Z"), ("bob", "cafe", "2024-05-01T10:20Z")]
>>> store.ingest(visits).new, forget(store, "ann").checkins, store.ingest(visits).erased
(2, 1, 1)
"""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tieflow import strength
from tieflow.publishing.board import withdraw
from tieflow_state import friend_list
from tieflow_state.arrays import EARLIEST, distinct
from tieflow_state.columns import to_mask
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.policy import Policy
from tieflow_state.store import Store
from tieflow_state.users import ids_of
from tieflow_stream.company import erase_notes
from tieflow_stream.erasure import Eraser, places_before, places_of, prune_users, remove_users, sweep
from tieflow_stream.events.outbox import erase_events
from tieflow_stream.ids import clean_id
from tieflow_stream.times import Time, time_ms

if TYPE_CHECKING:
    from tieflow.client import Client, Id


@dataclass(frozen=True)
class Erased:
    """What this run removed."""

    checkins: int
    users: int
    friendships: int


def forget(client: "Client", *users: "Id") -> Erased:
    """Erase users, and refuse their check-ins from now on. The store need not know them yet."""
    ids = [clean_id(user) for user in users]
    return erase(client, Policy(forgotten=distinct(client.store.view().digest(ids))), ids)


def expire(client: "Client", before: Time, *, timezone: str | None = None) -> Erased:
    """Erase the check-ins before a time, and refuse any as old from now on."""
    floor_ms = time_ms(before, timezone)
    if floor_ms > time.time_ns() // 1_000_000:
        raise BadInput(f"{before} is in the future, so the store would refuse new check-ins until then")
    # Stored times are rounded down, and one that stands for later moments too has to stay.
    floor_ms -= floor_ms % client.store.view().manifest.parameters.resolution_ms
    return erase(client, Policy(floor_ms), [])


def erase(client: "Client", addition: Policy, ids: list[str]) -> Erased:
    """Add to the policy and carry it out. `ids` are those of the users in `addition`, where known."""
    store, manifest = client.store, client.store.view().manifest
    erasers = [Eraser(store, manifest, number) for number in range(manifest.parameters.shards)]
    policy, expires = Policy.of_store(store) | addition, addition.floor_ms > EARLIEST
    for eraser in erasers:
        eraser.enact(policy)

    # An id is removed last, so one that is still there may be that of an erasure that was cut short.
    known = set(store.read(lambda view: ids_of(view, policy.forgotten))) - {""}
    checkins = 0
    for eraser in erasers:
        places = places_of(eraser, policy.forgotten)
        if expires:
            places = distinct(np.append(places, places_before(eraser, policy.floor_ms)))
        checkins += sweep(eraser, places)
        erase_events(eraser.shard(), policy)
        eraser.write(erase_notes)
    withdraw(store, sorted(known.union(ids)))
    friendships = _end_friendships(store)
    for eraser in erasers:
        remove_users(eraser, policy.forgotten)
    idle = _prune(client, erasers) if expires else 0
    for eraser in erasers:
        # Readers keep what they worked out until the next epoch, and some read a store half erased.
        eraser.enact(Policy())
    strength.invalidate(client)
    for eraser in erasers:
        eraser.end()
    store.backend.scrub()
    return Erased(checkins, len(known) + idle, friendships)


def _end_friendships(store: Store) -> int:
    """By the policy, since the id of a friend who has no check-ins is known to the list alone."""
    pairs = friend_list.read(store)
    gone = friend_list.forgotten(store, pairs.ids)
    return friend_list.remove(store, pairs.take(gone[pairs.a] | gone[pairs.b]))


def _prune(client: "Client", erasers: list[Eraser]) -> int:
    """Remove the users who have no check-in left. Returns how many there were."""
    while True:
        epochs = [eraser.enact(Policy()) for eraser in erasers]
        history = History.load(client.store)
        idle = np.bincount(history.users, minlength=len(history.user_ids)) == 0
        withdraw(client.store, history.user_ids.filter(to_mask(idle)).to_pylist())
        if all(prune_users(eraser, history, epoch) for eraser, epoch in zip(erasers, epochs, strict=True)):
            return int(idle.sum())
