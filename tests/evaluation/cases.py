"""Small cases, with times in hours."""

import numpy as np

import tieflow
from support import START
from tieflow.evaluation.protocol import Protocol
from tieflow.friends import friend_graph

HOUR = 3_600_000


def store_of(checkins, venues=None, **parameters):
    store = tieflow.open(":memory:", **parameters)
    store.ingest(
        [(user, place, START + round(hours * HOUR)) for user, place, hours in checkins], venues=venues
    )
    return store


def parts_of(store, friends, **protocol):
    history = store.history()
    return Protocol(**protocol).parts(history, friend_graph(store, history, friends).matrix)


def part_of(checkins, friends=(("a", "b"),), venues=None, **parameters):
    return parts_of(store_of(checkins, venues, **parameters), list(friends))[0]


def by_pair(part, a, b, values):
    ids = np.array(part.history.user_ids.to_pylist())
    return dict(zip(zip(ids[a].tolist(), ids[b].tolist(), strict=True), values.tolist(), strict=True))
