"""Deciding where to read from, after a start, a rebalance or a failure."""

import logging

from tieflow_stream.live.admin import Admin, Topic
from tieflow_stream.live.errors import CheckinsLost
from tieflow_stream.live.offsets import StoredOffsets
from tieflow_stream.writer import Writer

log = logging.getLogger(__name__)


class Resumption:
    def __init__(self, admin: Admin, topic: Topic, accept_gap: bool) -> None:
        self._admin = admin
        self._accept_gap = accept_gap
        self.topic = topic
        # A store that is new to a partition starts wherever the partition now does. But a partition that
        # appears later, or whose offset vanishes from the store, is owed everything from offset 0.
        self._new_to_the_store = set(range(topic.partitions))

    def starts(self, writer: Writer, partitions: frozenset[int]) -> tuple[StoredOffsets, dict[int, int]]:
        """The stored offsets, and where each partition is to be read from."""
        topic = self._admin.topic(self.topic.name)
        if topic.id != self.topic.id:
            log.warning("topic %r was deleted and created again; reading it from its start", topic.name)
            self._new_to_the_store.clear()
        self.topic = topic
        # In this order, another worker's progress between the three reads cannot look like a fault.
        first = self._admin.first_offsets(topic.name, partitions)
        stored = StoredOffsets(writer, topic.id, partitions)
        end = self._admin.end_offsets(topic.name, partitions)
        starts = {
            at: stored.lowest(at, first[at] if at in self._new_to_the_store else 0) for at in partitions
        }
        self._check_gaps(
            {at: range(starts[at], first[at]) for at in sorted(starts) if starts[at] < first[at]}
        )
        for at, start in starts.items():
            if start > end[at]:
                log.warning("Kafka lost the end of partition %d; reading it again from its start", at)
            if not first[at] <= start <= end[at]:
                starts[at] = first[at]
        return stored, starts

    def note_stored(self, partitions: frozenset[int]) -> None:
        self._new_to_the_store -= partitions

    def _check_gaps(self, gaps: dict[int, range]) -> None:
        if not gaps:
            return
        ranges = ", ".join(f"offsets {gap[0]} to {gap[-1]} of partition {at}" for at, gap in gaps.items())
        loss = f"check-ins were lost: Kafka deleted {ranges} of {self.topic.name!r} before they were stored"
        if not self._accept_gap:
            raise CheckinsLost(f"{loss}; pass --accept-gap to carry on without them")
        log.warning("%s; carrying on, as --accept-gap says", loss)
