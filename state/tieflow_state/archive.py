"""Reading the check-ins that have left a place's sliding window.

Sealed check-ins are kept twice. Segments hold them in the order of sealing, with a directory of each
segment's time range. Buckets hold them by user, so that one visitor's are found without the rest.

Where few visitors have a long history, the place is tabled: its buckets keep only each visitor's
first and last two check-ins, and a remainder per visitor holds the pair aggregates that those leave out.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from tieflow_state.arrays import Array, Ragged, joined, runs
from tieflow_state.compiler import kernel
from tieflow_state.doublets import CONTACT
from tieflow_state.errors import DamagedStore
from tieflow_state.pages import page_number
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.places import Places
from tieflow_state.shard import PLACES, Moved, Shard
from tieflow_state.timeline import TIME

SEGMENT_ROWS = 4096
_ROWS_PER_PORTION = 1 << 18
SEALED_PLACES = "sealed"
WEIGHT = 2
"""A bucket row is (time, user, how many check-ins it stands for)."""

REMAINDER = np.dtype([(name, CONTACT[name]) for name in CONTACT.names or () if name != "place"])


class Archive:
    """The sealed parts of some places. A read raises `Moved` if they no longer match the heads."""

    def __init__(self, shard: Shard, places: Places) -> None:
        self.shard = shard
        self.places = places
        self._digests: list[int] = places.digests.tolist()

    def keys(self, letter: bytes, positions: Iterable[int], numbers: Iterable[int]) -> list[bytes]:
        pattern, digests = self.shard.prefix + letter + b"%x:%x", self._digests
        return [pattern % (digests[place], number) for place, number in zip(positions, numbers, strict=False)]

    def stamp_key(self, place: int) -> bytes:
        return self.shard.prefix + b"v%x" % self._digests[place]

    def directory_key(self, place: int) -> bytes:
        return self.shard.prefix + b"d%x" % self._digests[place]

    def get(self, positions: Array, keys: list[bytes], appending_is_harmless: bool = False) -> list[bytes]:
        """Keys that belong to the places at `positions`."""
        values = self.shard.get(keys + [self.stamp_key(place) for place in positions.tolist()], stamped=True)
        stamps, heads = joined(values[len(keys) :], np.int32), self.places.heads
        if stamps[::2].tobytes() != heads["history_version"][positions].tobytes():
            raise self._mismatch(positions)
        if not appending_is_harmless and stamps[1::2].tobytes() != heads["seal_version"][positions].tobytes():
            raise self._mismatch(positions)
        return values[: len(keys)]

    def all_rows(self, period: Period = ALL_TIME) -> Ragged:
        """Each place's sorted check-ins in a period, sealed or not."""
        sealed = self.places.heads["sealed"].nonzero()[0]
        rows = (
            self.places.windows.merge(self.segment_rows(sealed, period))
            if len(sealed)
            else self.places.windows
        )
        return rows if period == ALL_TIME else rows.where(within(rows.values, period))

    def segment_rows(self, positions: Array, period: Period = ALL_TIME) -> Ragged:
        """The rows of the segments that overlap a period, unsorted. Other places get none."""
        sealed: list[int] = self.places.heads["sealed"].tolist()
        wanted = {place: range(segment_count(sealed[place])) for place in positions.tolist()}
        owners = [place for place, numbers in wanted.items() for _ in numbers]
        numbers = [number for numbers in wanted.values() for number in numbers]
        if period != ALL_TIME:
            directories = dict(zip(wanted, self.directories(positions), strict=True))
            ranges = [directories[place][number] for place, number in zip(owners, numbers, strict=True)]
            chosen = [at for at, (low, high) in enumerate(ranges) if low < period[1] and high >= period[0]]
            owners, numbers = [owners[at] for at in chosen], [numbers[at] for at in chosen]
        segments = self.get(positions, self.keys(b"s", owners, numbers), appending_is_harmless=True)
        for at, (place, number) in enumerate(zip(owners, numbers, strict=True)):
            size = 16 * min(SEGMENT_ROWS, sealed[place] - number * SEGMENT_ROWS)
            if len(segments[at]) < size:
                raise self._mismatch(positions)
            segments[at] = segments[at][:size]
        return self._by_place(np.array(owners, np.int64), segments, width=2)

    def directories(self, positions: Array) -> list[list[tuple[int, int]]]:
        """Per place, the earliest and latest time of each segment."""
        keys = [self.directory_key(place) for place in positions.tolist()]
        stored = self.get(positions, keys, appending_is_harmless=True)
        directories = [list(struct.iter_unpack("<qq", directory)) for directory in stored]
        sealed = self.places.heads["sealed"][positions].tolist()
        if any(len(found) < segment_count(rows) for found, rows in zip(directories, sealed, strict=True)):
            raise self._mismatch(positions)
        return directories

    def buckets_of(self, positions: Array, users: Array) -> Array:
        """The distinct (position, bucket) that hold each user's rows at the place beside them."""
        codes = np.sort(_bucket_codes(self.places.heads, positions, users))
        return np.asarray(codes[runs(codes)[:-1]])

    def all_buckets(self, positions: Array) -> Array:
        counts = self.places.heads["buckets"]
        spans = [(place << 32) + np.arange(counts[place], 2 * counts[place]) for place in positions.tolist()]
        return np.concatenate([np.empty(0, np.int64), *spans])

    def bucket_rows(self, buckets: Array, also: list[bytes] | None = None) -> tuple[Ragged, list[bytes]]:
        """Each place's rows in the given buckets, unsorted, and other keys of the same places."""
        owners = buckets >> 32
        keys = self.keys(b"b", owners.tolist(), (buckets & 0xFFFFFFFF).tolist())
        values = self.get(owners[runs(owners)[:-1]], keys + (also or []))
        return self._by_place(owners, values[: len(keys)], width=3), values[len(keys) :]

    def _mismatch(self, positions: Array) -> Exception:
        """A head and its archive change together, so they differ only if the head has changed since."""
        now = self.shard.fetch(PLACES, self.places.digests[positions]).records
        if (now.versions != self.places.versions[positions]).any():
            return Moved()
        return DamagedStore(f"{self.shard.backend.name} has lost or changed keys; run `tieflow check`")

    def _by_place(self, owners: Array, blobs: list[bytes], width: int) -> Ragged:
        raw = Ragged.of_bytes(blobs)
        offsets = raw.offsets[owners.searchsorted(np.arange(len(self.places) + 1))] // (8 * width)
        return Ragged(offsets, raw.values.view(np.int64).reshape(-1, width))


def portions(places: Places) -> Iterator[Places]:
    """The places in groups whose sealed check-ins are few enough to read at once."""
    offsets = runs(places.heads["sealed"].cumsum() // _ROWS_PER_PORTION)
    for start, stop in pairwise(offsets.tolist()):
        yield places if stop - start == len(places) else places.take(np.arange(start, stop))


def segment_count(sealed_rows: int) -> int:
    return -(-sealed_rows // SEGMENT_ROWS)


def within(rows: Array, period: Period) -> Array:
    return np.asarray((rows[:, TIME] >= period.since_ms) & (rows[:, TIME] < period.until_ms))


@kernel
def _bucket_codes(heads: Array, positions: Array, users: Array) -> Array:
    codes = np.empty(len(users), np.int64)
    for at, place in enumerate(positions):
        codes[at] = (place << 32) + page_number(users[at], heads[place].buckets)
    return codes
