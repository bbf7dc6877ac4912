"""JSON Lines, and a file that is one JSON array of objects."""

import json
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import msgspec
import pyarrow as pa
from pyarrow import json as arrow_json

from tieflow_stream.reading.arrays import single_chunk, text_column
from tieflow_stream.reading.formats.delimited import line_count
from tieflow_stream.reading.formats.frames import RowsInput, records_input
from tieflow_stream.reading.formats.inputs import SAMPLE_ROWS, Input, Job, Piece, Wanted
from tieflow_stream.reading.formats.streams import NOT_UTF8, File

MAX_ARRAY_BYTES = 256 << 20

_ARROW_TYPES = {frozenset({int}): pa.int64(), frozenset({float}): pa.float64()}


class JsonLinesInput(Input):
    unit = "line"

    def __init__(self, file: File, head: bytes) -> None:
        self._file, self.name, self.format = file, file.name, file.describe("JSON Lines")
        decoded = map(_decode, head.split(b"\n")[:SAMPLE_ROWS])
        self._records = [record for record in decoded if isinstance(record, dict)]
        if not self._records:
            raise file.error("is not JSON Lines, which has one whole object on each line")
        self._keys = list(dict.fromkeys(key for record in self._records for key in record))
        self.header, self.width = self._keys, len(self._keys)

    def sample(self, position: int) -> list[str]:
        texts = text_column([record.get(self._keys[position]) for record in self._records]).to_pylist()
        return [text.strip() for text in texts if text and text.strip()]

    def late_column(self, name: str) -> int | None:
        if name in self._keys:
            return None
        self._keys.append(name)
        return len(self._keys) - 1

    def jobs(self, wanted: Wanted) -> Iterator[Job]:
        keys = {position: self._keys[position] for position in wanted}
        schema = pa.schema({key: self._type_of(key) for key in keys.values()})
        for block in self._file.blocks():
            yield partial(_parse, block, keys, schema)

    def _type_of(self, key: str) -> pa.DataType:
        types = frozenset(type(record[key]) for record in self._records if record.get(key) is not None)
        return _ARROW_TYPES.get(types, pa.string())


def json_array_input(file: File) -> RowsInput:
    text = bytearray()
    with file.failing_clearly(), file.open() as stream:
        text += stream.read(MAX_ARRAY_BYTES + 1)
    if len(text) > MAX_ARRAY_BYTES:
        raise file.error(f"is a JSON array of more than {MAX_ARRAY_BYTES >> 20} MiB; write it as JSON Lines")
    try:
        records = msgspec.json.decode(text, type=list[dict[str, Any]])
    except UnicodeDecodeError:
        raise file.error(NOT_UTF8) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise file.error(f"is not a JSON array of objects: {error}") from None
    return records_input(records, file.name, file.describe("JSON array"), in_memory=False)


def _parse(block: bytes, keys: dict[int, str], schema: pa.Schema) -> list[Piece]:
    lines = cache(partial(block.removesuffix(b"\n").split, b"\n"))

    def text(line: int) -> str:
        return lines()[line].decode(errors="replace").rstrip("\r")

    if (table := _parse_with_arrow(block, schema)) is not None:
        return [Piece({at: single_chunk(table[key]) for at, key in keys.items()}, table.num_rows, text)]
    records, row_lines, broken = [], [], []
    for number, line in enumerate(lines()):
        record = _decode(line)
        if isinstance(record, dict):
            records.append(record)
            row_lines.append(number)
        elif line.strip():
            broken.append((number, record, text(number)))
    columns = {at: text_column([record.get(key) for record in records]) for at, key in keys.items()}
    return [Piece(columns, len(lines()), lambda row: text(row_lines[row]), row_lines, broken)]


def _parse_with_arrow(block: bytes, schema: pa.Schema) -> pa.Table | None:
    """None unless each line is one object, with values of the expected types."""
    try:
        table = arrow_json.read_json(
            pa.BufferReader(block),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return table if table.num_rows == line_count(block) else None


def _decode(line: bytes) -> dict[str, Any] | str:
    """The object on a line, or why there is none."""
    try:
        # Python's own decoder, because Python's own encoder writes NaN for a missing number.
        record = json.loads(line.decode())
    except UnicodeDecodeError:
        return f"the text {NOT_UTF8}"
    except (ValueError, RecursionError):
        return "the line is not valid JSON"
    return record if isinstance(record, dict) else "the line is not a JSON object"
