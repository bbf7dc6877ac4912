"""All check-ins of a store as flat arrays, for exports and studies. Large ones live in temporary files."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.archive import Archive, portions
from tieflow_state.arrays import Array, Ragged, runs
from tieflow_state.columns import to_arrow, to_numpy, to_strings
from tieflow_state.compiler import kernel
from tieflow_state.digests import hash_table, slot_of
from tieflow_state.pages import Records
from tieflow_state.parameters import ALL_TIME, Parameters, Period
from tieflow_state.places import Labels, Places, entropies, recount
from tieflow_state.shard import PLACES, Shard
from tieflow_state.spool import Spool, allocate, select
from tieflow_state.store import Store
from tieflow_state.timeline import TIME, USER
from tieflow_state.users import all_users


@dataclass(frozen=True)
class History:
    """Users are numbered in order of their ids. Check-ins are in order of place, then time.

    Each place is read at one committed version, but different places perhaps at different moments.
    """

    parameters: Parameters
    user_ids: pa.Array
    user_digests: Array
    place_ids: pa.Array
    place_digests: Array
    heads: Array
    """Per place, `checkins`, `visitors`, `lat` and `lon` (NaN if unknown). A place may have no check-ins."""
    packed_labels: Ragged
    offsets: Array
    """Place p has the check-ins from `offsets[p]` to `offsets[p + 1]`."""
    users: Array
    times_ms: Array

    @classmethod
    def load(cls, store: Store, period: Period = ALL_TIME) -> "History":
        parameters = store.view().manifest.parameters
        with ThreadPoolExecutor(1) as background:
            early_names = background.submit(_ids_in_order, store, parameters.shards)
            places, offsets, times, row_digests = _scan_places(store, parameters.shards, period)
            digests, ids = early_names.result()
            users = _positions(row_digests, digests, background)
            if users.min(initial=0) < 0:
                # Someone came, or was forgotten, since the ids were read.
                digests, ids = _ids_in_order(store, parameters.shards)
                users = _positions(row_digests, digests, background)
        place_ids, heads = to_strings(places.ids), places.heads
        history = cls(
            parameters,
            ids,
            digests,
            place_ids,
            places.digests,
            heads,
            places.packed_labels,
            offsets,
            users,
            times,
        )
        if period != ALL_TIME or users.min(initial=0) < 0:
            return history.where(users >= 0)
        return history

    def where(self, kept: Array) -> "History":
        """As if the store held only the check-ins for which `kept` is true. Numbers stay as they are."""
        offsets, (users, times) = select(self.offsets, kept, self.users, self.times_ms)
        heads = self.heads.copy()
        recount(offsets, users, len(self.user_ids), heads)
        return replace(self, heads=heads, offsets=offsets, users=users, times_ms=times)

    def during(self, period: Period) -> "History":
        return self.where((self.times_ms >= period.since_ms) & (self.times_ms < period.until_ms))

    def periods(self, start_ms: int, length_ms: int) -> Iterator[tuple[Period, "History"]]:
        """Each period of a given length that has check-ins, with only the places that those are at."""
        numbers = (self.times_ms - start_ms) // length_ms
        order = numbers.argsort(kind="stable")
        for start, stop in pairwise(runs(numbers[order]).tolist()):
            rows, since_ms = order[start:stop], start_ms + int(numbers[order[start]]) * length_ms
            offsets = runs(self.places[rows])
            places = self.places[rows[offsets[:-1]]]
            heads, users = self.heads[places], self.users[rows]
            recount(offsets, users, len(self.user_ids), heads)
            yield (
                Period(since_ms, since_ms + length_ms),
                replace(
                    self,
                    place_ids=self.place_ids.take(to_arrow(places)),
                    place_digests=self.place_digests[places],
                    heads=heads,
                    packed_labels=self.packed_labels.take(places),
                    offsets=offsets,
                    users=users,
                    times_ms=self.times_ms[rows],
                ),
            )

    @cached_property
    def places(self) -> Array:
        """The place of each check-in."""
        return np.repeat(np.arange(len(self.heads), dtype=np.int32), np.diff(self.offsets))

    @cached_property
    def entropies(self) -> Array:
        return entropies(self.heads)

    @cached_property
    def labels(self) -> dict[str, pa.Array]:
        """Each place's `category` and `name` as a dictionary column, null where unknown."""
        labelled = self.packed_labels.lengths > 0
        labels = map(Labels.unpack, self.packed_labels.take(labelled.nonzero()[0]).to_bytes())
        rows = to_arrow(labelled.cumsum() - 1, valid=labelled)
        texts = [[text.encode() for _, text in pair] for pair in labels]
        columns = {}
        for at, field in enumerate(Labels._fields):
            text = Ragged.of_bytes([pair[at] for pair in texts])
            present = to_arrow(np.arange(len(text)), valid=text.lengths > 0)
            columns[field] = to_strings(text).take(present).take(rows).dictionary_encode()
        return columns

    def user_numbers(self, ids: pa.Array | pa.ChunkedArray) -> Array:
        """The number of each id, or -1."""
        return to_numpy(pc.index_in(ids.cast(pa.large_string()), self.user_ids), np.int32, null=-1)

    def place_numbers(self, ids: pa.Array | pa.ChunkedArray) -> Array:
        return to_numpy(pc.index_in(ids.cast(pa.large_string()), self.place_ids), np.int32, null=-1)


def _scan_places(store: Store, shards: int, period: Period) -> tuple[Places, Array, Array, Array]:
    def expand(shard: Shard, records: Records) -> tuple[Places, list[Ragged]]:
        places = Places.of(records)
        return places, [Archive(shard, some).all_rows(period) for some in portions(places)]

    times, users, lengths, parts = Spool(np.int64), Spool(np.int64), Spool(np.int64), []
    for shard in range(shards):
        for places, row_portions in store.scan(PLACES, shard, expand):
            parts.append(replace(places, windows=Ragged.blank(len(places), 2)))
            for rows in row_portions:
                times.add(rows.values[:, TIME])
                users.add(rows.values[:, USER])
                lengths.add(rows.lengths)
    row_times = times.finish()
    return (
        Places.chain(parts),
        Ragged.of_lengths(lengths.finish(), row_times).offsets,
        row_times,
        users.finish(),
    )


def _ids_in_order(store: Store, shards: int) -> tuple[Array, pa.Array]:
    digests, ids = all_users(store, shards)
    order = to_numpy(pc.sort_indices(to_strings(ids)), np.int64)
    return digests[order], to_strings(ids.take(order))


def _positions(wanted: Array, digests: Array, background: Executor) -> Array:
    """Where each of `wanted` is among distinct `digests`, or -1."""
    found, half = allocate(len(wanted), np.int32), len(wanted) // 2
    first_half = background.submit(_look_up, digests, wanted[:half], found[:half])
    _look_up(digests, wanted[half:], found[half:])
    first_half.result()
    return found


@kernel
def _look_up(digests: Array, wanted: Array, found: Array) -> None:
    table = hash_table(2 * len(digests))
    for position, digest in enumerate(digests):
        table[slot_of(table, digests, digest)] = position + 1
    for at, digest in enumerate(wanted):
        found[at] = table[slot_of(table, digests, digest)] - 1
