"""One self-contained part of a store: its keys, its guard and the reading of its paged tables."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tieflow_state.arrays import Array, runs
from tieflow_state.backends.interface import Backend, version_of
from tieflow_state.pages import Records, Table, decode, page_numbers, paged

FIRST_PAGE_COUNT = 256
_ROWS_WORTH_A_PAGE = 32

# A place: its head as counters, its id and labels as text, its sliding window as (time, user) rows.
PLACES = Table(b"p", counter_words=10, row_words=2, records_per_page=4, sized_by="places")
# A user's id, as text.
NAMES = Table(b"n", counter_words=0, row_words=1, records_per_page=16, sized_by="users")
# A user's places as rows, perhaps with repeats and strays. The counter is the epoch of the last append.
INDEX = Table(b"i", counter_words=1, row_words=1, records_per_page=8, sized_by="users")
TABLES = (PLACES, NAMES, INDEX)


class Moved(Exception):
    """What was read earlier in this query or write no longer holds; it has to start again."""


class Guard(NamedTuple):
    """What every read and commit of a shard relies on. Changing it makes them all start again."""

    store_id: int
    epoch: int
    """A token that changes with the erasure policy."""
    place_pages: int
    name_pages: int
    index_pages: int
    version: int

    @classmethod
    def unpack(cls, stored: bytes) -> "Guard":
        return cls(*struct.unpack("<6q", stored))

    def pack(self) -> bytes:
        return struct.pack("<6q", *self)

    def page_count(self, table: Table) -> int:
        return self[2 + TABLES.index(table)]

    def with_page_count(self, table: Table, count: int) -> "Guard":
        return self._replace(**{self._fields[2 + TABLES.index(table)]: count})


@dataclass(slots=True)
class Fetched:
    """Records and the pages they were read from."""

    records: Records
    keys: list[bytes]
    pages: list[bytes]
    page_offsets: Array
    """Page i holds the records from `page_offsets[i]` to `page_offsets[i + 1]`."""
    also: list[bytes]

    @property
    def versions(self) -> bytes:
        return b"".join(map(version_of, self.pages))


class Shard:
    """A shard as of one guard. Reads raise `Moved` once the stored guard is another."""

    def __init__(self, backend: Backend, prefix: bytes, stored_guard: bytes, last_commit: bytes) -> None:
        self.backend = backend
        self.prefix = prefix
        self.stored_guard = stored_guard
        pages = FIRST_PAGE_COUNT
        self.guard = Guard.unpack(stored_guard) if stored_guard else Guard(0, 0, pages, pages, pages, 0)
        self.last_commit: bytes | None = last_commit
        """The shard's last commit, for as long as every read saw the same one."""
        self.guard_key = prefix + b"guard"
        self.last_commit_key = prefix + b"last"

    def key(self, name: str) -> bytes:
        return self.prefix + name.encode()

    def page_keys(self, table: Table, numbers: Sequence[int]) -> list[bytes]:
        pattern = self.prefix + table.letter + b"%d"
        return [pattern % number for number in numbers]

    def get(self, keys: list[bytes], stamped: bool = False) -> list[bytes]:
        """`stamped` values are checked by the caller, so commits since the last read do not matter."""
        *values, guard, last_commit = self.backend.get([*keys, self.guard_key, self.last_commit_key])
        if guard != self.stored_guard:
            raise Moved
        if last_commit != self.last_commit and not stamped:
            self.last_commit = None
        return values

    def counts(self, *names: str) -> list[int]:
        return [int(value or 0) for value in self.get([self.key(name) for name in names])]

    def locate(self, table: Table, digests: Array) -> tuple[list[bytes], Array]:
        """The page keys of some ascending digests, and the offsets of each page's digests."""
        numbers, offsets = paged(digests, self.guard.page_count(table))
        return self.page_keys(table, numbers), offsets

    def cuts(self, table: Table, digests: Array, most_pages: int, rows: Array | None = None) -> list[int]:
        """Offsets that part ascending digests between pages, into stretches of about `most_pages`.

        Given the offsets of each record's `rows`, a page of many rows counts as several.
        """
        starts = runs(page_numbers(digests, self.guard.page_count(table)))
        load = np.arange(len(starts)) + (0 if rows is None else rows[starts] // _ROWS_WORTH_A_PAGE)
        parts = -(-int(load[-1]) // most_pages)
        return starts[runs(load[:-1] * parts // max(1, load[-1]))].tolist()  # type: ignore[no-any-return]

    def fetch(self, table: Table, digests: Array, also: Sequence[bytes] = ()) -> Fetched:
        """The records of some ascending digests and, from the same moment, the keys in `also`."""
        keys, offsets = self.locate(table, digests)
        values = self.get([*keys, *also])
        pages = values[: len(keys)]
        return Fetched(decode(table, pages, digests), keys, pages, offsets, values[len(keys) :])
