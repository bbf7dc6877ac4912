"""Friendships as documents of a store.

The list is cut into parts by the lesser id, so that a small change rewrites little. A part is an Arrow
stream with columns `a` and `b`, and changes atomically; a change that was cut short can be run again.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.arrays import Array, Ragged, distinct, grouped
from tieflow_state.columns import from_strings, to_arrow, to_numpy, to_strings
from tieflow_state.digests import digest, new_token, token_bytes
from tieflow_state.policy import Policy
from tieflow_state.store import Store

VERSION = "friends/version"
"""A document that every change of the list renews."""
_PARTS = [f"friends/{number}" for number in range(64)]
# A list may be stored before the first check-in, when the store has no secret yet.
_PART_KEY = np.zeros(2, np.uint64)


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs in order, as positions in ascending `ids`, with `a` below `b`."""

    ids: pa.Array
    a: Array
    b: Array

    @classmethod
    def of(cls, tables: Sequence[pa.Table]) -> "Pairs":
        ends = [
            chunk.cast(pa.large_string()) for end in "ab" for table in tables for chunk in table[end].chunks
        ]
        encoded = pa.concat_arrays([to_strings(Ragged.blank(0)), *ends]).dictionary_encode()
        order = to_numpy(pc.sort_indices(encoded.dictionary), np.int64)
        a, b = order.argsort()[to_numpy(encoded.indices, np.int32)].reshape(2, -1)
        codes = distinct((np.minimum(a, b) << 32 | np.maximum(a, b))[a != b])
        return cls(encoded.dictionary.take(to_arrow(order)), codes >> 32, codes & 0xFFFFFFFF)

    def __len__(self) -> int:
        return len(self.a)

    def take(self, rows: Array) -> "Pairs":
        return replace(self, a=self.a[rows], b=self.b[rows])

    def involve(self, user: str) -> Array:
        """Whether each pair is one of the user's."""
        number = self.numbers(to_strings(Ragged.of_bytes([user.encode()])))
        return np.asarray((self.a == number) | (self.b == number))

    def without_users(self, gone: Array) -> "Pairs":
        """`gone` is true or false for each of `ids`."""
        return Pairs.of([self.take(~(gone[self.a] | gone[self.b])).table()]) if gone.any() else self

    def without(self, table: pa.Table) -> "Pairs":
        """Less the pairs of a table that has the lesser id first."""
        a, b = (self.numbers(table[end]) for end in "ab")
        return self.take(~np.isin(self.a << 32 | self.b, a << 32 | b))

    def numbers(self, ids: pa.Array | pa.ChunkedArray) -> Array:
        """The position of each id, or -1."""
        return to_numpy(pc.index_in(ids.cast(pa.large_string()), self.ids), np.int32, -1).astype(np.int64)

    def table(self) -> pa.Table:
        columns = [self.ids.take(to_arrow(end)).cast(pa.string()) for end in (self.a, self.b)]
        return pa.Table.from_arrays(columns, ["a", "b"])


def read(store: Store) -> Pairs:
    return Pairs.of([table for part in _PARTS for table in _unpack(store.document(part))])


def add(store: Store, pairs: Pairs) -> int:
    store.backend.prepare_to_write()
    pairs = admitted(store, pairs)
    added = sum(
        _change(store, part, lambda old, table=table: Pairs.of([old.table(), table]))  # type: ignore[misc]
        for part, table in _by_part(pairs)
    )
    # Whoever was forgotten meanwhile may have been swept from a part before it was written.
    late = pairs.ids.take(to_arrow(forgotten(store, pairs.ids).nonzero()[0])).to_pylist()
    return max(0, _renewed(store, added) - sum(_remove_user(store, user) for user in late))


def remove(store: Store, pairs: Pairs) -> int:
    changes = (
        _change(store, part, lambda old, table=table: old.without(table))  # type: ignore[misc]
        for part, table in _by_part(pairs)
    )
    return _renewed(store, sum(changes))


def _remove_user(store: Store, user: str) -> int:
    def without_user(old: Pairs) -> Pairs:
        return old.take(~old.involve(user))

    parts = [part for part in _PARTS if user.encode() in store.document(part)]
    return _renewed(store, sum(_change(store, part, without_user) for part in parts))


def admitted(store: Store, pairs: Pairs) -> Pairs:
    """Less the pairs of forgotten users."""
    return pairs.without_users(forgotten(store, pairs.ids))


def forgotten(store: Store, ids: pa.Array) -> Array:
    """Whether each id is that of a forgotten user."""
    if (manifest := store.manifest()) is None:
        return np.zeros(len(ids), np.bool_)
    denied = store.read(lambda view: np.concatenate([Policy.of(shard).forgotten for shard in view.shards]))
    return np.isin(digest(manifest.key, from_strings(ids)), denied)


def _by_part(pairs: Pairs) -> Iterator[tuple[str, pa.Table]]:
    rows = grouped(digest(_PART_KEY, from_strings(pairs.ids))[pairs.a] % len(_PARTS), len(_PARTS))
    for number in rows.lengths.nonzero()[0].tolist():
        yield _PARTS[number], pairs.take(rows[number]).table()


def _change(store: Store, part: str, change: Callable[[Pairs], Pairs]) -> int:
    """Returns by how many pairs the part grew or shrank."""
    difference = 0

    def changed(stored: bytes) -> bytes:
        nonlocal difference
        old = Pairs.of(_unpack(stored))
        new = change(old)
        difference = abs(len(new) - len(old))
        return _pack(new.table()) if len(new) else b""

    store.update_document(part, changed)
    return difference


def _renewed(store: Store, changed_pairs: int) -> int:
    if changed_pairs:
        store.update_document(VERSION, lambda _: token_bytes(new_token()))
    return changed_pairs


def _pack(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return bytes(sink.getvalue())


def _unpack(stored: bytes) -> list[pa.Table]:
    return [pa.ipc.open_stream(stored).read_all()] if stored else []
