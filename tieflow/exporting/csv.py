"""CSV in which no id or name can act as a spreadsheet formula."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tieflow.tables import plain
from tieflow_stream.files import FORMULA_START


def write(kind: str, batches: Iterator[pa.RecordBatch], out: Path) -> None:
    first = next(batches)
    names = first.schema.names
    if kind == "checkins":
        # The header tells a replay which columns to take the quote off again.
        names = [f"{name}_escaped" if _may_need_guard(first[name]) else name for name in names]
    schema = plain(first.slice(0, 0)).rename_columns(names).schema
    with pa.output_stream(out) as file, pyarrow.csv.CSVWriter(file, schema) as writer:
        for batch in chain([first], batches):
            guarded = pa.record_batch(list(map(_guarded, batch.columns)), names=names)
            writer.write_batch(plain(guarded))


def _may_need_guard(column: pa.Array) -> bool:
    if not pa.types.is_dictionary(column.type):
        return False
    return bool(pc.any(pc.match_substring_regex(column.dictionary, FORMULA_START)).as_py())


def _guarded(column: pa.Array) -> pa.Array:
    if not _may_need_guard(column):
        return column
    guarded = pc.replace_substring_regex(column.dictionary, FORMULA_START, "'\\1")
    return pa.DictionaryArray.from_arrays(column.indices, guarded, safe=False)
