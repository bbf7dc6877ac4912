"""Every co-occurrence, grouped by pair in the order of `Part.ties`."""

from dataclasses import dataclass

import numpy as np

from tieflow.pair_keys import ends_of, pair_keys
from tieflow_state.arrays import Array, runs
from tieflow_state.network import Network


@dataclass(frozen=True)
class Meetings:
    offsets: Array
    """Pair i has the meetings from `offsets[i]` to `offsets[i + 1]`, in time order."""
    a: Array
    b: Array
    places: Array
    times_ms: Array
    """Of the earlier check-in."""

    @classmethod
    def of(cls, network: Network) -> "Meetings":
        chunks = [
            (pair_keys(earlier["user"], later["user"]), earlier["place"].copy(), earlier["time"].copy())
            for earlier, later in network.cooccurrences()
        ]
        keys, places, times_ms = map(np.concatenate, zip(*chunks, strict=True))
        # Meetings at one instant go from the most private place down, whatever the places' numbers.
        order = np.lexsort((network.history.entropies[places], times_ms, keys))
        keys = keys[order]
        return cls(runs(keys), *ends_of(keys), places[order], times_ms[order])

    def per_pair(self, combine: np.ufunc, values: Array) -> Array:
        return np.asarray(combine.reduceat(values, self.offsets[:-1]))

    def mean(self, values: Array) -> Array:
        return np.asarray(self.per_pair(np.add, values) / np.diff(self.offsets))
