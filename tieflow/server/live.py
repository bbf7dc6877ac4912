"""The server-sent stream. One task watches the store, while anyone listens, and tells them all."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from anyio import to_thread
from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse

from tieflow.encoding import to_json
from tieflow.query import moment
from tieflow.reports import latest_ms
from tieflow.server.answers import Failure
from tieflow.server.meetings import Lookout
from tieflow_state.errors import EmptyStore, TieflowError
from tieflow_state.store import Store, View

Lags = Callable[[], list[dict[str, Any]]]
"""A row for each Kafka partition, or none without Kafka."""

LOOK_EVERY_S = 0.25
PULSE_EVERY_S = 1.0
LAGS_EVERY_S = 3.0
_MOST_QUEUED = 40


@dataclass(frozen=True)
class Pulse:
    checkins: int
    per_second: float | None
    latest: datetime | None
    behind_s: float | None
    """From the latest check-in to the server's clock."""
    partitions: list[dict[str, Any]]
    kafka_error: str | None


def _event(name: str, content: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), to_json(content))


class _Watch:
    """What has changed in a store from one call of `events` to the next."""

    def __init__(self, store: Store) -> None:
        self._store, self._lookout = store, Lookout()
        self._counts: deque[tuple[float, int]] = deque(maxlen=3)
        self._pulse_due = 0.0
        self.partitions: list[dict[str, Any]] = []
        self.kafka_error: str | None = None

    def events(self) -> bytes:
        if pulse_is_due := time.monotonic() >= self._pulse_due:
            self._pulse_due = time.monotonic() + PULSE_EVERY_S - LOOK_EVERY_S / 2
        try:
            pulse = _event("pulse", self._store.read(self._pulse)) if pulse_is_due else b""
            meetings = self._store.read(self._lookout.look)
        except TieflowError as error:
            if isinstance(error, EmptyStore):
                self._lookout.saw_empty_store()
            self._counts.clear()
            return _event("failure", Failure.of(error)) if pulse_is_due else b""
        return b"".join([pulse, *(_event("cooccurrence", meeting) for meeting in meetings)])

    def _pulse(self, view: View) -> Pulse:
        checkins, latest = sum(shard.counts("checkins")[0] for shard in view.shards), latest_ms(view)
        self._counts.append((now := time.monotonic(), checkins))
        then, before = self._counts[0]
        rate = max(0, checkins - before) / (now - then) if now > then else None
        if latest is None:
            return Pulse(checkins, rate, None, None, self.partitions, self.kafka_error)
        behind_s = max(0, time.time() - latest / 1000)
        return Pulse(checkins, rate, moment(latest), behind_s, self.partitions, self.kafka_error)


class Broadcast:
    def __init__(self, store: Store, lags: Lags) -> None:
        self._store, self.lags = store, lags
        self._listeners: set[asyncio.Queue[bytes | None]] = set()
        self._tasks: list[asyncio.Task[None]] = []

    async def listen(self) -> AsyncIterator[bytes]:
        queue: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._listeners.add(queue)
        if not self._tasks:
            watch = _Watch(self._store)
            self._tasks = [asyncio.create_task(job(watch)) for job in (self._tell, self._follow_kafka)]
        try:
            while events := await queue.get():
                yield events
        finally:
            self._listeners.remove(queue)
            while self._tasks and not self._listeners:
                self._tasks.pop().cancel()

    def close(self) -> None:
        """End every stream."""
        for queue in self._listeners:
            queue.put_nowait(None)

    async def _tell(self, watch: _Watch) -> None:
        try:
            while True:
                events = await to_thread.run_sync(watch.events, abandon_on_cancel=True)
                # A listener that cannot keep up misses events, and costs no memory.
                for queue in self._listeners:
                    if events and queue.qsize() < _MOST_QUEUED:
                        queue.put_nowait(events)
                await asyncio.sleep(LOOK_EVERY_S)
        except Exception:
            self.close()
            raise

    async def _follow_kafka(self, watch: _Watch) -> None:
        """Apart from the store, because brokers that are down take long to say so."""
        while True:
            try:
                watch.partitions, watch.kafka_error = (
                    await to_thread.run_sync(self.lags, abandon_on_cancel=True),
                    None,
                )
            except TieflowError as error:
                watch.partitions, watch.kafka_error = [], str(error)
            await asyncio.sleep(LAGS_EVERY_S)


def live_routes(broadcast: Broadcast) -> APIRouter:
    router = APIRouter(tags=["Live"])

    @router.get(
        "/stream", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}}
    )
    async def stream() -> StreamingResponse:
        """Server-sent events: each new `cooccurrence`, and a `pulse` of rate and lag every second.

        Under load, co-occurrences are a sample. While the store cannot be read, `failure` replaces `pulse`.
        """
        return EventSourceResponse(broadcast.listen(), headers={"X-Accel-Buffering": "no"})

    @router.get("/health")
    async def health() -> dict[str, bool]:
        """Whether the server runs. It does not touch the store."""
        return {"ok": True}

    return router
