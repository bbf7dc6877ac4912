"""Writing streams of batches to Parquet, CSV or GraphML."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_stream.files import written_whole

_FORMATS = {".parquet": "parquet", ".csv": "csv", ".csv.gz": "csv", ".graphml": "graphml"}


def check_target(kind: str, out: Path) -> str:
    """The format that the file's name asks for. Refuses a bad target before the long work."""
    chosen = next((name for suffix, name in _FORMATS.items() if out.name.lower().endswith(suffix)), None)
    if chosen is None:
        raise BadInput(f"cannot tell the format of {str(out)!r}; end its name with {', '.join(_FORMATS)}")
    if chosen == "graphml" and kind not in ("ties", "influence"):
        raise BadInput(f"GraphML holds ties or influence, not {kind}")
    if not out.parent.is_dir():
        raise BadInput(f"cannot write {str(out)!r}: there is no folder {str(out.parent)!r}")
    return chosen


def write(kind: str, batches: Iterator[pa.RecordBatch], out: Path) -> int:
    """Returns the number of rows. The file appears whole or not at all."""
    writer = import_module(f"tieflow.exporting.{check_target(kind, out)}")
    rows = 0

    def computed_ahead() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        with ThreadPoolExecutor(1) as background:
            coming = background.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = background.submit(next, batches, None)
                rows += len(batch)
                yield batch

    with written_whole(out) as draft:
        writer.write(kind, computed_ahead(), draft)
    return rows
