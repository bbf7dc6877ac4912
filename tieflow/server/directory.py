"""Finding users and places by a part of their name, and the busiest places of an area.

Two lists in memory only suggest candidates. Each is then read from the store, so whoever is erased
is never shown, and an exact id is found before the lists have heard of it.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow.server.changes import Kept
from tieflow.venues import Venue, read_venues
from tieflow_state.arrays import Array, Ragged
from tieflow_state.columns import to_numpy, to_strings
from tieflow_state.pages import Records
from tieflow_state.places import Labels, Places
from tieflow_state.shard import PLACES, Shard
from tieflow_state.store import Store, View
from tieflow_state.users import all_users, ids_of
from tieflow_stream.ids import TRIMMED

_TEXTS_PER_STEP = 1 << 16
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Matches:
    users: list[str]
    places: list[Venue]
    complete: bool
    """False while a large store is read for the first time. Ask again."""


@dataclass(frozen=True)
class Busiest:
    places: list[Venue]
    complete: bool


@dataclass(frozen=True)
class _Listing:
    """Best first."""

    digests: Array
    texts: pa.Array
    """In lower case."""

    def matching(self, text: str, k: int) -> Array:
        """Those that start with the text, then those that hold it."""
        wanted, found = pc.utf8_lower(to_strings(Ragged.of_bytes([text.encode()])))[0].as_py(), [_NONE]
        for matches in (pc.starts_with, pc.match_substring):
            for start in range(0, len(self.texts), _TEXTS_PER_STEP):
                if len(np.unique(np.concatenate(found))) < k:
                    rows = pc.indices_nonzero(matches(self.texts.slice(start, _TEXTS_PER_STEP), wanted))
                    found.append(self.digests[start + to_numpy(rows[:k], np.int64)])
        return np.concatenate(found)


@dataclass(frozen=True)
class _PlaceListing(_Listing):
    lat: Array
    lon: Array


class Directory:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._users = Kept(store, _list_users)
        self._places = Kept(store, _list_places)

    def search(self, text: str, k: int) -> Matches:
        text, listings = text.strip(TRIMMED), (self._users.get(), self._places.get())
        users, places = (each.matching(text, k) if each and text else _NONE for each in listings)

        def read(view: View) -> Matches:
            exact = view.digest([text])
            ids = dict.fromkeys(filter(None, ids_of(view, np.append(exact, users))))
            return Matches(list(ids)[:k], read_venues(view, np.append(exact, places))[:k], all(listings))

        return self._store.read(read)

    def busiest(self, k: int, box: tuple[float, ...] | None) -> Busiest:
        """`box` is south, west, north and east."""
        if not (listing := self._places.get()):
            return Busiest([], complete=False)
        digests, lat, lon = listing.digests, listing.lat, listing.lon
        if box:
            digests = digests[(lat >= box[0]) & (lon >= box[1]) & (lat <= box[2]) & (lon <= box[3])]
        venues = self._store.read(lambda view: read_venues(view, digests[:k]))
        return Busiest(sorted(venues, key=lambda venue: (-venue.checkins, venue.place)), complete=True)


def _list_users(store: Store) -> _Listing:
    """Shortest first, which also puts numbers in order."""
    digests, ids = all_users(store, len(store.view().shards))
    order = to_numpy(pc.sort_indices(to_strings(ids)), np.int64)
    order = order[ids.lengths[order].argsort(kind="stable")]
    return _Listing(digests[order], pc.utf8_lower(to_strings(ids.take(order))))


def _list_places(store: Store) -> _PlaceListing:
    shards = range(len(store.view().shards))
    *columns, texts = zip(*(part for n in shards for part in store.scan(PLACES, n, _listed)), strict=True)
    digests, checkins, lat, lon = map(np.concatenate, columns)
    order = (-checkins).argsort(kind="stable")
    lowered = pc.utf8_lower(to_strings(Ragged.chain(texts).take(order)))
    return _PlaceListing(digests[order], lowered, lat[order], lon[order])


def _listed(_: Shard, records: Records) -> tuple[Array, Array, Array, Array, Ragged]:
    places = Places.of(records)
    texts, labels = places.ids, places.packed_labels
    if len(labels.values):
        names = (Labels.unpack(packed).name[1].encode() for packed in labels.to_bytes())
        both = zip(names, texts.to_bytes(), strict=True)
        texts = Ragged.of_bytes([name + b"\n" + place if name else place for name, place in both])
    heads = places.heads
    return places.digests, heads["checkins"].copy(), heads["lat"].copy(), heads["lon"].copy(), texts
