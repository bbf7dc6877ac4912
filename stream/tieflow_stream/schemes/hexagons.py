"""Places as H3 cells."""

from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import present, to_arrow
from tieflow_stream.reading.arrays import Floats, text_column
from tieflow_stream.schemes.scheme import Scheme

# About 50 m from side to side.
DEFAULT_RESOLUTION = 11


class Hexagons(Scheme):
    """A place's id is the cell's usual H3 index, such as `8b2a100d2c86fff`."""

    def __init__(self, resolution: int = DEFAULT_RESOLUTION) -> None:
        self.spec, self._resolution = f"h3:{resolution}", resolution

    def places_at(self, lat: Floats, lon: Floats) -> pa.Array:
        from h3.api.basic_int import latlng_to_cell

        cells = np.fromiter(
            map(latlng_to_cell, lat.tolist(), lon.tolist(), repeat(self._resolution)), np.uint64
        )
        distinct = to_arrow(cells).dictionary_encode()
        return text_column([f"{cell:x}" for cell in distinct.dictionary.to_pylist()]).take(distinct.indices)


def or_hexagons(places: pa.Array, lat: Floats, lon: Floats) -> pa.Array:
    """Where a scheme built from venues has no place, the default cell is one, so no check-in is lost."""
    if not places.null_count:
        return places
    unplaced = ~present(places)
    return pc.replace_with_mask(
        places, to_arrow(unplaced), Hexagons().places_at(lat[unplaced], lon[unplaced])
    )
