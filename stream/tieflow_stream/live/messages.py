"""One JSON message for each check-in, to and from columnar batches."""

from codecs import BOM_UTF8
from contextlib import suppress
from itertools import chain
from types import NoneType
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_stream.live.fields import Fields
from tieflow_stream.live.inbox import DeadLetter, Fetch, Parcel
from tieflow_stream.reading import ReadOptions, text_column, to_checkins

MAX_MESSAGE_BYTES = 1 << 20
# Of a dead letter. Escaped as JSON, this much still fits the 1 MB that brokers accept by default.
KEPT_BYTES = 64 << 10

_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64()}
_UNREADABLE = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)


class Decoder:
    """Applies the same rules as the file reader. What a message gives never depends on its neighbours."""

    def __init__(self, fields: Fields, options: ReadOptions) -> None:
        self._fields = fields
        self._options = options
        self.checkins([b"{}"])  # Refuses bad options now, not at the first message.

    def decode(self, fetch: Fetch) -> Parcel:
        values = list(chain.from_iterable(run.values for run in fetch.runs))
        checkins, causes = self.checkins(values)
        letters = []
        if causes:
            sources = [(run.partition, offset) for run in fetch.runs for offset in run.offsets]
            for index, cause in sorted(causes.items()):
                value = values[index] or b""
                letters.append(DeadLetter(*sources[index], cause, len(value), value[:KEPT_BYTES]))
        ranges = {run.partition: range(run.start, run.end) for run in fetch.runs}
        tombstones = len(values) - len(checkins) - len(letters)
        return Parcel(fetch.plan, ranges, checkins, letters, tombstones, fetch.oldest_timestamp_ms)

    def checkins(self, values: list[bytes | None]) -> tuple[pa.Table, dict[int, str]]:
        """The good check-ins in order, and why each bad one is bad, by index. Null values are neither."""
        rows, indexes, causes = self._parse(values)
        columns = {name: _array(column) for name, column in self._fields.columns(rows).items()}
        raw = pa.Table.from_arrays(list(columns.values()), list(columns))
        checkins, rejected = to_checkins(raw, self._options)
        return checkins, causes | {indexes[row]: cause for row, cause in rejected}

    def _parse(self, values: list[Any]) -> tuple[list[Any], range | list[int], dict[int, str]]:
        parse = self._fields.parse
        with suppress(TypeError, *_UNREADABLE):
            if max(map(len, values), default=0) <= MAX_MESSAGE_BYTES:
                return list(map(parse, values)), range(len(values)), {}
        rows, indexes, causes = [], [], {}
        for index, value in enumerate(values):
            if value is None:
                continue
            if len(value) > MAX_MESSAGE_BYTES:
                causes[index] = f"the message has {len(value)} bytes, and the limit is {MAX_MESSAGE_BYTES}"
                continue
            try:
                rows.append(parse(value.removeprefix(BOM_UTF8)))
                indexes.append(index)
            except _UNREADABLE as error:
                causes[index] = _cause(error, value)
        return rows, indexes, causes


def encode(checkins: pa.Table) -> list[bytes]:
    """
    >>> batch, _ = to_checkins(pa.table({"user": ["ann"], "place": ["cafe"], "time": [1700000000]}))
    >>> encode(batch)
    [b'{"user":"ann","place":"cafe","time":"2023-11-14T22:13:20.000Z"}']
    """
    names = checkins.column_names
    message = msgspec.defstruct(
        "Checkin", [(name, Any, None) for name in names], omit_defaults=True, gc=False
    )
    # Without its zone, a timestamp becomes text many times faster.
    times = checkins["time"].cast(pa.timestamp("ms")).cast(pa.string())
    times = pc.binary_replace_slice(pc.binary_replace_slice(times, 10, 11, "T"), 23, 23, "Z")
    columns = [(times if name == "time" else checkins[name]).to_pylist() for name in names]
    return list(map(msgspec.json.Encoder().encode, map(message, *columns)))


def _array(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {NoneType}
    if not kinds:
        return pa.nulls(len(values), pa.string())
    if len(kinds) == 1:
        with suppress(OverflowError):
            return pa.array(values, _ARROW_TYPES[kinds.pop()])
    return text_column(values)


def _cause(error: Exception, value: bytes) -> str:
    if not value:
        return "the message is empty"
    if value[0] == 0:
        return "the message is binary, perhaps Avro or Protobuf from a schema registry; send plain JSON"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if isinstance(error, UnicodeDecodeError):
        return "the message is not UTF-8"
    return str(error)
