"""The positions of a venue list."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tieflow_state.columns import to_arrow, view_of
from tieflow_state.errors import BadInput
from tieflow_stream.reading.arrays import Floats, single_chunk, text_column


@dataclass(frozen=True)
class VenuePoints:
    """Distinct positions in a fixed order. Of venues at one position, the least id stands for all."""

    lat: Floats
    lon: Floats
    places: pa.Array

    @classmethod
    def of(cls, venues: pa.Table | None, spec: str) -> "VenuePoints":
        columns = ["lat", "lon", "place"]
        usable = venues is not None and set(columns) <= set(venues.column_names)
        located = venues.select(columns).drop_null() if venues is not None and usable else None
        if located is None or not located.num_rows:
            raise BadInput(f"the place scheme {spec} needs a venue list with lat and lon; pass --venues FILE")
        located = located.sort_by([(name, "ascending") for name in columns])
        lat, lon = (
            view_of(single_chunk(located[name]).cast(pa.float64()), np.float64) for name in columns[:2]
        )
        first = np.concatenate([[True], (lat[1:] != lat[:-1]) | (lon[1:] != lon[:-1])])
        places = single_chunk(located["place"]).cast(pa.string())
        return cls(lat[first], lon[first], places.filter(to_arrow(first)))

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "VenuePoints":
        return cls(np.array(fields["lat"]), np.array(fields["lon"]), text_column(fields["places"]))

    def fields(self) -> dict[str, Any]:
        return {"lat": self.lat.tolist(), "lon": self.lon.tolist(), "places": self.places.to_pylist()}
