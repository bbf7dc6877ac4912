"""What the benchmarks share: workloads, a Redis, timed processes and the table of results."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
WORKLOADS = Path(os.environ.get("TIEFLOW_WORKLOADS", ROOT / ".cache" / "workloads"))
TIEFLOW = Path(sys.executable).with_name("tieflow")

sys.path.insert(0, str(ROOT / "tests"))


def workload(name, scale=1):
    """The path of a workload, which is generated on first use."""
    path = WORKLOADS / (f"{name}.tsv" if scale == 1 else f"{name}-x{scale}.tsv")
    if not path.exists():
        WORKLOADS.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        timed(sys.executable, SHARED / "tools" / "workloads.py", name, partial, scale)
        partial.rename(path)
    return path


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    output: str


def timed(*command):
    """Run a whole process."""
    # GNU time starts the command, because a child's peak memory includes that of a large parent.
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        arguments = ["/usr/bin/time", "-f", "%M", "-o", report.name, *map(str, command)]
        finished = subprocess.run(arguments, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if finished.returncode:
            sys.exit(f"{command} failed:\n{finished.stderr}")
        return Run(seconds, 1024 * int(report.read()), finished.stdout)


def median_run(runs):
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def latencies(call, arguments):
    """Seconds per call, sorted."""
    seconds = []
    for each in arguments:
        start = time.perf_counter()
        call(*each)
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)


def quantile(ordered, share):
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def row(measure, figures, ratio=None, at_least=None, at_most=None):
    """Print one line of a Markdown table."""
    target = f"≥ {at_least:g}" if at_least else f"≤ {at_most:g}" if at_most else ""
    missed = (at_least and ratio < at_least) or (at_most and ratio > at_most)
    shown = "" if ratio is None else f"{ratio:.3g}"
    print(f"| {measure} | {figures} | {shown} | {target}{' **missed**' if missed else ''} |", flush=True)


def header():
    print("| measure | figures | ratio | target |\n|---|---|---|---|")
