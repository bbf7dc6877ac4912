"""A batch sorted for the agents: each place's new check-ins, with ids turned into digests."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.arrays import EARLIEST, Array, Ragged, sort_items
from tieflow_state.columns import from_strings, to_mask, to_numpy
from tieflow_state.compiler import kernel, per_row
from tieflow_state.digests import collision, digest
from tieflow_state.manifest import Manifest
from tieflow_state.places import Labels
from tieflow_state.policy import Policy

LOCATION = np.dtype([("lat", "f8"), ("lon", "f8"), ("located_at", "i8")])
# A venue list outranks every check-in, and a later list an earlier one.
LISTED_MS = 1 << 61


@dataclass(slots=True)
class Ids:
    """The distinct ids of a column, in ascending order of digest."""

    digests: Array
    text: Ragged


@dataclass(slots=True)
class Arrivals:
    places: Ids
    rows: Ragged
    """Per place, sorted (time, position in `users`) rows, perhaps with repeats."""
    users: Ids
    locations: Array | None
    labels: Array | None
    """Per place, `Labels` as objects."""

    @classmethod
    def of_checkins(cls, batch: pa.Table, manifest: Manifest, policy: Policy, pool: Executor) -> "Arrivals":
        coded_places = pool.submit(_Coded, batch["place"], manifest)
        users, times = _Coded(batch["user"], manifest), to_numpy(batch["time"], np.int64)
        if manifest.parameters.resolution_ms > 1:
            times -= times % manifest.parameters.resolution_ms
        user_ranks = np.empty(len(users.order), np.int32)
        user_ranks[users.order] = np.arange(len(users.order))
        user_ranks = user_ranks.take(users.codes)
        if policy and not (admitted := policy.admits(users.ids.digests[user_ranks], times)).all():
            return cls.of_checkins(batch.filter(to_mask(admitted)), manifest, policy, pool)
        places = coded_places.result()
        details = pool.submit(_details, batch, places, times)
        rows = Ragged(*_rows_by_place(places.codes, places.order, times, user_ranks))
        sort_items(rows.offsets, rows.values)
        return cls(places.ids, rows, users.ids, *details.result())

    @classmethod
    def of_venues(cls, venues: pa.Table, manifest: Manifest) -> "Arrivals":
        places = _Coded(venues["place"], manifest)
        times = np.full(len(venues), LISTED_MS + time.time_ns() // 1_000_000)
        nobody = Ids(np.empty(0, np.int64), Ragged.blank(0))
        return cls(places.ids, Ragged.blank(len(places.order), 2), nobody, *_details(venues, places, times))

    def __len__(self) -> int:
        return len(self.places.digests)

    def take(self, positions: Array) -> "Arrivals":
        if len(positions) == len(self):
            return self
        places = Ids(self.places.digests[positions], self.places.text.take(positions))
        return self._part(places, self.rows.take(positions), positions)

    def slice(self, start: int, stop: int) -> "Arrivals":
        places = Ids(self.places.digests[start:stop], self.places.text.slice(start, stop))
        return self._part(places, self.rows.slice(start, stop), np.arange(start, stop))

    def in_turns(self, most_rows: int) -> Iterator["Arrivals"]:
        """Parts in which no place has more than `most_rows` rows, earliest first."""
        rest = self
        while (longer := (rest.rows.lengths > most_rows).nonzero()[0]).size:
            starts, stops = rest.rows.offsets[:-1], rest.rows.offsets[1:]
            yield replace(rest, rows=rest.rows.spans(starts, np.minimum(stops, starts + most_rows)))
            later = rest.rows.spans(np.minimum(stops, starts + most_rows), stops)
            rest = replace(rest, rows=later).take(longer)
        yield rest

    def _part(self, places: Ids, rows: Ragged, positions: Array) -> "Arrivals":
        locations, labels = (
            None if column is None else column[positions] for column in (self.locations, self.labels)
        )
        return Arrivals(places, rows, self.users, locations, labels)


class _Coded:
    """A text column as codes. `ids` has the code `order[i]` at position i."""

    def __init__(self, column: pa.ChunkedArray, manifest: Manifest) -> None:
        self.codes, dictionary = _dictionary(column)
        text = from_strings(dictionary) if len(dictionary) else Ragged.blank(0)
        digests = digest(manifest.key, text)
        self.order = digests.argsort()
        self.ids = Ids(digests[self.order], text.take(self.order))
        for at in (self.ids.digests[1:] == self.ids.digests[:-1]).nonzero()[0]:
            raise collision(self.ids.text[at].tobytes(), self.ids.text[at + 1].tobytes())

    def latest(self, times: Array, lat: Array, lon: Array) -> Array:
        """Per id, the `LOCATION` of its latest row that has one."""
        return _latest(self.codes, times, lat, lon, np.empty(len(self.order), LOCATION)).take(self.order)


def _dictionary(column: pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Each row's code, -1 for a null, and the text of each code."""
    chunks = pc.dictionary_encode(column).chunks
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks], pa.int32()), np.int32, null=-1)
    return codes, chunks[-1].dictionary if chunks else pa.nulls(0, pa.string())


def _details(batch: pa.Table, places: _Coded, times: Array) -> tuple[Array | None, Array | None]:
    """Each place's coordinates and labels, from its latest row that has them."""
    locations = labels = None
    if "lat" in batch.column_names:
        lat, lon = (to_numpy(batch[name], np.float64, null=np.nan) for name in ("lat", "lon"))
        locations = places.latest(times, lat, lon)
    columns = {}
    for name in set(Labels._fields) & set(batch.column_names):
        codes, dictionary = _dictionary(batch[name])
        order = to_numpy(pc.sort_indices(dictionary), np.int64)
        ranks = np.append(order.argsort(), np.nan)[codes]
        latest = places.latest(times, ranks, ranks)
        texts = np.array([*dictionary.to_pylist(), ""], object)[np.append(order, -1)]
        chosen = texts[np.nan_to_num(latest["lat"], nan=-1).astype(np.int64)]
        columns[name] = list(zip(latest["located_at"].tolist(), chosen.tolist(), strict=True))
    if columns:
        filled = (columns.get(name, [(EARLIEST, "")] * len(places.order)) for name in Labels._fields)
        labels = np.fromiter(map(Labels, *filled), object, len(places.order))
    return locations, labels


@kernel
def _latest(places: Array, times: Array, lat: Array, lon: Array, latest: Array) -> Array:
    for location in latest:
        location.lat, location.lon, location.located_at = np.nan, np.nan, EARLIEST
    for row, place in enumerate(places):
        keep_later(latest, place, times[row], lat[row], lon[row])
    return latest


@per_row
def keep_later(locations: Array, place: int, time_ms: int, lat: float, lon: float) -> None:
    """Take the given coordinates if they are later than the place's own or, at the same time, greater."""
    known = locations[place]
    if not np.isnan(lat) and (time_ms, lat, lon) > (known.located_at, known.lat, known.lon):
        known.located_at, known.lat, known.lon = time_ms, lat, lon


@kernel
def _rows_by_place(codes: Array, order: Array, times: Array, users: Array) -> tuple[Array, Array]:
    cursors = np.zeros(len(order), np.int64)
    for code in codes:
        cursors[code] += 1
    offsets = np.zeros(len(order) + 1, np.int64)
    for position, code in enumerate(order):
        offsets[position + 1] = offsets[position] + cursors[code]
        cursors[code] = offsets[position]
    rows = np.empty((len(codes), 2), np.int64)
    for row, code in enumerate(codes):
        rows[cursors[code], 0], rows[cursors[code], 1] = times[row], users[row]
        cursors[code] += 1
    return offsets, rows
