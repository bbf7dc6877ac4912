"""What the visits of two people at one place say about them. Times are in minutes."""

import math

import numpy as np

from tieflow.studies.connectedness.visits import Visits
from tieflow_state.arrays import Array
from tieflow_state.compiler import kernel
from tieflow_state.durations import DAY_MS, MINUTE_MS

_INDIVIDUAL = ("visits", "time", "stay", "stay_spread", "regularity")
_OVERLAP = (
    "encounters",
    "encounter_share",
    "shared_time",
    "shared_time_share",
    "longest_encounter",
    "arrival_gap",
    "departure_gap",
    "closest_gaps",
    "encounter_regularity",
    "joint_visits",
    "joint_share",
)
FEATURES = (*_OVERLAP, *(f"{end}_{name}" for end in ("lesser", "greater") for name in _INDIVIDUAL))
_OVERLAP_COUNT = len(_OVERLAP)


def features(visits: Visits, first: Array, second: Array) -> Array:
    """A row of `FEATURES` for each pair of visitors, who must have had an encounter."""
    own = _individual(visits)
    overlap = _overlap(visits.offsets, visits.starts_ms, visits.ends_ms, own, first, second)
    return np.hstack([overlap, np.minimum(own[first], own[second]), np.maximum(own[first], own[second])])


def _individual(visits: Visits) -> Array:
    counts, stays = np.diff(visits.offsets), (visits.ends_ms - visits.starts_ms) / MINUTE_MS

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(visits.visitors, values, len(counts)) / counts)

    stay, angles = mean(stays), visits.starts_ms % DAY_MS * (math.tau / DAY_MS)
    spread = np.sqrt(mean((stays - stay[visits.visitors]) ** 2))
    regularity = np.hypot(mean(np.cos(angles)), mean(np.sin(angles)))
    # Rounding noise must not pass for a difference between people.
    return np.column_stack([counts, counts * stay, stay, spread, regularity]).round(9)


@kernel
def _overlap(offsets: Array, starts: Array, ends: Array, own: Array, first: Array, second: Array) -> Array:
    rows = np.empty((len(first), _OVERLAP_COUNT))
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        left, right = offsets[a], offsets[b]
        count = shared = longest = arrivals = departures = east = north = joint = 0.0
        closest = math.inf
        while left < offsets[a + 1] and right < offsets[b + 1]:
            start = max(starts[left], starts[right])
            length = (min(ends[left], ends[right]) - start) / MINUTE_MS
            if length >= 0:
                arrival = abs(starts[left] - starts[right]) / MINUTE_MS
                departure = abs(ends[left] - ends[right]) / MINUTE_MS
                angle = start % DAY_MS * (2 * math.pi / DAY_MS)
                count, shared, longest = count + 1, shared + length, max(longest, length)
                arrivals, departures = arrivals + arrival, departures + departure
                closest = min(closest, arrival + departure)
                # Near 1 if the two came and left together, and falling fast as either end differs.
                joint += (length / (length + arrival + departure)) ** 4
                east, north = east + math.cos(angle), north + math.sin(angle)
            if ends[left] < ends[right]:
                left += 1
            else:
                right += 1
        row = rows[pair]
        row[0], row[1] = count, 2 * count / (own[a, 0] + own[b, 0])
        row[2], row[3], row[4] = shared, shared / (own[a, 1] + own[b, 1] - shared), longest
        row[5], row[6], row[7] = arrivals / count, departures / count, closest
        row[8] = round(math.hypot(east, north) / count * 1e9) / 1e9
        row[9], row[10] = joint, 2 * joint / (own[a, 0] + own[b, 0])
    return rows
