"""Parquet, with ids dictionary-encoded and read back as plain text."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tieflow_state.arrays import Array
from tieflow_state.columns import to_arrow, to_numpy
from tieflow_state.compiler import kernel


def write(kind: str, batches: Iterator[pa.RecordBatch], out: Path) -> None:
    trimmed = (
        pa.record_batch(list(map(_trimmed, batch.columns)), names=batch.schema.names) for batch in batches
    )
    first = next(trimmed)
    fractions = [field.name for field in first.schema if pa.types.is_floating(field.type)]
    others = [name for name in first.schema.names if name not in fractions]
    with pq.ParquetWriter(
        out,
        first.schema,
        # Scores hardly compress, and trying would double the time of an export.
        compression={name: "snappy" if name in others else "none" for name in first.schema.names},
        use_dictionary=others,
        dictionary_pagesize_limit=1 << 30,
        write_statistics=False,
        write_batch_size=1 << 15,
        store_schema=False,
    ) as writer:
        for batch in chain([first], trimmed):
            writer.write_batch(batch, row_group_size=max(1, len(batch)))


def _trimmed(column: pa.Array) -> pa.Array:
    """A dictionary column without its unused ids, since each row group stores its own dictionary."""
    if not pa.types.is_dictionary(column.type):
        return column
    numbers = to_numpy(column.indices, np.int32, null=-1)
    used = _renumber(numbers, len(column.dictionary))
    ids = column.dictionary.take(to_arrow(used)).cast(pa.string())
    return pa.DictionaryArray.from_arrays(
        to_arrow(numbers, valid=numbers >= 0 if column.null_count else None), ids, safe=False
    )


@kernel
def _renumber(numbers: Array, count: int) -> Array:
    """Renumber from 0 in order of appearance. Returns the old number of each new one."""
    renumbered, used = np.zeros(count, np.int32), np.empty(min(count, len(numbers)), np.int32)
    found = 0
    for at, number in enumerate(numbers):
        if number < 0:
            continue
        if not renumbered[number]:
            used[found] = number
            found += 1
            renumbered[number] = found
        numbers[at] = renumbered[number] - 1
    return used[:found]
