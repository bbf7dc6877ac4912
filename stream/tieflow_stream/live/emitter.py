"""Relaying events from the store's outboxes to Kafka, while the next batch is being written."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor

from tieflow_state.errors import StoreUnavailable
from tieflow_state.store import Store
from tieflow_stream.events import Events, Relay
from tieflow_stream.events.relay import LEASE_S
from tieflow_stream.live.admin import Admin
from tieflow_stream.live.errors import KafkaUnavailable
from tieflow_stream.live.metrics import Metrics
from tieflow_stream.live.publisher import Publisher
from tieflow_stream.live.settings import WorkerSettings

log = logging.getLogger(__name__)

_RETRY_S = 0.05


class Emitter:
    """Stays at most one batch behind the writer, so that a backlog cannot pile up in the outboxes."""

    def __init__(self, settings: WorkerSettings, store: Store, admin: Admin, metrics: Metrics) -> None:
        self._topics = settings.event_topics
        self._relay = Relay(store, self._topics)
        self._publisher = Publisher(settings.connection)
        self._admin = admin
        self._metrics = metrics
        self._thread = ThreadPoolExecutor(1, "tieflow-relay")
        self._round: Future[None] | None = None
        self._ensure_topics()

    def start_round(self, patient: bool) -> None:
        """Waits for the round before. A patient round also waits for events in another worker's hands."""
        if self._topics:
            self._finish_round()
            self._round = self._thread.submit(self._drain, patient)

    def catch_up(self, patient: bool) -> None:
        self.start_round(patient)
        self._finish_round()

    def close(self) -> None:
        try:
            self.catch_up(patient=True)
        except (StoreUnavailable, KafkaUnavailable) as error:
            log.warning("%s; the last events stay in the store, for the next worker to publish", error)
        self._thread.shutdown()

    def _finish_round(self) -> None:
        """Raises what the round met. Events that it did not publish are still in the outbox."""
        running, self._round = self._round, None
        if running:
            running.result()

    def _drain(self, patient: bool) -> None:
        deadline = time.monotonic() + (1.5 * LEASE_S if patient else 0)
        try:
            while not self._relay.drain(self._publish) and time.monotonic() < deadline:
                time.sleep(_RETRY_S)
        except KafkaUnavailable:
            self._ensure_topics()  # One may have been deleted.
            raise

    def _publish(self, events: Events) -> None:
        topic = self._topics[events.kind]
        self._publisher.send(topic, events.keys, events.values)
        self._publisher.flush()
        self._metrics.events.labels(topic).inc(len(events))

    def _ensure_topics(self) -> None:
        for topic in self._topics.values():
            self._admin.ensure_topic(topic)
