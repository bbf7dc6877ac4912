"""Check-ins joined into visits.

A visit begins with a check-in, takes in every further one of that user at that place that follows within
the gap, and ends one gap after the last. Both ends are inclusive.
"""

from dataclasses import dataclass

import numpy as np

from tieflow_state.arrays import Array, runs


@dataclass(frozen=True)
class Visits:
    """In order of place, user and time. A visitor is one user at one place."""

    places: Array
    users: Array
    """Per visitor, like `places`."""
    offsets: Array
    """Visitor v made the visits from `offsets[v]` to `offsets[v + 1]`."""
    visitors: Array
    """Per visit, like the times."""
    starts_ms: Array
    ends_ms: Array

    @classmethod
    def of(cls, places: Array, users: Array, times_ms: Array, gap_ms: int) -> "Visits":
        """From check-ins that are in time order at each place."""
        codes = places.astype(np.int64) << 32 | users
        order = codes.argsort(kind="stable")
        codes, times_ms = codes[order], times_ms[order]
        is_bound = np.ones(len(codes) + 1, np.bool_)
        is_bound[1:-1] = (np.diff(codes) != 0) | (np.diff(times_ms) > gap_ms)
        bounds = is_bound.nonzero()[0]
        offsets = runs(codes[bounds[:-1]])
        codes = codes[bounds[offsets[:-1]]]
        visitors = np.repeat(np.arange(len(codes)), np.diff(offsets))
        starts_ms, ends_ms = times_ms[bounds[:-1]], times_ms[bounds[1:] - 1] + gap_ms
        return cls(codes >> 32, codes & 0xFFFFFFFF, offsets, visitors, starts_ms, ends_ms)
