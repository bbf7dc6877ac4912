"""What every place scheme does."""

import json
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import present, to_arrow, view_of
from tieflow_stream.reading.arrays import Floats, single_chunk


class Scheme(ABC):
    """A place depends on the coordinates alone, never on other rows, so scores do not depend on batching."""

    spec: str

    def assign(self, batch: pa.Table) -> pa.Table:
        """The same rows, each with a place. A place that a row already has is kept."""
        if not batch["place"].null_count:
            return batch
        places = single_chunk(batch["place"])
        unplaced = to_arrow(~present(places))
        lat, lon = (
            view_of(single_chunk(batch[name]).filter(unplaced), np.float64) for name in ("lat", "lon")
        )
        # Check-ins repeat the same few positions, so each is looked up once.
        pairs = pa.py_buffer(np.column_stack([lat, lon]))
        positions = pa.Array.from_buffers(pa.binary(16), len(lat), [None, pairs]).dictionary_encode()
        distinct = np.frombuffer(positions.dictionary.buffers()[1], np.float64, 2 * len(positions.dictionary))
        found = self.places_at(distinct[0::2], distinct[1::2]).take(positions.indices)
        filled = found if len(found) == len(places) else pc.replace_with_mask(places, unplaced, found)
        return batch.set_column(batch.column_names.index("place"), "place", filled)

    def to_bytes(self) -> bytes:
        """JSON. Two schemes made from the same spec and the same set of venues give the same bytes."""
        return json.dumps({"spec": self.spec, **self.fields()}, separators=(",", ":")).encode()

    def fields(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def places_at(self, lat: Floats, lon: Floats) -> pa.Array:
        """The id of the place at each position."""
