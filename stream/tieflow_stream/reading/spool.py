"""Tables kept in order, in memory up to a budget and on disk past it; and sorting them by time."""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import pyarrow as pa

from tieflow_state.columns import to_arrow, view_of
from tieflow_state.errors import BadInput
from tieflow_stream.reading.arrays import Integers, single_chunk

MEMORY_BYTES = 512 << 20
SORT_RUN_ROWS = 2_000_000
MERGE_ROWS = 32_768


class Spool:
    def __init__(self, memory_bytes: int) -> None:
        self._room = memory_bytes
        # A table, or where it lies in the file.
        self._entries: list[pa.Table | tuple[int, int]] = []
        self._file: IO[bytes] | None = None

    def __len__(self) -> int:
        return len(self._entries)

    def __del__(self) -> None:
        if self._file is not None:
            self._file.close()

    def append(self, table: pa.Table) -> None:
        self._room -= table.get_total_buffer_size() if self._entries else 0
        self._entries.append(table if self._room >= 0 else self._write(table))

    def tables(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Table]:
        for entry in self._entries[start:stop]:
            yield self._load(*entry) if isinstance(entry, tuple) else entry

    def _write(self, table: pa.Table) -> tuple[int, int]:
        from tempfile import TemporaryFile, gettempdir

        try:
            # The file has no name, so not even a killed process leaves check-ins behind in it.
            self._file = self._file or TemporaryFile(prefix="tieflow-")  # noqa: SIM115
            start = self._file.seek(0, 2)
            with pa.ipc.new_stream(self._file, table.schema) as writer:
                writer.write_table(table)
            self._file.flush()
        except OSError as error:
            raise BadInput(
                f"an input this large needs room in {gettempdir()} ({error.strerror}); "
                "set TMPDIR to another folder"
            ) from None
        return start, self._file.tell() - start

    def _load(self, start: int, size: int) -> pa.Table:
        assert self._file is not None
        self._file.seek(start)
        return pa.ipc.open_stream(self._file.read(size)).read_all()


def regrouped(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """The same rows in tables of exactly `rows` rows, but for the last."""
    held: list[pa.Table] = []
    room = rows
    for table in tables:
        while table.num_rows >= room:
            held.append(table.slice(0, room))
            yield concatenated(held)
            held, table, room = [], table.slice(room), rows
        if table.num_rows:
            held.append(table)
            room -= table.num_rows
    if held:
        yield concatenated(held)


def concatenated(tables: list[pa.Table]) -> pa.Table:
    return tables[0] if len(tables) == 1 else pa.concat_tables(tables, promote_options="default")


def in_time_order(tables: Iterable[pa.Table], row_count: int) -> Iterator[pa.Table]:
    """An external merge sort."""
    runs = map(_sorted, regrouped(tables, SORT_RUN_ROWS))
    if row_count <= SORT_RUN_ROWS:
        return runs
    spool, readers = Spool(memory_bytes=0), []
    for run in runs:
        start = len(spool)
        for part in regrouped([run], MERGE_ROWS):
            spool.append(part)
        readers.append(spool.tables(start, len(spool)))
    return _merged(readers)


def _merged(runs: list[Iterator[pa.Table]]) -> Iterator[pa.Table]:
    heads = {run: next(run) for run in runs}
    while heads:
        # No row still on disk is earlier than the end of its run's head.
        horizon = min(_times(head)[-1] for head in heads.values())
        ready = []
        for run, head in list(heads.items()):
            count = int(np.searchsorted(_times(head), horizon, side="right"))
            ready.append(head.slice(0, count))
            if (rest := head.slice(count) if count < head.num_rows else next(run, None)) is None:
                del heads[run]
            else:
                heads[run] = rest
        yield _sorted(concatenated(ready))


def _sorted(table: pa.Table) -> pa.Table:
    return table.take(to_arrow(np.argsort(_times(table), kind="stable")))


def _times(table: pa.Table) -> Integers:
    return view_of(single_chunk(table["time"]), np.int64)
