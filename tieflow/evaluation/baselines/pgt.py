"""PGT: personal, global and temporal factors of each meeting (Wang, Li and Lee, ICDM 2014).

score     max p · Σ exp(-entropy)·t, over a pair's meetings
p         -log10 of the product of the two users' densities at the place
density   the mean of exp(-1.5·km from the place) over a user's check-ins
t         1 - exp(-0.2·days since the pair's previous meeting), and 1 for the first
"""

import math

import numpy as np

from tieflow.evaluation.baselines.meetings import Meetings
from tieflow.evaluation.protocol import Part
from tieflow.matrices import flat, positions
from tieflow_state.arrays import Array
from tieflow_state.compiler import kernel
from tieflow_state.durations import DAY_MS

_DECAY_PER_KM = 1.5
_DECAY_PER_DAY = 0.2
_EARTH_RADIUS_KM = 6371.0


def pgt(part: Part, meetings: Meetings) -> Array:
    visits, heads = part.visits, part.history.heads
    ends = [positions(visits, users, meetings.places) for users in (meetings.a, meetings.b)]
    wanted = np.zeros(visits.nnz, np.bool_)
    wanted[ends[0]] = wanted[ends[1]] = True
    densities = _densities(*flat(visits), wanted, _points_km(heads["lat"], heads["lon"]))
    personal = -np.log10(densities[ends[0]] * densities[ends[1]])

    gaps_ms = np.diff(meetings.times_ms, prepend=0).astype(np.float64)
    gaps_ms[meetings.offsets[:-1]] = np.inf
    temporal = -np.expm1(-_DECAY_PER_DAY * gaps_ms / DAY_MS)
    weighed = part.network.weights[meetings.places] * temporal
    return np.asarray(meetings.per_pair(np.maximum, personal) * meetings.per_pair(np.add, weighed))


def _points_km(lat: Array, lon: Array) -> Array:
    """Points in space. At the distances that count, a chord is as long as its arc."""
    lat, lon = np.radians(lat), np.radians(lon)
    axes = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
    return np.asarray(_EARTH_RADIUS_KM * np.column_stack(axes))


@kernel
def _densities(offsets: Array, places: Array, counts: Array, wanted: Array, points: Array) -> Array:
    """A place with no coordinates is far from all others, which leaves the user's share of visits."""
    densities = np.zeros(len(places))
    for user in range(len(offsets) - 1):
        for own in range(offsets[user], offsets[user + 1]):
            if not wanted[own]:
                continue
            near = total = 0.0
            for other in range(offsets[user], offsets[user + 1]):
                square = 0.0
                for axis in range(3):
                    square += (points[places[own], axis] - points[places[other], axis]) ** 2
                if other == own:
                    near += counts[other]
                elif not math.isnan(square):
                    near += counts[other] * math.exp(-_DECAY_PER_KM * math.sqrt(square))
                total += counts[other]
            densities[own] = near / total
    return densities
