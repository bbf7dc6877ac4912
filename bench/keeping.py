"""Publishing, checking, backing up and erasing, each beside the time that a replay of the same data takes.

python bench/keeping.py [WORKLOAD]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tieflow
from harness import TIEFLOW, header, row, timed, workload
from servers.redis import RedisServer


def main(name="world"):
    with RedisServer() as server, tempfile.TemporaryDirectory() as folder:
        store, backup = ("--store", server.url), Path(folder) / "backup.zip"
        replay = timed(TIEFLOW, "replay", workload(name), *store)

        def report(measure, *command, figures=lambda: ""):
            server.client.config_resetstat()
            run = timed(TIEFLOW, *command)
            shown = f"{run.seconds:.2f} s, {run.peak_bytes / 1e6:,.0f} MB{figures()}"
            row(f"{name}: {measure}", shown, run.seconds / replay.seconds)

        def scripts():
            stats = server.client.info("commandstats")["cmdstat_eval"]
            added = server.client.info("memory")["used_memory"] - used
            return f"; {stats['usec_per_call'] / 1000:.1f} ms a script; Redis grows by {added / 1e6:,.0f} MB"

        client = tieflow.open(server.url)
        history = client.history()
        by_activity = np.bincount(history.users).argsort()
        ids = history.user_ids.to_pylist()
        middle, tenth_ms = len(ids) // 2, int(np.quantile(history.times_ms, 0.1))
        del history

        header()
        row(f"{name}: replay, which each ratio is to", f"{replay.seconds:.2f} s, {len(ids):,} users")
        report("check", "check", *store)
        report(
            "backup", "backup", backup, *store, figures=lambda: f"; {backup.stat().st_size / 1e6:.0f} MB file"
        )
        report("restore", "restore", backup, *store, "--namespace", "copy")
        tieflow.open(server.url, "copy").drop()
        report("forget the busiest user", "forget", ids[by_activity[-1]], "--yes", *store)
        tieflow.forget(client, ids[by_activity[middle - 1]])
        start = time.perf_counter()
        tieflow.forget(client, ids[by_activity[middle]])
        row(f"{name}: forget a median user, from Python", f"{time.perf_counter() - start:.3f} s")
        used = server.client.info("memory")["used_memory"]
        report("publish", "publish", *store, figures=scripts)
        report("publish again", "publish", *store)
        report("forget a published user", "forget", ids[by_activity[middle + 1]], "--yes", *store)
        report("expire the oldest tenth", "expire", "--before", tenth_ms, "--yes", *store)
        timed(TIEFLOW, "check", *store)


if __name__ == "__main__":
    main(*sys.argv[1:])
