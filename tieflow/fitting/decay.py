"""The half-life and span that the doublets of friends show (section 5.3.2.1).

Their spans are fitted, by maximum likelihood, as an exponential decay above a level floor of chance.
Co-occurrences are left out: they are meetings, and would drown out everything else.
"""

from dataclasses import dataclass

import numpy as np

from tieflow.evaluation.metrics import r_squared
from tieflow.evaluation.protocol import Part
from tieflow.matrices import flat
from tieflow_state.arrays import Array, find
from tieflow_state.compiler import index, kernel
from tieflow_state.doublets import list_doublets
from tieflow_state.durations import HOUR_MS
from tieflow_state.parameters import Limits

_BIN_COUNT = 90
_LEAST_DOUBLETS = 100
# As in the thesis's 130 and 900 hours. By then less than a hundredth of the influence is left.
_HALF_LIVES_PER_SPAN = 7
# Twice the gain in log-likelihood over a level line that chance gives once in a thousand times.
_LEAST_EVIDENCE = 13.8


@dataclass(frozen=True)
class Decay:
    """The fitted fields are None where there are too few doublets, or they show no decay."""

    edges_hours: list[float]
    doublets: list[int]
    """How many have a span above one edge and up to the next."""
    half_life_hours: float | None = None
    span_hours: float | None = None
    chance_share: float | None = None
    """The share of doublets in the floor."""
    r_squared: float | None = None
    power_law_r_squared: float | None = None
    """That of the best power law, which has one parameter fewer."""
    fitted_shares: list[float] | None = None
    """The share of doublets that the fit expects in each bin."""


def fit_decays(part: Part) -> tuple[Decay, Decay]:
    """Among friends and, for comparison, among everyone else."""
    limits = part.network.limits
    width_ms = max(1.0, (limits.span_ms - limits.window_ms) / _BIN_COUNT)
    timeline = part.network.visits
    # Few enough to stay in the processor's cache, but room for all that one check-in leads.
    found = np.empty((4096 + 2 * timeline.user_count, 2), np.int64)
    counts = _count_spans(timeline.checkins, limits, width_ms, part.members, *flat(part.friends)[:2], found)
    edges_hours = (limits.window_ms + width_ms * np.arange(_BIN_COUNT + 1)) / HOUR_MS
    return fit_decay(edges_hours, counts[1]), fit_decay(edges_hours, counts[0])


def fit_decay(edges_hours: Array, counts: Array) -> Decay:
    """From the number of doublets in each of some equal bins."""
    unfitted, total = Decay(edges_hours.tolist(), counts.tolist()), counts.sum()
    if total < _LEAST_DOUBLETS:
        return unfitted
    starts = edges_hours[:-1] - edges_hours[0]
    half_lives, floors = np.geomspace(starts[1] / 4, starts[-1] * 4, 600), np.linspace(1e-9, 1, 101)[:, None]
    decays = _shares(0.5 ** (starts / half_lives[:, None]))
    mixtures = (1 - floors) * decays[:, None] + floors / len(counts)
    likelihoods = np.log(mixtures) @ counts
    best = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    if 2 * (likelihoods[best] + total * np.log(len(counts))) < _LEAST_EVIDENCE:
        return unfitted
    powers = _shares((edges_hours[:-1] + starts[1] / 2) ** -np.linspace(0, 4, 401)[:, None])
    half_life = float(f"{half_lives[best[0]]:.3g}")
    return Decay(
        unfitted.edges_hours,
        unfitted.doublets,
        half_life,
        max(edges_hours[0].item(), float(f"{_HALF_LIVES_PER_SPAN * half_life:.3g}")),
        round(floors[best[1]].item(), 2),
        r_squared(total * mixtures[best], counts),
        r_squared(total * powers[(np.log(powers) @ counts).argmax()], counts),
        mixtures[best].tolist(),
    )


@kernel
def _count_spans(
    timeline: Array, limits: Limits, width_ms: float, members: Array, offsets: Array, friends: Array,
    found: Array,
) -> Array:  # fmt: skip
    """The doublets in each bin: a row for those of other members, then one for those of friends."""
    counts, row = np.zeros((2, _BIN_COUNT), np.int64), 0
    while row < len(timeline):
        count, row = list_doublets(timeline, row, limits.span_ms, found)
        for at in range(count):
            leader, follower = timeline[index(found[at, 0])], timeline[index(found[at, 1])]
            late_ms = follower.time - leader.time - limits.window_ms
            if late_ms > 0 and members[index(leader.user)] and members[index(follower.user)]:
                is_friend = find(friends[offsets[leader.user] : offsets[leader.user + 1]], follower.user) >= 0
                counts[int(is_friend), int((late_ms - 1) / width_ms)] += 1
    return counts


def _shares(rows: Array) -> Array:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))
