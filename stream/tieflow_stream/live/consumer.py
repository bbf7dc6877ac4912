"""Every change to Faust's behaviour. These reach into private parts, so Faust's version is pinned."""

import asyncio
import itertools
import logging
import time
from collections.abc import Mapping
from typing import Any

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition, errors
from aiokafka.consumer import fetcher
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from tieflow_stream.live.connection import Connection
from tieflow_stream.live.errors import KafkaRefused
from tieflow_stream.live.inbox import Fetch, Inbox, Plan, Run

_FAUST_LOG = logging.getLogger("faust")  # Or these subclasses would chatter in the worker's own log.
_MAX_FETCH_MESSAGES = 10_000  # Decoding holds the interpreter, so it is done in short turns.
_FETCH_BYTES = 8 << 20
_PAUSE_S = 0.005
_POLL_MS = 100
_TOP_UP_MS = 5
_LOST_POSITION = (errors.OffsetOutOfRangeError, errors.NoOffsetForPartitionError, errors.IllegalStateError)


class BatchConsumerThread(driver.AIOKafkaConsumerThread):
    """Hands the agent each fetch as one event, from the offsets that the store holds."""

    logger = _FAUST_LOG
    connection: Connection
    inbox: Inbox
    topic: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self._followed: Plan | None = None
        self._positions: dict[int, int] = {}
        self._is_behind = False
        self._event_numbers = itertools.count(1)

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        """Faust would count aborted transactions, and skip deleted messages without a word."""
        session_timeout_ms = self.connection.session_timeout_ms
        return AIOKafkaConsumer(
            **self.connection.for_python_clients(),
            group_id=self.app.conf.id,
            isolation_level="read_committed",
            auto_offset_reset="none",
            enable_auto_commit=False,
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            session_timeout_ms=session_timeout_ms,
            rebalance_timeout_ms=max(session_timeout_ms, 10_000),
            request_timeout_ms=max(session_timeout_ms, 10_000) + 25_000,
            heartbeat_interval_ms=min(session_timeout_ms // 5, 1000),
            metadata_max_age_ms=3000,  # How soon added partitions are noticed.
            fetch_max_wait_ms=250,
            # A backlog comes in long stretches of one partition, so that a batch touches few places.
            fetch_max_bytes=_FETCH_BYTES,
            max_partition_fetch_bytes=_FETCH_BYTES,
        )

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """The offsets that count are the store's, since only they go back when the store does."""
        self.inbox.start_over()
        return {}

    async def getmany(self, active_partitions: set[TP] | None, timeout: float) -> dict[TP, list[Any]]:
        """One event for the whole fetch: Faust spends some 70 microseconds on each."""
        fetch: Fetch | None = await self.call_thread(self._fetch)
        if fetch is None:
            return {}
        tp = TP(self.topic, fetch.runs[0].partition)
        number = next(self._event_numbers)  # Faust drops an event whose offset does not grow.
        now_ms = int(time.time() * 1000)
        return {tp: [ConsumerRecord(*tp, number, now_ms, 0, None, fetch, None, 0, 0, ())]}

    async def commit(self, offsets: Mapping[TP, int]) -> bool:
        """The group's offsets are a copy for lag monitors, so a failure here must not stop the worker."""
        try:
            copy = {TopicPartition(*tp): offset for tp, offset in offsets.items()}
            await self.call_thread(self._commit_copy, copy)
        except (errors.KafkaError, TimeoutError):
            return False
        return True

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's watchdog wants a position, an event and a commit for each partition, or it fails."""

    async def raise_if_refused(self) -> None:
        """aiokafka keeps a refusal by the group for the next fetch, and Faust fetches only once it is in."""
        try:
            if self.started and self._consumer and self._consumer._coordinator:
                await self.call_thread(self._consumer._coordinator.check_errors)
        except errors.KafkaError as error:
            if not error.retriable:
                raise KafkaRefused(f"cannot join group {self.app.conf.id!r}: {error}") from None

    async def _commit_copy(self, offsets: dict[TopicPartition, int]) -> None:
        await asyncio.wait_for(self._ensure_consumer().commit(offsets), timeout=2)

    async def _fetch(self) -> Fetch | None:
        # A backlog is decoded while the writer works. Small batches are stored sooner if the two take turns.
        await asyncio.sleep(0 if self._is_behind else _PAUSE_S)
        if not self.inbox.wants_more(self._is_behind):
            await asyncio.to_thread(self.inbox.wait_until_wanted, self._is_behind, _POLL_MS / 1000)
        plan, room = self.inbox.plan, min(self.inbox.room, _MAX_FETCH_MESSAGES)
        if not plan or not room:
            return None
        try:
            return await self._fetch_under(plan, room)
        except errors.KafkaError as error:
            if not (error.retriable or isinstance(error, _LOST_POSITION)):
                raise KafkaRefused(f"cannot read topic {self.topic!r}: {error}") from None
            self.inbox.start_over()
            return None

    async def _fetch_under(self, plan: Plan, room: int) -> Fetch | None:
        consumer = self._ensure_consumer()
        if plan is not self._followed:
            # Or, while the writer is busy, aiokafka would read ahead that far in every partition.
            consumer._fetcher._prefetch_backoff = 3600
            for partition, offset in plan.offsets.items():
                consumer.seek(TopicPartition(self.topic, partition), offset)
            self._followed, self._positions = plan, dict(plan.offsets)
        fetched = await consumer.getmany(timeout_ms=_POLL_MS, max_records=room)
        room -= sum(map(len, fetched.values()))
        if fetched and room and not self._is_behind:
            # That much was fetched before the writer's turn, and more may have come since.
            for tp, records in (await consumer.getmany(timeout_ms=_TOP_UP_MS, max_records=room)).items():
                fetched.setdefault(tp, []).extend(records)
        if plan is not self.inbox.plan:
            return None
        runs, self._is_behind = [], False
        for partition, start in self._positions.items():
            tp = TopicPartition(self.topic, partition)
            end = self._positions[partition] = await consumer.position(tp)
            self._is_behind |= end < (consumer.last_stable_offset(tp) or 0)
            if end != start:
                records = fetched.get(tp, ())
                offsets, values = [record.offset for record in records], [record.value for record in records]
                runs.append(Run(partition, start, end, offsets, values))
        oldest_ms = min((records[0].timestamp for records in fetched.values()), default=None)
        return Fetch(plan, runs, oldest_ms) if runs else None


class BareRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    """Wrapping each record in a `ConsumerRecord` would cost more than decoding its JSON."""

    def _consumer_record(self, tp: TopicPartition, record: Any) -> Any:
        return record


def install(app: faust.App, connection: Connection, topic: str, inbox: Inbox) -> None:
    class Consumer(driver.Consumer):
        logger = _FAUST_LOG

        def _new_consumer_thread(self) -> BatchConsumerThread:
            thread = BatchConsumerThread(self, loop=self.loop, beacon=self.beacon)
            thread.connection, thread.topic, thread.inbox = connection, topic, inbox
            return thread

    app.transport.Consumer = Consumer  # type: ignore[misc]
    fetcher.PartitionRecords = BareRecords


def thread_of(app: faust.App) -> BatchConsumerThread:
    thread: BatchConsumerThread = app.consumer._thread  # type: ignore[attr-defined]
    return thread
