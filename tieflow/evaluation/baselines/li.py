"""Trajectory similarity, reconstructed after Li and others (ACM GIS 2008).

Two users are alike if they pass through the same areas in the same order at a like pace. A shared
sequence of m stops counts 2^(m-1) for each stop, each finer layer of areas counts double, and the sum
is divided by the product of the users' numbers of check-ins.
"""

from collections.abc import Iterator

import numpy as np

from tieflow.matrices import intersections, tally
from tieflow_state.arrays import Array
from tieflow_state.durations import HOUR_MS
from tieflow_state.history import History

_LONGEST_SEQUENCE = 3
_CELL_DEGREES = (0.005, 0.05)
_PACES = 64


def trajectory_similarity(history: History, a: Array, b: Array) -> Array:
    user_count = len(history.user_ids)
    order = np.lexsort((history.times_ms, history.users))
    users, places, times_ms = history.users[order], history.places[order], history.times_ms[order]
    # Check-ins of one user at one instant have no order, so no sequence leads through them.
    together = (np.diff(users) == 0) & (np.diff(times_ms) == 0)
    ordered = ~(np.append(together, False) | np.append(False, together))
    goes_on = np.append((np.diff(users) == 0) & ordered[:-1] & ordered[1:], False)
    paces = np.log2(1 + np.abs(np.diff(times_ms)) / HOUR_MS).astype(np.int64)

    similarity = np.zeros(len(a))
    for layer, areas in enumerate(_layers(history)):
        stops = areas[places]
        ends = (stops >= 0).nonzero()[0]
        sequences = stops[ends]
        for length in range(1, _LONGEST_SEQUENCE + 1):
            if length > 1:
                longer = goes_on[ends]
                longer[longer] = stops[ends[longer] + 1] >= 0
                ends = ends[longer] + 1
                sequences = (sequences[longer] * _PACES + paces[ends - 1]) * len(areas) + stops[ends]
            _, sequences, counts = np.unique(sequences, return_inverse=True, return_counts=True)
            # What happened once is shared with nobody, and neither is anything that starts with it.
            repeated = counts[sequences] > 1
            ends, sequences = ends[repeated], sequences[repeated]
            shared = intersections(tally(users[ends], sequences, (user_count, len(counts))), a, b)
            similarity += shared * length * 2.0 ** (length - 1 - layer)
    checkins = np.bincount(users, minlength=user_count)
    return np.asarray(similarity / (checkins[a] * checkins[b]))


def _layers(history: History) -> Iterator[Array]:
    """The area of each place, or -1, from the finest layer up."""
    yield np.arange(len(history.heads))
    lat, lon = history.heads["lat"], history.heads["lon"]
    located = ~np.isnan(lat)
    for degrees in _CELL_DEGREES if located.any() else ():
        cells = lat[located] // degrees * (1 << 20) + lon[located] // degrees
        areas = np.full(len(located), -1)
        areas[located] = np.unique(cells, return_inverse=True)[1]
        yield areas
