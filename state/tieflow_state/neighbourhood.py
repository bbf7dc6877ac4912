"""One user's scores with everyone, computed on demand from the live store."""

from dataclasses import dataclass

import numpy as np

from tieflow_state.archive import REMAINDER, Archive
from tieflow_state.arrays import Array, Ragged, distinct, joined, runs
from tieflow_state.doublets import CONTACT
from tieflow_state.parameters import Limits, Period, Scoring
from tieflow_state.peaks import Peaks
from tieflow_state.scene import Scene, chain_contacts
from tieflow_state.scores import INFLUENCE, TIE, grace_ms, sum_influences, sum_ties
from tieflow_state.store import View
from tieflow_state.timeline import Timeline
from tieflow_state.users import look_up

_NO_CONTACTS = np.empty(0, CONTACT)


@dataclass(slots=True)
class Neighbourhood:
    user: int
    """A digest."""
    scene: Scene
    contacts: Array
    digests: Array
    """The user that each `other` stands for."""
    limits: Limits

    @classmethod
    def read(cls, view: View, user_id: str, period: Period, peaks: Peaks | None = None) -> "Neighbourhood":
        """GEOSO needs `peaks`."""
        limits = view.manifest.parameters.limits
        asked, visited = look_up(view, [user_id])
        user, scenes, rows, remainders = int(asked[0]), [], [], []
        for shard, lists in zip(view.shards, visited, strict=True):
            scenes.append(scene := Scene.read(shard, distinct(lists[0]), period, limits, peaks))
            found = _checkins(Archive(shard, scene.places), user)
            rows.append(found[0])
            remainders.append(found[1])
        all_rows = rows[0] if len(rows) == 1 else Ragged.chain(rows)
        contacts, digests = _contacts(user, all_rows, chain_contacts(remainders, scenes), limits)
        return cls(user, Scene.chain(scenes), contacts, digests, limits)

    def ties(self, scoring: Scoring, weights: Array) -> Array:
        """A `TIE` with each user who was met. `weights` are per place."""
        slots, ties = np.empty(len(self.digests), np.int64), np.empty(len(self.digests), TIE)
        count = sum_ties(0, self.contacts, -1, weights, self.scene.peaks, float(scoring.q), slots, ties)
        return ties[:count]

    def influences(self, scoring: Scoring, outgoing: bool) -> Array:
        """An `INFLUENCE` on each follower, or of each leader."""
        slots, found = np.empty(len(self.digests), np.int64), np.empty(len(self.digests), INFLUENCE)
        weights, grace, epsilon = self.scene.weights, grace_ms(scoring, self.limits), float(scoring.epsilon)
        return found[: sum_influences(0, self.contacts, outgoing, weights, grace, epsilon, slots, found)]


def _checkins(archive: Archive, user: int) -> tuple[Ragged, Array]:
    """Each place's sorted (time, digest) rows, and the user's contacts that tabled places' rows leave out."""
    rows, heads = archive.places.windows, archive.places.heads
    if len(whole := ((heads["sealed"] > 0) & (heads["tabled"] == 0)).nonzero()[0]):
        rows = rows.merge(archive.segment_rows(whole))
    if not len(tabled := heads["tabled"].nonzero()[0]):
        return rows, _NO_CONTACTS
    keys = archive.keys(b"r", tabled.tolist(), [user] * len(tabled))
    weighted, stored = archive.bucket_rows(archive.all_buckets(tabled), keys)
    aggregates = joined(stored, REMAINDER)
    remainders = np.empty(len(aggregates), CONTACT)
    for name in REMAINDER.names or ():
        remainders[name] = aggregates[name]
    remainders["place"] = tabled.repeat([len(blob) // REMAINDER.itemsize for blob in stored])
    return rows.merge(Ragged(weighted.offsets, weighted.values[:, :2].copy())), remainders


def _contacts(user: int, rows: Ragged, remainders: Array, limits: Limits) -> tuple[Array, Array]:
    """The user's contacts, and the digest that each `other` stands for."""
    timeline, digests = Timeline.of_rows(rows, limits)
    own = (digests == user).nonzero()[0]
    contacts = timeline.contacts(own[0]) if len(own) else _NO_CONTACTS
    if len(remainders):
        order = digests.argsort()
        remainders["other"] = order[digests[order].searchsorted(remainders["other"])]
        contacts = _added_up(np.concatenate([contacts, remainders], dtype=CONTACT), len(digests))
    return contacts, digests


def _added_up(contacts: Array, user_count: int) -> Array:
    """One contact per place and other user."""
    keys = contacts["place"] * user_count + contacts["other"]
    order = keys.argsort()
    starts = runs(keys[order])[:-1]
    sums = contacts.take(order[starts])
    for name in ("halves", "depth_out", "depth_in"):
        sums[name] = np.add.reduceat(contacts[name][order], starts)
    return np.asarray(sums)
