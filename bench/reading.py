"""What the reader's checks cost on a clean file, and how fast it reads everything else.

    python bench/reading.py FILE

FILE is a clean dump in SNAP's layout. Each figure is the best of several runs. The yardstick is a bare
DuckDB read of the same columns, with their types given and nothing checked.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from tieflow_stream.reading import CheckinSource

BARE_QUERY = (
    "from read_csv('{}', delim='\t', header=false, auto_detect=false, columns="
    "{{user: 'varchar', time: 'timestamp', lat: 'double', lon: 'double', place: 'varchar'}})"
)
READERS = {
    "DuckDB": ("import duckdb, pyarrow", f"duckdb.sql({BARE_QUERY!r}.format(path)).to_arrow_table()"),
    "tieflow": ("from tieflow_stream.reading import CheckinSource", "list(CheckinSource(path).batches())"),
}
FORM_ROWS = 1_000_000
# Each form's columns and options for DuckDB's COPY.
FORMS = {
    "CSV": ("*", "format csv"),
    "CSV, all quoted": ("*", "format csv, force_quote *"),
    "CSV, epoch seconds": ("* replace (epoch(time)::bigint as time)", "format csv"),
    "CSV, 31/01/2024 18:00:00": ("*", "format csv, timestampformat '%d/%m/%Y %H:%M:%S'"),
    "CSV, Wed Jan 31 18:00:00 +0000 2024": ("*", "format csv, timestampformat '%a %b %d %H:%M:%S +0000 %Y'"),
    "CSV, 1 time in 10,000 unreadable": (
        "* replace (if(hash(user, time) % 10000 = 0, 'soon', time::varchar) as time)",
        "format csv",
    ),
    "CSV, gzip": ("*", "format csv, compression gzip"),
    "runs of spaces": ("user, place, epoch(time)::bigint as time", "format csv, delimiter ' '"),
    "JSON Lines": ("*", "format json"),
    "Parquet": ("*", "format parquet"),
}


def best_seconds(action: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def read(source: object) -> list[pa.Table]:
    return list(CheckinSource(source).batches())


def fresh_process(reader: str, path: Path) -> list[float]:
    """Seconds to read, seconds to import and read, and processor seconds to read."""
    imports, statement = READERS[reader]
    program = (
        f"from time import perf_counter as now, process_time as busy; path = {str(path)!r}; start = now(); "
        f"{imports}; imported, before = now(), busy(); {statement}; "
        "print(now() - imported, now() - start, busy() - before)"
    )
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    return list(map(float, output.split()[-3:]))


def clean_file(path: Path, runs: int) -> None:
    rounds = [{reader: fresh_process(reader, path) for reader in READERS} for _ in range(runs)]
    for at, what in enumerate(("reading", "imports and reading", "processor time of reading")):
        bare, checked = (min(timings[reader][at] for timings in rounds) for reader in READERS)
        print(f"{what:40} DuckDB {bare:.3f} s, tieflow {checked:.3f} s, ratio {checked / bare:.2f}")


def other_forms(path: Path, runs: int) -> None:
    duckdb.sql(f"create table checkins as {BARE_QUERY.format(path)} limit {FORM_ROWS}")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        for form, (columns, options) in FORMS.items():
            duckdb.sql(f"copy (select {columns} from checkins) to '{copy}' ({options})")
            seconds = best_seconds(partial(read, copy), runs)
            print(f"{form:40} {CheckinSource(copy).read / seconds / 1e6:.1f} M rows/s")


def small_inputs(path: Path) -> None:
    table = next(CheckinSource(path).batches(10_000)).combine_chunks()
    row = [("ann", "cafe", "2024-01-31T18:00:00Z")]
    for what, source in (("one tuple", row), ("an Arrow table of 10,000 rows", table)):
        print(f"{what:40} {best_seconds(partial(read, source), 200) * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    clean_file(arguments.file, arguments.runs)
    other_forms(arguments.file, arguments.runs)
    small_inputs(arguments.file)


if __name__ == "__main__":
    main()
