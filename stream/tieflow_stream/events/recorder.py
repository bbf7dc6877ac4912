"""The writer's observer: it adds the events of each place to that place's own commit."""

from collections.abc import Mapping

import numpy as np

from tieflow_state import archive as layout
from tieflow_state.archive import Archive
from tieflow_state.arrays import Array, Ragged, runs
from tieflow_state.backends.interface import Write
from tieflow_state.errors import BadInput
from tieflow_state.manifest import Manifest
from tieflow_state.parameters import Limits, Period
from tieflow_state.shard import Moved, Shard
from tieflow_state.store import Store
from tieflow_state.timeline import TIME
from tieflow_stream.events.changes import NEW, changes, classified
from tieflow_stream.events.outbox import Outbox, with_version

CROWD_SIZE = 500

_ONLY = np.zeros(1, np.int64)


class Recorder:
    def __init__(self, store: Store, destinations: Mapping[str, str], crowd_size: int = CROWD_SIZE) -> None:
        """A check-in with more than `crowd_size` users within reach, its own included, is a crowd event."""
        if crowd_size < 2:
            raise BadInput(f"the crowd size must be at least 2, not {crowd_size}")
        self._store = store
        self._outboxes = Outbox.each_of(destinations)
        self._crowd_size = crowd_size
        self._manifest: Manifest | None = None

    def __call__(self, archive: Archive, fresh: Ragged) -> list[Write]:
        positions, limits = fresh.lengths.nonzero()[0], self._limits(archive.shard)
        if not len(positions):
            return []
        archive, fresh = Archive(archive.shard, archive.places.take(positions)), fresh.take(positions)
        writes: list[Write] = []
        for outbox in self._outboxes:
            reach_ms = limits.span_ms if outbox.kind == "doublets" else limits.window_ms
            known = self._known(archive, fresh, reach_ms)
            events = with_version(changes(known, fresh, limits, reach_ms, self._crowd_size))
            if outbox.kind == "cooccurrences":
                events = _once_per_instant(events)
            offsets, queue = runs(events["place"]), outbox.queue(archive.shard)
            pages = positions[events["place"][offsets[:-1]]].tolist()
            events["place"] = archive.places.digests[events["place"]]
            values = Ragged(offsets, events).to_bytes()
            writes += [Write(queue, value, page=page) for value, page in zip(values, pages, strict=True)]
        return writes

    def _limits(self, shard: Shard) -> Limits:
        manifest = self._manifest
        if manifest is None or manifest.store_id != shard.guard.store_id:
            self._manifest = manifest = self._store.manifest()
        if manifest is None:
            raise Moved
        return manifest.parameters.limits

    def _known(self, archive: Archive, fresh: Ragged, reach_ms: int) -> Ragged:
        """Enough of each place's stored rows to tell what its new ones change."""
        heads, rows = archive.places.heads, archive.places.windows
        earliest = fresh.values[fresh.offsets[:-1], TIME]
        needed = (heads["sealed"] > 0) & (earliest - reach_ms <= heads["sealed_until"])
        # Only the landmarks of a pair table can form doublets with later check-ins.
        by_landmarks = needed & (heads["tabled"] == 1) & (earliest >= heads["sealed_until"])
        whole = needed & ~by_landmarks & (heads["sealed"] <= layout.SEGMENT_ROWS)
        if by_landmarks.any():
            weighted = archive.bucket_rows(archive.all_buckets(by_landmarks.nonzero()[0]))[0]
            rows = rows.merge(Ragged(weighted.offsets, weighted.values[:, :2].copy()))
        if whole.any():
            rows = rows.merge(archive.segment_rows(whole.nonzero()[0]))
        if len(long := (needed & ~by_landmarks & ~whole).nonzero()[0]):
            parts = [self._sealed_nearby(archive, place, fresh, reach_ms) for place in long.tolist()]
            owners = long.repeat([len(part) for part in parts])
            rows = rows.merge(Ragged.of_owners(owners, np.concatenate(parts), len(rows)))
        return rows

    def _sealed_nearby(self, archive: Archive, place: int, fresh: Ragged, reach_ms: int) -> Array:
        """Looks further and further afield, since a crowd shows long before all of it is read."""
        archive, fresh = Archive(archive.shard, archive.places.take(_ONLY + place)), fresh.take(_ONLY + place)
        first, last = fresh.values[[0, -1], TIME].tolist()
        for margin_ms in (reach_ms >> 12, reach_ms >> 8, reach_ms >> 4, reach_ms):
            sealed = archive.segment_rows(_ONLY, Period(first - margin_ms, last + margin_ms + 1))
            known = archive.places.windows.merge(sealed)
            if margin_ms == reach_ms or NEW not in classified(known, fresh, reach_ms, self._crowd_size)[1]:
                break
        return sealed.values


def _once_per_instant(events: Array) -> Array:
    """Two check-ins at one instant are a doublet in each direction, but one co-occurrence."""
    once = (events["leader_time"] < events["follower_time"]) | (events["leader"] <= events["follower"])
    return events.take(once.nonzero()[0])
