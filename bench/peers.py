"""tieflow on Redis beside the per-event and DuckDB peers, and the embedded store beside Redis.

usage: python bench/peers.py [--runs N] [SECTION...]     sections: ingest batch crowds queries scale
Each figure is the median of N runs, the programs taking turns. Answers are checked along the way.
"""

import argparse
import random
import re
import statistics
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import agreement
import tieflow
from harness import SHARED, TIEFLOW, Run, header, latencies, median_run, quantile, row, timed, workload
from servers.redis import RedisServer
from tieflow_stream.reading import CheckinSource

LIVE_BATCH, LIVE_BATCHES = 10_000, 30


class Bench:
    def __init__(self, server, folder, runs):
        self.server, self.folder, self.runs = server, folder, runs
        self.file = folder / "store.db"
        self.per_event, self.world_seconds = cache(self._per_event), cache(self._world_seconds)

    def empty(self):
        self.server.client.flushall()
        self.server.client.memory_purge()
        for path in self.folder.glob("store.db*"):
            path.unlink()

    def redis_bytes(self):
        return self.server.client.info("memory")["used_memory"]

    def replay(self, path, store=None):
        self.empty()
        return timed(TIEFLOW, "replay", path, "--store", store or self.server.url)

    def typical_replay(self, path, store=None):
        return median_run([self.replay(path, store) for _ in range(self.runs)])

    def replay_and_export(self, path, store=None):
        runs = [self.replay(path, store)]
        for kind in ("ties", "influence"):
            (out := self.folder / f"{kind}.parquet").unlink(missing_ok=True)
            runs.append(timed(TIEFLOW, "export", kind, out, "--store", store or self.server.url))
        return Run(
            sum(run.seconds for run in runs), max(run.peak_bytes for run in runs) + self.redis_bytes(), ""
        )

    def _per_event(self):
        """The peer's own figures: check-ins per second, and Redis bytes per check-in."""
        figures = []
        for _ in range(self.runs):
            self.empty()
            run = timed(sys.executable, SHARED / "peers" / "per_event.py", workload("city"), self.server.url)
            figures.append([int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", run.output)])
        with tieflow.open(self.server.url) as client:
            client.ingest(workload("city"))
            agreement.same_pairs_met(client, self.server.client)
        return sorted(figures)[len(figures) // 2]

    def _world_seconds(self):
        return self.typical_replay(workload("world")).seconds

    def start_up(self):
        (one := self.folder / "one.tsv").write_text("1\t2024-01-01T00:00:00Z\t1.5\t2.5\t7\n")
        return self.typical_replay(one).seconds

    def round_trip(self):
        return statistics.median(latencies(self.server.client.ping, [()] * 5000))

    def ingest(self):
        (peer_rate, peer_bytes), path = self.per_event(), workload("world")
        rate = rows_in(path) / self.world_seconds()
        row(
            "replay `world`, whole process",
            f"{rate:,.0f}/s; per-event {peer_rate:,}/s",
            rate / peer_rate,
            100,
        )
        self.replay(path)
        size = self.redis_bytes() / rows_in(path)
        row("Redis bytes per check-in", f"{size:.0f}; per-event {peer_bytes}", peer_bytes / size, 8)
        seconds = self.typical_replay(path, self.file).seconds
        row("replay `world`, embedded", f"{seconds:.2f} s", seconds / self.world_seconds(), at_most=2)
        live, embedded = (self.live_rate(path, store) for store in (self.server.url, self.file))
        row("batches of 10,000 into loaded `world`", f"{live:,.0f}/s", live / peer_rate, 15)
        row("the same, embedded", f"{embedded:,.0f}/s", live / embedded, at_most=2)

    def live_rate(self, path, store):
        (checkins,) = CheckinSource(path).batches()
        first = len(checkins) - LIVE_BATCH * LIVE_BATCHES
        rates = []
        for _ in range(self.runs):
            self.empty()
            with tieflow.open(store) as client:
                client.ingest(checkins.slice(0, first))
                start = time.perf_counter()
                for at in range(first, len(checkins), LIVE_BATCH):
                    client.ingest(checkins.slice(at, LIVE_BATCH))
                rates.append(LIVE_BATCH * LIVE_BATCHES / (time.perf_counter() - start))
        return statistics.median(rates)

    def batch(self):
        for name, target in {"dense": 1, "sensors": 5, "world": 2}.items():
            path, theirs, ours, embedded = workload(name), [], [], []
            (out := self.folder / name).mkdir()
            for _ in range(self.runs):
                self.empty()
                theirs.append(timed(sys.executable, SHARED / "peers" / "duckdb_batch.py", path, out))
                embedded.append(self.replay_and_export(path, self.file))
                ours.append(self.replay_and_export(path))
            agreement.same_exports(self.folder, out)
            theirs, ours, embedded = map(median_run, (theirs, ours, embedded))
            figures = f"{ours.seconds:.2f} s; DuckDB {theirs.seconds:.2f} s"
            row(f"replay and both exports, `{name}`", figures, theirs.seconds / ours.seconds, target)
            row("the same, embedded", f"{embedded.seconds:.2f} s", embedded.seconds / ours.seconds, at_most=2)
            if name == "world":
                figures = f"{ours.peak_bytes / 1e9:.2f} GB; DuckDB {theirs.peak_bytes / 1e9:.2f} GB"
                row("peak memory on `world`, with Redis", figures, theirs.peak_bytes / ours.peak_bytes, 2)

    def crowds(self):
        start_up = self.start_up()
        usual = (self.world_seconds() - start_up) / rows_in(workload("world"))
        for name in ("stadium", "season"):
            run = self.typical_replay(path := workload(name))
            each, peak = (run.seconds - start_up) / rows_in(path), run.peak_bytes + self.redis_bytes()
            figures = f"{each * 1e6:.2f} µs; `world` {usual * 1e6:.2f} µs; {peak / 1e9:.2f} GB with Redis"
            row(f"`{name}`, time per check-in, start-up aside", figures, each / usual, at_most=5)
            with tieflow.open(self.server.url) as client:
                agreement.exact_for_one_user(client, path, "4321")

    def queries(self):
        for name in ("world", "dense"):
            self.replay(workload(name))
            timed(TIEFLOW, "replay", workload(name), "--store", self.file)
            with tieflow.open(self.server.url) as client, tieflow.open(self.file) as embedded:
                ties, draw = client.ties(), random.Random(0)
                met = list(zip(ties["a"].to_pylist(), ties["b"].to_pylist(), strict=True))
                pairs = draw.sample(met, 3000)
                users = [
                    (user,) for user in draw.sample(sorted({user for pair in met for user in pair}), 1000)
                ]
                del met
                world = name == "world"
                for query, arguments, targets in (
                    ("pair", pairs, (8, 50)),
                    ("top", users, (world and 60, None)),
                ):
                    for each in (client, embedded):
                        latencies(getattr(each, query), arguments[:100])
                    trip, seconds = self.round_trip(), latencies(getattr(client, query), arguments)
                    for label, share, target in zip(("median", "p99"), (0.5, 0.99), targets, strict=True):
                        figures = f"{quantile(seconds, share) * 1e6:,.0f} µs; round trip {trip * 1e6:.0f} µs"
                        row(
                            f"`{query}` on `{name}`, {label}",
                            figures,
                            quantile(seconds, share) / trip,
                            at_most=target,
                        )
                    median = quantile(latencies(getattr(embedded, query), arguments), 0.5)
                    row(
                        "the median, embedded",
                        f"{median * 1e6:,.0f} µs",
                        median / quantile(seconds, 0.5),
                        at_most=2,
                    )
        ours = median_run(
            [timed(TIEFLOW, "pair", *pairs[0], "--store", self.server.url) for _ in range(7)]
        ).seconds
        bare = median_run([timed(sys.executable, "-c", "import numba") for _ in range(7)]).seconds
        row(
            "`tieflow pair`, whole process",
            f"{ours:.2f} s; `import numba` {bare:.2f} s",
            ours / bare,
            at_most=3,
        )

    def scale(self):
        for name, people in {"sensors": 200, "stadium": 50_000}.items():
            replays, medians = [], []
            for scale in (1, 10):
                replays.append(self.typical_replay(workload(name, scale)).seconds)
                draw = random.Random(0)
                pairs = [draw.sample(range(people), 2) for _ in range(1000)]
                with tieflow.open(self.server.url) as client:
                    medians.append(quantile(latencies(client.pair, pairs), 0.5))
            figures = f"{replays[1]:.2f} s; scale 1 {replays[0]:.2f} s"
            row(f"replay `{name}` at scale 10", figures, replays[1] / replays[0], at_most=13)
            figures = f"{medians[1] * 1e6:,.0f} µs; scale 1 {medians[0] * 1e6:,.0f} µs"
            row(f"`pair` on `{name}` at scale 10", figures, medians[1] / medians[0], at_most=2)


@cache
def rows_in(path):
    with path.open("rb") as lines:
        return sum(1 for _ in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["ingest", "batch", "crowds", "queries", "scale"])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with RedisServer() as server, tempfile.TemporaryDirectory() as folder:
        bench = Bench(server, Path(folder), arguments.runs)
        bench.replay_and_export(workload("dense"))  # compiles the kernels if need be
        header()
        for section in arguments.sections:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
