"""The live path's speed table: one broker, one Redis and one worker on this machine.

usage: python bench/live.py [--workload FILE] [--only NAME ...] [--quix-python PYTHON]

It takes about six minutes. Quix Streams is installed into an environment of its own under .cache/.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path

import numpy as np
import psutil

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import tieflow  # noqa: E402
from live_worker import TIEFLOW, Probes, Worker, seconds_to_visible  # noqa: E402
from servers.kafka import KafkaBroker  # noqa: E402
from servers.redis import RedisServer  # noqa: E402
from tieflow_stream.live.connection import Connection  # noqa: E402
from tieflow_stream.reading import CheckinSource  # noqa: E402

SHARED = ROOT.parent / "shared"
BACKLOG = "backlog"
LIVE_RATE, LIVE_SECONDS = 10_000, 30


def row(measure, result, target=""):
    print(f"| {measure} | {result} | {target} |", flush=True)


def percentiles(seconds):
    median, p99 = np.percentile(seconds, [50, 99]) * 1000
    return f"median {median:.1f} ms, p99 {p99:.1f} ms, of {len(seconds):,}"


def output(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, **options
    ).stdout


class Bench:
    def __init__(self, broker, directory, options):
        self.broker, self.directory, self.options = broker, directory, options
        self.connection = Connection.configured(broker.address)
        self.world = options.workload or self.workload("world")
        (self.checkins,) = CheckinSource(self.world).batches(10**9, in_time_order=True)
        began = time.perf_counter()
        output(*TIEFLOW, "feed", self.world, "--kafka", broker.address, "--topic", BACKLOG)
        self.feed_rate = len(self.checkins) / (time.perf_counter() - began)
        self.warm_up()

    def workload(self, name):
        path = self.directory / f"{name}.tsv"
        output(sys.executable, SHARED / "tools" / "workloads.py", name, path)
        return path

    def warm_up(self):
        """Compiles the kernels, which happens once after an install."""
        with tieflow.open(":memory:") as client:
            client.ingest(self.checkins.slice(0, 100_000))
            ties = client.ties()
            self.pairs = list(zip(ties["a"].to_pylist(), ties["b"].to_pylist(), strict=True))
            client.pair(*self.pairs[0])

    def worker(self, redis, *flags, topic=BACKLOG):
        return Worker(self.connection, topic, redis.url, self.directory, *flags)

    def drained(self, *flags):
        """Rate from the first fetch to the last commit; costs per check-in; memory along the way."""
        count = len(self.checkins)
        with RedisServer() as redis, self.worker(redis, *flags) as worker:
            worker.wait_until_reading()
            began, cpu_before, memory = time.perf_counter(), worker.cpu_s(), []
            for share in worker.progress():
                memory.append((share, worker.resident_mb()))
                time.sleep(0.05)
            return {
                "rate": count / (time.perf_counter() - began),
                "worker_us": (worker.cpu_s() - cpu_before) / count * 1e6,
                "redis_us": sum(psutil.Process(redis.process.pid).cpu_times()[:2]) / count * 1e6,
                "redis_bytes": redis.client.info("memory")["used_memory"] / count,
                "tenth_mb": max(mb for share, mb in memory if share <= 0.1),
                "whole_mb": max(mb for _, mb in memory),
            }

    @cached_property
    def default_run(self):
        return self.drained()

    def peer_rate(self, python, peer, count):
        script = Path(__file__).with_name("live_peers.py")
        count = min(count, len(self.checkins))
        return float(
            output(python, script, peer, self.broker.address, BACKLOG, count, cwd=self.directory).split()[-1]
        )

    def drain(self):
        run = self.default_run
        row("draining a backlog into Redis", f"{run['rate']:,.0f} check-ins/s")
        costs = (
            "{worker_us:.1f} µs of worker CPU, {redis_us:.1f} µs of Redis CPU, {redis_bytes:.0f} B of Redis"
        )
        row("cost of a check-in while draining", costs.format(**run))
        row(
            "`feed`, whole process",
            f"{self.feed_rate:,.0f}/s, {self.feed_rate / run['rate']:.1f}x the drain",
            "1x",
        )

    def peers(self):
        with RedisServer() as redis:
            said = output(sys.executable, SHARED / "peers" / "per_event.py", self.workload("city"), redis.url)
        rates = [
            ("per_event.py on `city`", float(re.match(r"[\d,]+", said)[0].replace(",", "")), "12x"),
            ("a stock no-op Faust agent", self.peer_rate(sys.executable, "faust", 200_000), "6x"),
            (
                "a no-op Quix Streams pipeline",
                self.peer_rate(self.quix_python(), "quix", 2_000_000),
                "report",
            ),
        ]
        for name, rate, target in rates:
            row(
                f"the drain against {name}",
                f"{self.default_run['rate'] / rate:.1f}x its {rate:,.0f}/s",
                target,
            )

    def quix_python(self):
        python = self.options.quix_python or ROOT / ".cache" / "quix" / "bin" / "python"
        if not self.options.quix_python:
            output(sys.executable, "-m", "venv", python.parents[1])
            output(python, "-m", "pip", "install", "quixstreams")
        return python

    def memory(self):
        for name, run in [
            ("the default", self.default_run),
            ("20,000", self.drained("--batch-size", 20_000)),
        ]:
            result = (
                "{tenth_mb:.0f} MB over a tenth of the stream, {whole_mb:.0f} MB over all, at {rate:,.0f}/s"
            )
            row(f"worker memory with {name} `--batch-size`", result.format(**run), "flat")

    def queries(self):
        with RedisServer() as redis, tieflow.open(redis.url) as client:
            client.ingest(self.checkins.slice(0, 100_000))
            seconds, draw = [], random.Random(0)
            with self.worker(redis) as worker:
                worker.wait_until_reading()
                for _ in worker.progress():
                    for pair in draw.choices(self.pairs, k=20):
                        began = time.perf_counter()
                        client.pair(*pair)
                        seconds.append(time.perf_counter() - began)
                        time.sleep(0.005)
        row("`pair` while a backlog drains", percentiles(seconds), "p99 under 20 ms")

    def latency(self):
        """The end of the workload arrives live, at a store that holds all that came before."""
        held = max(1, len(self.checkins) - LIVE_RATE * LIVE_SECONDS)
        self.broker.create_topic("live", 12)
        with RedisServer() as redis, tieflow.open(redis.url) as client:
            client.ingest(self.checkins.slice(0, held))
            with self.worker(redis, topic="live") as worker:
                probes = Probes(self.connection, "live", client)
                for _ in range(2):  # The first commit loads the kernels; `restart` times that.
                    probes.send()
                    probes.wait(worker)
                probes.seconds.clear()
                processes = [worker.process, psutil.Process(redis.process.pid)]
                before = [sum(process.cpu_times()[:2]) for process in processes]
                seconds = seconds_to_visible(worker, probes, "live", self.checkins.slice(held), LIVE_RATE)
                used = [
                    sum(each.cpu_times()[:2]) - then for each, then in zip(processes, before, strict=True)
                ]
        row(f"produce to visible in `pair`, at {LIVE_RATE:,}/s", percentiles(seconds), "p99 under 100 ms")
        worker_us, redis_us = (cpu_s / (len(self.checkins) - held) * 1e6 for cpu_s in used)
        row(
            "cost of a check-in at that rate",
            f"{worker_us:.0f} µs of worker CPU, {redis_us:.0f} µs of Redis CPU",
        )

    def restart(self):
        self.broker.create_topic("restart", 12)
        for held in (len(self.checkins) // 100, len(self.checkins)):
            with RedisServer() as redis, tieflow.open(redis.url) as client:
                client.ingest(self.checkins.slice(0, held))
                probes = Probes(self.connection, "restart", client)
                for _ in range(3):
                    probes.send()
                    with self.worker(redis, topic="restart") as worker:
                        probes.wait(worker)
            result = f"{np.median(probes.seconds):.2f} s"
            row(f"process start to first commit, {held:,} check-ins stored", result, "does not grow")


def main():
    measures = ["drain", "peers", "latency", "queries", "memory", "restart"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", type=Path, help="a file of check-ins; by default `world` is generated")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    parser.add_argument("--quix-python", type=Path, help="an interpreter that already has quixstreams")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory, KafkaBroker(quick_start=False) as broker:
        bench = Bench(broker, Path(directory), options)
        print("| measure | result | target |\n|---|---|---|")
        for name in options.only:
            getattr(bench, name)()


if __name__ == "__main__":
    main()
