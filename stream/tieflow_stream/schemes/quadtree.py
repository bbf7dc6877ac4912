"""Places as the leaves of a quadtree: small where venues are dense, large where they are sparse."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import to_arrow
from tieflow_stream.reading.arrays import Floats, Integers, text_scalar
from tieflow_stream.schemes.hexagons import or_hexagons
from tieflow_stream.schemes.scheme import Scheme
from tieflow_stream.schemes.venue_points import VenuePoints

DEFAULT_CAPACITY = 1
# Even a tree over the whole globe then ends in cells of under a metre.
_DEPTH = 26
# About 100 m around the outermost venues, for check-ins whose position is a little off.
_MARGIN_DEGREES = 0.001


class Quadtree(Scheme):
    """The box around the venues is quartered until no cell holds more than `capacity` of them.

    A leaf's id is `quad:N`, where the root is 1 and the children of N are 4N to 4N + 3.
    """

    def __init__(self, capacity: int, venues: VenuePoints) -> None:
        self.spec, self._venues = f"quadtree:{capacity}", venues
        self._box = [
            (axis.min() - _MARGIN_DEGREES, axis.max() + _MARGIN_DEGREES) for axis in (venues.lat, venues.lon)
        ]
        self._starts, self._leaves = _leaves(np.sort(self._paths(venues.lat, venues.lon)), capacity)

    def fields(self) -> dict[str, Any]:
        return self._venues.fields()

    def places_at(self, lat: Floats, lon: Floats) -> pa.Array:
        (south, north), (west, east) = self._box
        inside = (lat >= south) & (lat <= north) & (lon >= west) & (lon <= east)
        leaves = self._leaves[self._starts.searchsorted(self._paths(lat, lon), side="right") - 1]
        numbers = to_arrow(leaves, valid=inside).cast(pa.string())
        return or_hexagons(
            pc.binary_join_element_wise(text_scalar("quad"), numbers, text_scalar(":")), lat, lon
        )

    def _paths(self, lat: Floats, lon: Floats) -> Integers:
        """The number of each position's cell at the greatest depth. A cell's descendants form one range."""
        row, column = (
            np.clip((axis - low) / (high - low) * 2**_DEPTH, 0, 2**_DEPTH - 1).astype(np.int64)
            for axis, (low, high) in zip((lat, lon), self._box, strict=True)
        )
        return 4**_DEPTH | _spread(row) << 1 | _spread(column)  # type: ignore[no-any-return]


def _leaves(venue_paths: Integers, capacity: int) -> tuple[Integers, Integers]:
    """The first path in each leaf, ascending, and the leaf's number."""
    starts, leaves, cells = [], [], np.ones(1, np.int64)
    for shift in range(2 * _DEPTH, -1, -2):
        held = venue_paths.searchsorted((cells + 1) << shift) - venue_paths.searchsorted(cells << shift)
        full = (held > capacity) & (shift > 0)
        starts.append(cells[~full] << shift)
        leaves.append(cells[~full])
        cells = (4 * cells[full, None] + np.arange(4)).ravel()
    order = np.concatenate(starts).argsort()
    return np.concatenate(starts)[order], np.concatenate(leaves)[order]


def _spread(values: Integers) -> Integers:
    """Bit i moves to bit 2i."""
    for shift in (16, 8, 4, 2, 1):
        values = (values | values << shift) & (2**64 - 1) // (2**shift + 1)
    return values
