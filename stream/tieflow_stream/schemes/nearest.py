"""Places as the nearest venue of a list."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from tieflow_state.columns import to_arrow
from tieflow_stream.reading.arrays import Floats
from tieflow_stream.schemes.hexagons import or_hexagons
from tieflow_stream.schemes.scheme import Scheme
from tieflow_stream.schemes.venue_points import VenuePoints

DEFAULT_RADIUS_M = 100
MAX_RADIUS_M = 100_000
EARTH_RADIUS_M = 6_371_008.8


class NearestVenue(Scheme):
    """The venue at the least great-circle distance, if that is within the radius."""

    def __init__(self, radius_m: float, venues: VenuePoints) -> None:
        self.spec, self._venues = f"nearest:{radius_m:g}m", venues
        # Straight lines through the globe rank venues as great circles do, and know no date line.
        self._chord = 2 * np.sin(radius_m / EARTH_RADIUS_M / 2)

    def fields(self) -> dict[str, Any]:
        return self._venues.fields()

    def places_at(self, lat: Floats, lon: Floats) -> pa.Array:
        chords, venues = self._tree.query(_on_unit_sphere(lat, lon), distance_upper_bound=self._chord)
        return or_hexagons(self._venues.places.take(to_arrow(venues, valid=np.isfinite(chords))), lat, lon)

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(_on_unit_sphere(self._venues.lat, self._venues.lon))


def _on_unit_sphere(lat: Floats, lon: Floats) -> Floats:
    lat, lon = np.radians(lat), np.radians(lon)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
