"""What a worker tells Prometheus and a health check."""

import logging
import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, make_wsgi_app
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tieflow_state.errors import BadInput
from tieflow_stream.live.inbox import Parcel

log = logging.getLogger(__name__)

_STALLED_AFTER_S = 120
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600)


class Metrics(Collector):
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": "tieflow", "registry": self.registry}
        self.checkins = Counter("checkins", "Check-ins written, repeats included", **ours)
        self.dead_letters = Counter("dead_letters", "Messages that could not be read", **ours)
        self.tombstones = Counter("tombstones", "Messages with a null value", **ours)
        self.conflicts = Counter("conflicts", "Pages of places that another writer changed first", **ours)
        self.rewinds = Counter("rewinds", "Returns to the stored offsets after a failure", ["cause"], **ours)
        self.events = Counter("events", "Events published", ["topic"], **ours)
        self.last_commit = Gauge("last_commit_timestamp_seconds", "When a batch was last stored", **ours)
        self.freshness = Histogram(
            "freshness_seconds", "From a batch's oldest message to its commit", buckets=_SECONDS, **ours
        )
        self.commit_seconds = Histogram("commit_seconds", "Time to store a batch", buckets=_SECONDS, **ours)
        Gauge("healthy", "1 while /health answers 200", **ours).set_function(lambda: not self.trouble)
        self.lags: dict[int, int] = {}
        self.registry.register(self)
        self._troubles = {"commit": "starting", "group": "starting"}
        self._last_report = time.monotonic()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Lag is collected afresh, so that a partition which moved away is no longer listed."""
        lag = GaugeMetricFamily("tieflow_lag", "Offsets not yet in the store", labels=["partition"])
        for partition, offsets in sorted(self.lags.items()):
            lag.add_metric([str(partition)], offsets)
        yield lag

    @property
    def trouble(self) -> str:
        """Why the worker is not healthy; empty when it is."""
        if time.monotonic() - self._last_report > _STALLED_AFTER_S:
            return f"no progress for over {_STALLED_AFTER_S} s"
        return "; ".join(sorted(set(self._troubles.values()) - {""}))

    def count_commit(self, parcels: list[Parcel], seconds: float) -> None:
        now = time.time()
        self.checkins.inc(sum(len(parcel.checkins) for parcel in parcels))
        self.dead_letters.inc(sum(len(parcel.dead_letters) for parcel in parcels))
        self.tombstones.inc(sum(parcel.tombstones for parcel in parcels))
        self.commit_seconds.observe(seconds)
        self.last_commit.set(now)
        if timestamps := [parcel.oldest_timestamp_ms for parcel in parcels if parcel.oldest_timestamp_ms]:
            self.freshness.observe(max(0.0, now - min(timestamps) / 1000))

    def report(self, task: str, trouble: str = "") -> None:
        """Notes how the latest round of `task` went, and logs each change."""
        before, self._troubles[task] = self._troubles.get(task, ""), trouble
        if task == "commit":
            self._last_report = time.monotonic()
        if trouble and trouble != before:
            log.warning("%s; trying again", trouble)
        elif not trouble and before not in ("", "starting"):
            log.info("recovered")


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _QuietHandler)


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serving(metrics: Metrics, host: str, ports: Iterable[int]) -> Iterator[None]:
    """Answers `/metrics` and `/health` on the first free port, from a thread of its own."""
    prometheus = make_wsgi_app(metrics.registry)

    def answer(request: dict[str, Any], start_response: Any) -> Any:
        if request["PATH_INFO"] == "/metrics":
            return prometheus(request, start_response)
        if request["PATH_INFO"] != "/health":
            status, text = "404 Not Found", "try /metrics or /health"
        elif trouble := metrics.trouble:
            status, text = "503 Service Unavailable", trouble
        else:
            status, text = "200 OK", "ok"
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    with _listen(host, ports) as server:
        server.set_app(answer)
        threading.Thread(target=server.serve_forever, args=(0.1,), name="metrics", daemon=True).start()
        log.info("serving /metrics and /health on %s:%d", host, server.server_port)
        try:
            yield
        finally:
            server.shutdown()


def _listen(host: str, ports: Iterable[int]) -> _Server:
    for port in ports:
        try:
            return _Server(host, port)
        except OSError as error:
            cause = f"cannot serve metrics on {host}:{port}: {error.strerror}"
    raise BadInput(f"{cause}; choose another address with --metrics HOST:PORT")
