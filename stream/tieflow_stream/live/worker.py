"""One worker process: its parts, started together and stopped in order."""

import asyncio
import gc
import logging
import signal
import sys
import time
from contextlib import ExitStack

from tieflow_stream.live.admin import Admin, Topic
from tieflow_stream.live.committer import Committer
from tieflow_stream.live.dead_letters import DeadLetterTopic
from tieflow_stream.live.emitter import Emitter
from tieflow_stream.live.errors import KafkaUnavailable
from tieflow_stream.live.inbox import Inbox
from tieflow_stream.live.intake import Intake
from tieflow_stream.live.messages import Decoder
from tieflow_stream.live.metrics import Metrics, serving
from tieflow_stream.live.resumption import Resumption
from tieflow_stream.live.settings import WorkerSettings
from tieflow_stream.live.writers import Writers

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 1.0
_LONGEST_REBALANCE_S = 60
# The writer gives up the interpreter at every kernel and every reply from Redis. At Python's default of
# 5 ms to get it back, it would mostly wait for the threads that fetch and decode.
_SWITCH_INTERVAL_S = 0.0002


class Worker:
    def __init__(self, settings: WorkerSettings, decoder: Decoder, writers: Writers) -> None:
        self._settings = settings
        self._decoder = decoder
        self._writers = writers
        self._inbox = Inbox(settings.batch_size)
        self._metrics = Metrics()

    def run(self) -> None:
        """Returns after SIGTERM or SIGINT, once all that was fetched is stored. A second signal ends it."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._on_signal)
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        settings = self._settings
        with ExitStack() as stack:
            if settings.metrics_ports:
                stack.enter_context(serving(self._metrics, settings.metrics_host, settings.metrics_ports))
            self._admin = stack.enter_context(Admin(settings.connection))
            # Workers of two stores must never share a group: each store would get half the topic.
            group = settings.group or f"tieflow-{settings.topic}-{self._writers.manifest.store_id:x}"
            if topic := self._wait_for_topic():
                log.info("storing topic %r in %s, as group %r", topic.name, self._writers.store.name, group)
                asyncio.run(self._work(topic, group))

    def _on_signal(self, number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        self._inbox.close()

    def _wait_for_topic(self) -> Topic | None:
        """Subscribing to a missing topic could make the broker create it, with a single partition."""
        while not self._inbox.closed:
            try:
                return self._admin.topic(self._settings.topic)
            except KafkaUnavailable as error:
                self._metrics.report("commit", str(error))
                time.sleep(0.25)
        return None

    async def _work(self, topic: Topic, group: str) -> None:
        settings, inbox = self._settings, self._inbox
        self._resumption = Resumption(self._admin, topic, settings.accept_gap)
        dead_letters = DeadLetterTopic(settings, self._admin)
        emitter = Emitter(settings, self._writers.store, self._admin, self._metrics)
        self._committer = Committer(
            self._writers, self._resumption, inbox, dead_letters, emitter, self._metrics
        )
        self._intake = Intake(settings, group, self._decoder, inbox)
        gc.freeze()  # Or each full collection would walk every imported module, and stall the stream.
        committing = asyncio.create_task(asyncio.to_thread(self._committer.run))
        helpers = [asyncio.create_task(work) for work in (self._intake.run(), self._watch_topic())]
        try:
            ended, _ = await asyncio.wait([committing, *helpers], return_when=asyncio.FIRST_COMPLETED)
            inbox.close()
            await asyncio.gather(*ended, committing)
            await self._copy_offsets_to_group()
        finally:
            await self._intake.stop()
        log.info("stopped")

    async def _watch_topic(self) -> None:
        last_in_group = time.monotonic()
        while True:
            await asyncio.sleep(_LOOK_EVERY_S)
            if await self._intake.in_group():
                last_in_group = time.monotonic()
                self._metrics.report("group")
            elif time.monotonic() - last_in_group > _LONGEST_REBALANCE_S:
                self._metrics.report("group", "cannot join the consumer group")
            try:
                await asyncio.to_thread(self._look_at_topic)
                self._metrics.report("kafka")
                await self._copy_offsets_to_group()
            except KafkaUnavailable as error:
                self._metrics.report("kafka", str(error))

    def _look_at_topic(self) -> None:
        # Faust's client knows topics by name alone, and would read on at its old offsets in a new one.
        if self._admin.topic(self._settings.topic).id != self._resumption.topic.id:
            self._inbox.start_over()
        stored = self._stored_offsets()
        ends = self._admin.end_offsets(self._settings.topic, stored)
        self._metrics.lags = {at: max(0, ends[at] - offset) for at, offset in stored.items()}

    async def _copy_offsets_to_group(self) -> None:
        if stored := self._stored_offsets():
            await self._intake.copy_to_group(stored)

    def _stored_offsets(self) -> dict[int, int]:
        return {
            at: offset for at, offset in self._committer.positions.items() if at in self._inbox.partitions
        }
