"""Places as lists and maps show them."""

import math
from dataclasses import dataclass

import numpy as np

from tieflow_state.arrays import Array, distinct
from tieflow_state.places import Labels, Places, entropies
from tieflow_state.shard import PLACES
from tieflow_state.store import View


@dataclass(frozen=True)
class Venue:
    place: str
    name: str | None
    category: str | None
    lat: float | None
    lon: float | None
    checkins: int
    visitors: int
    entropy: float


def venues_of(places: Places) -> list[Venue]:
    labels = map(Labels.unpack, places.packed_labels.to_bytes())
    heads = places.heads[["lat", "lon", "checkins", "visitors"]].tolist()
    return [
        Venue(
            place, name[1] or None, category[1] or None, _known(lat), _known(lon), checkins, visitors, entropy
        )
        for place, (category, name), (lat, lon, checkins, visitors), entropy in zip(
            places.ids.to_text(), labels, heads, entropies(places.heads).tolist(), strict=True
        )
    ]


def read_venues(view: View, digests: Array) -> list[Venue]:
    """In the order given, without repeats and without the places that the store does not hold."""
    found: dict[int, Venue] = {}
    ascending = distinct(digests)
    owners = ascending % len(view.shards)
    for number in np.unique(owners).tolist():
        places = Places.of(view.shards[number].fetch(PLACES, ascending[owners == number]).records)
        found.update(zip(places.digests.tolist(), venues_of(places), strict=True))
    return [found[digest] for digest in dict.fromkeys(digests.tolist()) if found[digest].place]


def _known(degrees: float) -> float | None:
    return None if math.isnan(degrees) else degrees
