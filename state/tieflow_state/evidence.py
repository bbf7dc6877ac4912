"""What the store knows about one user's, or one pair's, places: enough to work out their contacts."""

from dataclasses import dataclass

import numpy as np

from tieflow_state.archive import REMAINDER, Archive
from tieflow_state.arrays import Array, Ragged, joined, runs
from tieflow_state.digests import number_digests
from tieflow_state.doublets import CONTACT
from tieflow_state.parameters import ALL_TIME, Limits, Period
from tieflow_state.places import Places, recount
from tieflow_state.shard import Shard
from tieflow_state.timeline import USER, Timeline

_NO_CONTACTS = np.empty(0, CONTACT)


@dataclass(slots=True)
class Evidence:
    places: Places
    """With entropy counters for the period that was asked for."""
    rows: Ragged
    """Per place, sorted (time, user) rows. At a tabled place, only those that `remainders` leave out."""
    remainders: Array
    """Contacts to add to those that `rows` give; `other` is a digest."""

    @classmethod
    def read(cls, shard: Shard, places: Places, user: int, other: int | None, period: Period) -> "Evidence":
        """For `user` with one other user, or with everyone."""
        remainders = _NO_CONTACTS
        if period != ALL_TIME:
            rows = Archive(shard, places).all_rows(period)
            numbers = np.empty(len(rows.values), np.int32)
            user_count = len(number_digests(rows.values[:, USER].copy(), numbers))
            recount(rows.offsets, numbers, user_count, places.heads)
            return cls(places, _only(rows, user, other), remainders)
        rows = _only(places.windows, user, other)
        sealed = places.heads["sealed"].nonzero()[0]
        if len(sealed):
            sealed_rows, remainders = _read_sealed(Archive(shard, places), sealed, user, other)
            rows = rows.merge(sealed_rows)
        return cls(places, rows, remainders)

    @classmethod
    def chain(cls, parts: list["Evidence"]) -> "Evidence":
        if len(parts) == 1:
            return parts[0]
        remainders = np.concatenate([part.remainders for part in parts])
        starts = np.cumsum([0, *(len(part.places) for part in parts[:-1])])
        remainders["place"] += np.repeat(starts, [len(part.remainders) for part in parts])
        rows = Ragged.chain([part.rows for part in parts])
        return cls(Places.chain([part.places for part in parts]), rows, remainders)

    def contacts(self, user: int, limits: Limits) -> tuple[Array, Array]:
        """The user's contacts, and the digest that each `other` stands for."""
        timeline, digests = Timeline.of_rows(self.rows, limits)
        own = (digests == user).nonzero()[0]
        contacts = timeline.contacts(own[0]) if len(own) else _NO_CONTACTS
        if len(self.remainders):
            order = digests.argsort()
            remainders = self.remainders.copy()
            remainders["other"] = order[digests[order].searchsorted(remainders["other"])]
            contacts = _added_up(np.concatenate([contacts, remainders], dtype=CONTACT), len(digests))
        return contacts, digests


def _only(rows: Ragged, user: int, other: int | None) -> Ragged:
    if other is None:
        return rows
    users = rows.values[:, USER]
    return rows.where((users == user) | (users == other))


def _read_sealed(archive: Archive, sealed: Array, user: int, other: int | None) -> tuple[Ragged, Array]:
    heads = archive.places.heads
    tabled = heads["tabled"].nonzero()[0]
    if other is None:
        buckets = archive.all_buckets(tabled)
    else:
        buckets = archive.buckets_of(sealed.repeat(2), np.array([user, other] * len(sealed)))
    weighted, stored = archive.bucket_rows(buckets, archive.keys(b"r", tabled.tolist(), [user] * len(tabled)))
    rows = _only(weighted, user, other)
    rows.values = rows.values[:, :2].copy()
    if other is None and len(tabled) < len(sealed):
        rows = rows.merge(archive.segment_rows(sealed[heads["tabled"][sealed] == 0]))
    if not len(tabled):
        return rows, _NO_CONTACTS
    aggregates = joined(stored, REMAINDER)
    wanted = np.arange(len(aggregates)) if other is None else (aggregates["other"] == other).nonzero()[0]
    remainders = np.empty(len(wanted), CONTACT)
    for name in REMAINDER.names or ():
        remainders[name] = aggregates[name][wanted]
    remainders["place"] = tabled.repeat([len(blob) // REMAINDER.itemsize for blob in stored])[wanted]
    return rows, remainders


def _added_up(contacts: Array, user_count: int) -> Array:
    """One contact per place and other user."""
    keys = contacts["place"] * user_count + contacts["other"]
    order = keys.argsort()
    starts = runs(keys[order])[:-1]
    sums = contacts.take(order[starts])
    for name in ("halves", "depth_out", "depth_in"):
        sums[name] = np.add.reduceat(contacts[name][order], starts)
    return np.asarray(sums)
