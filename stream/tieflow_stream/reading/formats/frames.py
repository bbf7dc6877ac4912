"""Inputs that already have columns or cells: Arrow, pandas, polars, Parquet, tuples and dicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_stream.ids import value_text
from tieflow_stream.reading.arrays import single_chunk, text_column
from tieflow_stream.reading.formats.inputs import (
    PIECE_ROWS,
    SAMPLE_ROWS,
    Input,
    Job,
    Piece,
    Wanted,
    columns_of,
    joined,
)
from tieflow_stream.reading.formats.streams import File
from tieflow_stream.reading.roles import Roles
from tieflow_stream.reading.values.identifiers import as_text

_TABLE_PIECE_ROWS = 4 * PIECE_ROWS


class TableInput(Input):
    name, format, in_memory = "table", "table in memory", True

    def __init__(self, table: pa.Table) -> None:
        self._table, self.header, self.width = table, table.column_names, table.num_columns

    def sample(self, position: int) -> list[str]:
        texts = as_text(_plain(self._table.column(position).slice(0, SAMPLE_ROWS))).to_pylist()
        return [text.strip() for text in texts if text and text.strip()]

    def is_typed(self, position: int) -> bool:
        kind = self._table.field(position).type
        return bool(pa.types.is_timestamp(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind))

    def jobs(self, wanted: Wanted) -> Iterator[Job]:
        table = self._table.select(list(wanted))
        for start in range(0, table.num_rows, _TABLE_PIECE_ROWS):
            yield partial(_table_pieces, table.slice(start, _TABLE_PIECE_ROWS), wanted)


class ParquetInput(TableInput):
    format, in_memory = "Parquet", False

    def __init__(self, file: File) -> None:
        from pyarrow.parquet import ParquetFile

        self._file, self.name, self._open = file, file.name, partial(ParquetFile, file.path, pre_buffer=False)
        with file.failing_clearly(), self._open() as parquet:
            first = list(islice(parquet.iter_batches(SAMPLE_ROWS), 1))
            super().__init__(pa.Table.from_batches(first, parquet.schema_arrow))

    def jobs(self, wanted: Wanted) -> Iterator[Job]:
        names = [self._table.field(position).name for position in wanted]
        with self._file.failing_clearly(), self._open() as parquet:
            for batch in parquet.iter_batches(_TABLE_PIECE_ROWS, columns=names):
                yield partial(_table_pieces, pa.Table.from_batches([batch]).select(names), wanted)


class RowsInput(Input):
    """Rows of Python values. Where `rows` is an iterator, it is read only once."""

    def __init__(self, rows: Iterable[Sequence[object]], header: list[str], name: str, format: str) -> None:
        self.header, self.width, self.name, self.format = header, len(header), name, format
        self._head = list(islice(rows, SAMPLE_ROWS))
        self._rows = chain(self._head, rows) if isinstance(rows, Iterator) else rows

    def sample(self, position: int) -> list[str]:
        texts = (value_text(row[position]) for row in self._head if position < len(row))
        return [text.strip() for text in texts if text and text.strip()]

    def can_restart(self) -> bool:
        return not isinstance(self._rows, Iterator)

    def jobs(self, wanted: Wanted) -> Iterator[Job]:
        rows = iter(self._rows)
        while some := list(islice(rows, PIECE_ROWS)):
            yield partial(self._pieces, some, wanted)

    def _pieces(self, rows: list[Sequence[object]], wanted: Wanted) -> list[Piece]:
        return [Piece(columns_of(rows, wanted), len(rows), lambda row: joined(rows[row]))]


def frame_input(frame: Any) -> TableInput:
    """`frame` is a pandas DataFrame, or anything that offers Arrow's stream interface."""
    if isinstance(frame, pa.Table):
        return TableInput(frame)
    if not hasattr(frame, "iloc"):
        return TableInput(pa.table(frame.collect() if hasattr(frame, "collect") else frame))
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [_pandas_column(frame.iloc[:, position]) for position in range(frame.shape[1])]
    return TableInput(pa.Table.from_arrays(columns, [str(name) for name in frame.columns]))


def tuples_input(rows: Iterable[Any], roles: Roles) -> RowsInput:
    """Tuples hold the roles in order."""
    checked = _checked_tuples(rows, len(roles))
    rows = list(checked) if isinstance(rows, Sequence) else checked
    tuples = RowsInput(rows, [role.name for role in roles], "the rows", "rows in memory")
    tuples.in_memory = True
    return tuples


def records_input(
    records: Sequence[Mapping[str, object]], name: str, format: str, in_memory: bool
) -> RowsInput:
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    rows = RowsInput(
        [[record.get(key) for key in keys] for record in records], list(map(str, keys)), name, format
    )
    rows.in_memory = in_memory
    return rows


def _checked_tuples(rows: Iterable[Any], most: int) -> Iterator[Sequence[object]]:
    for number, row in enumerate(rows, 1):
        if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__") or len(row) > most:
            raise BadInput(f"row {number} is not a tuple of at most {most} values")
        yield row


def _pandas_column(series: Any) -> pa.Array:
    # Arrow would refuse a mix of types, and would give a time with no zone the zone of its neighbours.
    if series.dtype == object:
        return text_column(series.tolist())
    try:
        return pa.array(series, from_pandas=True)
    except pa.ArrowException:
        return text_column(series.tolist())


def _plain(column: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        values = column.type.value_type
        values = pa.string() if pa.types.is_string_view(values) else values
        column = column.cast(pa.dictionary(column.type.index_type, values)).cast(values)
    return single_chunk(column)


def _table_pieces(table: pa.Table, wanted: Wanted) -> list[Piece]:
    columns = {position: _plain(column) for position, column in zip(wanted, table.columns, strict=True)}

    def row_text(row: int) -> str:
        return joined([as_text(column.slice(row, 1))[0].as_py() for column in columns.values()])

    return [Piece(columns, table.num_rows, row_text)]
