"""Taking events out of the outboxes, at least once. A lease keeps relays from repeating one another."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from tieflow_state.arrays import Array, joined
from tieflow_state.backends.interface import Commit, Write, version_of
from tieflow_state.errors import EmptyStore, StoreUnavailable
from tieflow_state.policy import Policy
from tieflow_state.shard import Moved, Shard
from tieflow_state.store import Store
from tieflow_stream.events.messages import Events, messages
from tieflow_stream.events.outbox import EVENT, Cursor, Outbox, admitted

EVENTS_PER_BATCH = 50_000
LEASE_S = 10.0
_ENTRIES_PER_READ = 16

Publish = Callable[[Events], None]


class Relay:
    def __init__(self, store: Store, destinations: Mapping[str, str], lease_s: float = LEASE_S) -> None:
        """Others take over from a relay that spends more than `lease_s` on one batch."""
        self._store = store
        self._outboxes = Outbox.each_of(destinations)
        self._lease_ms = round(lease_s * 1000)

    def drain(self, publish: Publish) -> bool:
        """Publish all that waits now. False if some of it is, for now, in the hands of another relay."""
        try:
            shards = self._store.view().shards
        except EmptyStore:
            return True
        done = [
            self._drain(number, shard, outbox, publish)
            for number, shard in enumerate(shards)
            for outbox in self._outboxes
        ]
        return all(done)

    def _drain(self, number: int, shard: Shard, outbox: Outbox, publish: Publish) -> bool:
        queue, key = outbox.queue(shard), outbox.cursor_key(shard)
        count, stored = shard.backend.get([queue, key])
        lease, last = _Lease(shard, key, stored), int(count or 0)
        if lease.cursor.published >= last:
            return True
        if lease.cursor.leased_until_ms > _now_ms() or not lease.renew(self._lease_ms):
            return False
        try:
            while (done := lease.cursor.published) < last:
                keys = [queue.entry(entry + 1) for entry in range(done, min(last, done + _ENTRIES_PER_READ))]
                entries = dict(zip(keys, shard.backend.get(keys), strict=True))
                if not all(entries.values()):
                    return False
                events = joined(list(entries.values()), EVENT)
                for start in range(0, len(events), EVENTS_PER_BATCH):
                    if start and not lease.renew(self._lease_ms):
                        return False
                    if batch := self._batch(number, outbox.kind, events[start : start + EVENTS_PER_BATCH]):
                        publish(batch)
                if not lease.renew(self._lease_ms, removing=entries):
                    return False
        finally:
            with suppress(StoreUnavailable):
                lease.renew(0)
        return True

    def _batch(self, number: int, kind: str, events: Array) -> Events:
        while True:
            shard = self._store.shard(number)
            with suppress(Moved):
                if policy := Policy.of(shard):
                    events = events[admitted(events, policy)]
                return messages(shard, kind, events)


class _Lease:
    def __init__(self, shard: Shard, key: bytes, stored: bytes) -> None:
        self._shard, self._key, self._stored = shard, key, stored

    @property
    def cursor(self) -> Cursor:
        return Cursor.unpack(self._stored)

    def renew(self, length_ms: int, removing: Mapping[bytes, bytes] = {}) -> bool:
        """False if another relay took over, or a rollback or an erasure changed the entries to remove."""
        value = Cursor(self.cursor.published + len(removing), length_ms and _now_ms() + length_ms).pack()
        expected = {self._key: self._stored, **removing}
        if not self._stored:
            # Or this would leave a key in a store that has been dropped.
            expected[self._shard.guard_key] = self._shard.stored_guard
        requires = {key: version_of(stored) for key, stored in expected.items()}
        writes = [Write(self._key, value), *(Write(key, b"") for key in removing)]
        if self._shard.backend.commit(Commit(requires, writes=writes, frees_space=True)).refused_by:
            return False
        self._stored = value
        return True


def _now_ms() -> int:
    return time.time_ns() // 1_000_000
