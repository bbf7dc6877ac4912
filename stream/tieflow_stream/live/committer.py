"""The loop that stores what was fetched: first the check-ins, then the offsets that vouch for them.

Writing a check-in twice changes nothing, so every failure has one cure: go back to the stored offsets.
"""

import logging
import time
from contextlib import suppress

import pyarrow as pa

from tieflow_state.errors import RolledBack, StoreUnavailable
from tieflow_stream.live.dead_letters import DeadLetterTopic
from tieflow_stream.live.emitter import Emitter
from tieflow_stream.live.errors import KafkaUnavailable
from tieflow_stream.live.inbox import Inbox, Parcel, Plan
from tieflow_stream.live.metrics import Metrics
from tieflow_stream.live.offsets import StoredOffsets
from tieflow_stream.live.resumption import Resumption
from tieflow_stream.live.writers import Writers
from tieflow_stream.writer import Writer

log = logging.getLogger(__name__)

_IDLE_CHECK_S = 1.0
_RETRY_S = 0.5


class Committer:
    def __init__(
        self,
        writers: Writers,
        resumption: Resumption,
        inbox: Inbox,
        dead_letters: DeadLetterTopic,
        emitter: Emitter,
        metrics: Metrics,
    ) -> None:
        self._writers = writers
        self._resumption = resumption
        self._inbox = inbox
        self._dead_letters = dead_letters
        self._emitter = emitter
        self._metrics = metrics
        self._writer: Writer | None = None
        self.positions: dict[int, int] = {}
        """The stored offset of each partition. Replaced whole, so other threads may read it."""

    def run(self) -> None:
        """Returns once the inbox is closed and all that it held is stored."""
        while not self._inbox.closed:
            try:
                self._follow_new_plan()
            except RolledBack as error:
                log.warning("the store fell back to an older state; reading again from its offsets")
                self._rewind(error.code)
                self._close_writer()
            except (StoreUnavailable, KafkaUnavailable) as error:
                self._metrics.report("commit", str(error))
                self._rewind(error.code)
                self._inbox.wait_until_closed(_RETRY_S)
                self._close_writer()
        self._close_writer()
        self._emitter.close()

    def _follow_new_plan(self) -> None:
        """Returns when the plan no longer holds."""
        self._emitter.catch_up(patient=False)  # While events cannot leave, no more are made.
        partitions = self._inbox.partitions
        self._writer = writer = self._writer or self._writers.new()
        stored, starts = self._resumption.starts(writer, partitions)
        # Stored before anything is read, so that a gap shows even if the worker stops now.
        if not stored.move(starts):
            return
        self._resumption.note_stored(partitions)
        if starts and starts != self.positions:
            log.info("reading %s", ", ".join(f"partition {at} from {starts[at]}" for at in sorted(starts)))
        self.positions = starts
        plan = Plan(starts)
        self._inbox.follow(plan)
        while self._inbox.plan is plan and not (self._inbox.closed and self._inbox.is_empty):
            is_behind = not self._inbox.room
            parcels = self._inbox.take(_IDLE_CHECK_S)
            if not (self._commit(writer, stored, parcels) if parcels else stored.are_current()):
                self._rewind("offsets_changed")
            # Also when idle, for the events of a worker that died. A backlog must not outrun the relays.
            self._emitter.start_round(patient=is_behind)
            self._metrics.report("commit")

    def _commit(self, writer: Writer, stored: StoredOffsets, parcels: list[Parcel]) -> bool:
        began, conflicts = time.monotonic(), writer.conflicts
        ends = self._ends(parcels)
        if ends is None:
            return False
        batch = pa.concat_tables([parcel.checkins for parcel in parcels], promote_options="default")
        letters = [letter for parcel in parcels for letter in parcel.dead_letters]
        writer.write(batch.combine_chunks())
        self._metrics.conflicts.inc(writer.conflicts - conflicts)
        if letters:
            self._dead_letters.send(letters)
        if not stored.move(ends):
            return False
        self.positions = self.positions | ends
        self._metrics.count_commit(parcels, time.monotonic() - began)
        return True

    def _ends(self, parcels: list[Parcel]) -> dict[int, int] | None:
        """Where the parcels end in each partition, or None if Faust dropped one on the way here."""
        ends: dict[int, int] = {}
        for parcel in parcels:
            for partition, offsets in parcel.ranges.items():
                if offsets.start != ends.get(partition, self.positions[partition]):
                    return None
                ends[partition] = offsets.stop
        return ends

    def _rewind(self, cause: str) -> None:
        self._inbox.start_over()
        self._metrics.rewinds.labels(cause).inc()

    def _close_writer(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with suppress(RolledBack, StoreUnavailable):
                writer.close()
