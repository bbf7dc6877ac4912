"""The live path's speed table: one broker, one Redis and one worker on this machine.

usage: python bench/live.py [--scale 1] [--only NAME ...] [--quix-python PYTHON]

On first use, Quix Streams is installed into an environment of its own, under ~/.cache.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from pathlib import Path

import pyarrow.compute as pc

from harness import SHARED, TIEFLOW, header, latencies, quantile, row, timed, workload

# isort: split
import tieflow
from live_worker import Probes, Worker, cpu_s, seconds_to_visible
from servers.kafka import KafkaBroker
from servers.redis import RedisServer
from tieflow_stream.live.connection import Connection
from tieflow_stream.live.messages import encode
from tieflow_stream.live.publisher import Publisher
from tieflow_stream.reading import CheckinSource

BACKLOG = "backlog"
LIVE_RATE, WARM_UP_SECONDS, LIVE_SECONDS = 10_000, 8, 20
QUIX_PYTHON = Path.home() / ".cache" / "tieflow-bench-quix" / "bin" / "python"


def percentiles_row(measure, seconds, at_most_ms):
    median, p99 = (1000 * quantile(seconds, share) for share in (0.5, 0.99))
    row(f"{measure}, p99 in ms", f"median {median:.1f} ms, of {len(seconds):,}", p99, at_most=at_most_ms)


class Bench:
    """`drain` fills the store. The other measures go on from there."""

    def __init__(self, broker, redis, options):
        self.broker, self.redis, self.options = broker, redis, options
        self.connection = Connection.configured(broker.address)
        self.client = tieflow.open(redis.url)
        self.world = workload("world", options.scale)
        (self.checkins,) = CheckinSource(self.world).batches(10**9, in_time_order=True)
        self.latest = self.checkins["time"][-1]
        with tieflow.open(":memory:") as client:  # Also compiles the kernels, as happens once per install.
            client.ingest(self.checkins.slice(len(self.checkins) - 100_000))
            ties = client.ties()
            self.pairs = list(zip(ties["a"].to_pylist(), ties["b"].to_pylist(), strict=True))
            client.pair(*self.pairs[0])

    def worker(self, topic, redis=None):
        return Worker(self.connection, topic, (redis or self.redis).url)

    def sequel(self, count):
        """The last check-ins of the workload once more, moved to just after all that the store holds."""
        rows = self.checkins.slice(max(0, len(self.checkins) - count))
        times = pc.add(rows["time"], pc.subtract(self.latest, rows["time"][0]))
        self.latest = times[-1]
        return rows.set_column(rows.column_names.index("time"), "time", times)

    def costs(self, worker, count):
        """Gives a function that says what each of `count` check-ins has cost since now."""
        processes = {"worker": worker.process, "Redis": self.redis.process}
        before = {name: cpu_s(process) for name, process in processes.items()}
        return lambda: ", ".join(
            f"{(cpu_s(process) - before[name]) / count * 1e6:.1f} µs of {name} CPU"
            for name, process in processes.items()
        )

    def drain(self):
        count = len(self.checkins)
        fed = timed(TIEFLOW, "feed", self.world, "--kafka", self.broker.address, "--topic", BACKLOG)
        with self.worker(BACKLOG) as worker:
            worker.wait_until_reading()
            began, costs, memory = time.perf_counter(), self.costs(worker, count), []
            for share in worker.progress():
                memory.append((share, worker.resident_mb()))
                time.sleep(0.05)
            self.rate = count / (time.perf_counter() - began)
            row("draining a backlog into Redis", f"{self.rate:,.0f} check-ins/s; each {costs()}")
        in_redis = self.redis.client.info("memory")["used_memory"]
        in_kafka = sum(log.stat().st_size for log in self.broker.directory.glob(f"data/{BACKLOG}-*/*.log"))
        row("bytes of a check-in", f"{in_redis / count:.0f} in Redis, {in_kafka / count:.0f} in Kafka")
        feed_rate = count / fed.seconds
        row("`feed` against the drain", f"{feed_rate:,.0f}/s", feed_rate / self.rate, at_least=1)
        tenth, whole = (max(mb for share, mb in memory if share <= limit) for limit in (0.1, 1))
        row("worker memory, whole stream against a tenth", f"{whole:.0f} and {tenth:.0f} MB", whole / tenth)

    def peers(self):
        with RedisServer() as redis:  # `world` is copies of `city`, so a check-in costs the same in both.
            said = timed(
                sys.executable, SHARED / "peers" / "per_event.py", workload("city"), redis.url
            ).output
        for name, rate, target in [
            ("per_event.py", float(re.match(r"[\d,]+", said)[0].replace(",", "")), 12),
            ("a stock no-op Faust agent", self.peer_rate(sys.executable, "faust", 150_000), 6),
            ("a no-op Quix Streams pipeline", self.peer_rate(self.quix_python(), "quix", 1_000_000), None),
        ]:
            row(f"the drain against {name}", f"{rate:,.0f}/s", self.rate / rate, at_least=target)

    def peer_rate(self, python, peer, count):
        script, count = Path(__file__).with_name("live_peers.py"), min(count, len(self.checkins))
        with tempfile.TemporaryDirectory() as directory:
            run = timed(python, script, peer, self.broker.address, BACKLOG, count, directory)
        return float(run.output.split()[-1])

    def quix_python(self):
        python = self.options.quix_python
        if not python.exists():
            timed(sys.executable, "-m", "venv", python.parents[1])
            timed(python, "-m", "pip", "install", "quixstreams")
        return python

    def latency(self):
        self.broker.create_topic("live", 12)
        warm_up, checkins = (self.sequel(LIVE_RATE * seconds) for seconds in (WARM_UP_SECONDS, LIVE_SECONDS))
        with self.worker("live") as worker:
            probes = Probes(self.connection, "live", self.client)
            for _ in range(2):  # The first commit loads the kernels; `restart` times that.
                probes.send()
                probes.wait(worker)
            seconds_to_visible(worker, probes, "live", warm_up, LIVE_RATE)  # The broker's JVM compiles too.
            probes.seconds.clear()
            costs = self.costs(worker, len(checkins))
            seconds = seconds_to_visible(worker, probes, "live", checkins, LIVE_RATE)
            row(f"cost of a check-in at {LIVE_RATE:,}/s", costs())
        percentiles_row(f"produce to visible in `pair` at {LIVE_RATE:,}/s", seconds, 100)

    def queries(self):
        self.broker.create_topic("more", 12)
        checkins, publisher = self.sequel(1_000_000), Publisher(self.connection)
        publisher.send("more", checkins["place"].to_pylist(), encode(checkins))
        publisher.flush()
        seconds, draw = [], random.Random(0)
        with self.worker("more") as worker:
            worker.wait_until_reading()
            for _ in worker.progress():
                seconds += latencies(self.client.pair, [draw.choice(self.pairs)])
                time.sleep(0.004)
        percentiles_row("`pair` while a backlog drains", sorted(seconds), 20)

    def restart(self):
        self.broker.create_topic("restart", 12)
        with RedisServer() as redis, tieflow.open(redis.url) as client:
            client.ingest(self.checkins.slice(0, len(self.checkins) // 100))
            small = self.first_commit_s(redis, client)
        large = self.first_commit_s(self.redis, self.client)
        measure = "process start to first commit, whole store against a hundredth"
        row(measure, f"{large:.2f} and {small:.2f} s", large / small)

    def first_commit_s(self, redis, client):
        probes = Probes(self.connection, "restart", client)
        for _ in range(3):
            probes.send()
            with self.worker("restart", redis) as worker:
                probes.wait(worker)
        return sorted(probes.seconds)[1]


def main():
    measures = ["peers", "latency", "queries", "restart"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the workload `world`")
    parser.add_argument("--only", nargs="*", choices=measures, default=measures, help="after the drain")
    parser.add_argument("--quix-python", type=Path, default=QUIX_PYTHON)
    options = parser.parse_args()
    with KafkaBroker(quick_start=False) as broker, RedisServer() as redis:
        bench = Bench(broker, redis, options)
        header()
        for name in ["drain", *options.only]:
            getattr(bench, name)()


if __name__ == "__main__":
    main()
