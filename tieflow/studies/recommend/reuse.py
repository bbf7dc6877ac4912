"""One recommender per client, kept between calls."""

import math
import time
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from tieflow.studies.recommend.links import Links
from tieflow.studies.recommend.recommender import Recommender
from tieflow_state.friend_list import VERSION

if TYPE_CHECKING:
    from tieflow.client import Client


class _Stamp(NamedTuple):
    erasures: list[tuple[int, int]]
    """Changes when the store is dropped, a user is forgotten or check-ins expire."""
    contents: list[bytes | None]


class _Built(NamedTuple):
    recommender: Recommender
    stamp: _Stamp
    at_s: float

    def serves(self, now: _Stamp, max_age_s: float) -> bool:
        young = time.monotonic() - self.at_s < max_age_s
        return self.stamp == now or (young and self.stamp.erasures == now.erasures)


@dataclass
class _Slot:
    built: _Built | None = None
    building: Lock = field(default_factory=Lock)


_slots: "WeakKeyDictionary[Client, _Slot]" = WeakKeyDictionary()


def recommender_of(client: "Client", max_age_s: float) -> Recommender:
    """Given some `max_age_s`, other threads use the old graph while one builds the new.

    No graph outlives an erasure.
    """
    slot = _slots.setdefault(client, _Slot())
    patience_s = math.inf if max_age_s and slot.building.locked() else max_age_s
    if (built := slot.built) and built.serves(_stamp(client), patience_s):
        return built.recommender
    with slot.building:
        stamp = _stamp(client)
        if (built := slot.built) and built.serves(stamp, max_age_s):
            return built.recommender
        recommender = Recommender(Links.load(client))
        if max_age_s and built:
            for kind, method in list(built.recommender.scorers):
                recommender.scorer(kind, method)
        slot.built = _Built(recommender, stamp, time.monotonic())
        return recommender


def _stamp(client: "Client") -> _Stamp:
    shards = client.store.view().shards
    return _Stamp(
        [(shard.guard.store_id, shard.guard.epoch) for shard in shards],
        [client.store.document(VERSION), *(shard.last_commit for shard in shards)],
    )
