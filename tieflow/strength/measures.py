"""The features of pairs, which docs/strength.md defines. Queries, exports and training share this kernel."""

import math
from typing import NamedTuple

import numpy as np

from tieflow.strength.haunts import Haunts
from tieflow.strength.prediction import ALONE, HEAD, MET, UNMET, probability
from tieflow.strength.profiles import Profiles
from tieflow.strength.weights import FEATURES
from tieflow_state.arrays import EARLIEST, LATEST, Array, find
from tieflow_state.compiler import kernel, per_row
from tieflow_state.durations import DAY_MS, HOUR_MS

PRIVATE, QUIET, CLOSE, DEVOTION, LASTING, HURRY, HAUNTS, SHARED, RANGE, REPEAT = range(10)
CIRCLE, MUTUAL, RIVALS, SOCIABLE = range(10, len(FEATURES))

WEEK_MS = 7 * DAY_MS
SHARPNESS = 1.3
"""A tie of the inferred graph weighs its probability to this power."""
STAY = 0.3
"""A user's extra weight in their own circle."""
DAMPING = 0.5
"""Keeps a user who has only faint ties from leaning on them."""

# The graph is trusted only in stores like those it was tried on: neither an office nor polled sensors.
_FEWEST_USERS = 50
_MOST_REPEAT = 7.0
# A meeting's closeness is exp(-6·gap/window). This is its mean for gaps spread evenly.
_TYPICAL_CLOSENESS = (1 - math.exp(-6)) / 6


class Extent(NamedTuple):
    """The store as a whole, when the profiles were made."""

    window_ms: int
    users: int
    duration_ms: int


@kernel
def measure(
    haunts: Haunts, profiles: Profiles, extent: Extent, sketch: Array, first: Array, second: Array
) -> Array:
    """A row per pair: its `FEATURES`, then the head that judges it. `sketch` is the head behind the graph."""
    matrix = np.zeros((len(first), HEAD + 1))
    for pair in range(len(first)):
        row, a, b = matrix[pair], first[pair], second[pair]
        met = _own_evidence(haunts, extent, a, b, row)
        one, two = profiles.heads[a], profiles.heads[b]
        row[RANGE] = row[REPEAT] = np.nan
        if one.checkins and two.checkins:
            row[RANGE] = math.log(one.places * two.places)
            row[REPEAT] = math.log(float(one.checkins) * two.checkins) - row[RANGE]
        _graph_evidence(profiles, a, b, probability(sketch, row) ** SHARPNESS, row)
        familiar = row[REPEAT] <= _MOST_REPEAT and extent.users >= _FEWEST_USERS
        row[HEAD] = UNMET if not met else MET if familiar else ALONE
    return matrix


@per_row
def _own_evidence(haunts: Haunts, extent: Extent, a: int, b: int, row: Array) -> int:
    """Returns at how many places the two met."""
    offsets, places = haunts.offsets, haunts.places
    if offsets[a + 1] - offsets[a] > offsets[b + 1] - offsets[b]:
        a, b = b, a
    private = quiet = close = devotion = hurry = familiarity = 0.0
    shared = met = 0
    earliest_ms, latest_ms, theirs = LATEST, EARLIEST, places[offsets[b] : offsets[b + 1]]
    # Only the shorter list is walked, so that someone who has been everywhere costs their partners little.
    for own in range(offsets[a], offsets[a + 1]):
        at = offsets[b] + find(theirs, places[own])
        if at < offsets[b]:
            continue
        one, two, site = haunts.records[own], haunts.records[at], haunts.sites[places[own]]
        visits_a, visits_b = one.stop - one.start + one.untold, two.stop - two.start + two.untold
        shared += 1
        familiarity += site.weight * (math.log(1 + visits_a) * math.log(1 + visits_b))
        count, closeness, from_ms, to_ms = _meetings(
            haunts.times_ms, one.start, one.stop, two.start, two.stop, extent.window_ms, site.timed
        )
        told = max(one.told, two.told)
        count, timed = count if told < 0 else told, site.timed and told < 0
        if not count:
            continue
        rate = site.checkins / max(1, extent.duration_ms, extent.window_ms)
        company_a, company_b = _both(one.company, two.company, rate * 2 * extent.window_ms)
        calm_a, calm_b = _both(one.calm, two.calm, 1 / min(1 + rate * 2 * WEEK_MS, site.checkins - 1))
        rush_a, rush_b = _both(one.rush, two.rush, 1.0)
        # Each one's rate of running into third parties, applied to the other's visits.
        chance = max(company_a * visits_a - count, 0) * visits_b
        chance += max(company_b * visits_b - count, 0) * visits_a
        chance /= 2 * (site.checkins - visits_a - visits_b + 50)
        excess = max(count - chance - math.sqrt(chance), 0)
        closeness = closeness / count if timed else _TYPICAL_CLOSENESS
        credit = excess / count * (closeness + 0.1)
        private += credit * math.sqrt(site.weight)
        quiet += credit * math.sqrt(calm_a * calm_b)
        close += excess * closeness
        devotion += excess / (visits_a + visits_b)
        hurry += math.log(rush_a * rush_b) / 2
        met += 1
        if excess > 0 and timed:
            earliest_ms, latest_ms = min(earliest_ms, from_ms), max(latest_ms, to_ms)
    row[PRIVATE], row[QUIET] = math.log(private + 0.02), math.log(quiet + 0.02)
    row[CLOSE], row[DEVOTION] = math.log(close + 0.3), math.log(devotion + 0.03)
    row[LASTING] = math.log(1 + (latest_ms - earliest_ms) / HOUR_MS) if latest_ms > earliest_ms else 0.0
    row[HURRY] = hurry / max(met, 1)
    row[HAUNTS], row[SHARED] = math.log(familiarity + 0.01), math.log(shared + 0.3)
    return met


@per_row
def _meetings(
    times: Array, a: int, a_stop: int, b: int, b_stop: int, window_ms: int, timed: bool
) -> tuple[int, float, int, int]:
    """Of two runs of visits: the co-occurrences, the sum of their closeness, the first and the last."""
    count, closeness, earliest_ms, latest_ms = 0, 0.0, LATEST, EARLIEST
    before_ms, was_a, was_b = 0, False, False
    while a < a_stop or b < b_stop:
        a_ms, b_ms = times[a] if a < a_stop else LATEST, times[b] if b < b_stop else LATEST
        now_ms = min(a_ms, b_ms)
        is_a, is_b = a_ms == now_ms, b_ms == now_ms
        together = is_a * is_b
        apart = (was_a * is_b + was_b * is_a) * (now_ms - before_ms <= window_ms)
        count += together + apart
        if timed and together + apart:
            closeness += together + (apart * math.exp(6 * (before_ms - now_ms) / window_ms) if apart else 0.0)
            earliest_ms, latest_ms = min(earliest_ms, now_ms), now_ms
        a, b, before_ms, was_a, was_b = a + is_a, b + is_b, now_ms, is_a, is_b
    return count, closeness, earliest_ms, latest_ms


@per_row
def _both(a: float, b: float, otherwise: float) -> tuple[float, float]:
    """A haunt that is newer than the profiles borrows the other's value."""
    if math.isnan(a):
        return (otherwise, otherwise) if math.isnan(b) else (np.float64(b), np.float64(b))
    return np.float64(a), np.float64(a if math.isnan(b) else b)


@per_row
def _graph_evidence(profiles: Profiles, a: int, b: int, own: float, row: Array) -> None:
    """`own` is what the pair's tie would weigh now, whatever the profiles say."""
    offsets, heads, links = profiles.link_offsets, profiles.heads, profiles.links
    unseen, rivals, lesser_best = 0.0, 0.0, 1.0
    for user, other in ((a, b), (b, a)):
        stored = rest = best = 0.0
        for at in range(offsets[user], offsets[user] + heads[user].ties):
            best = max(best, links[at].weight)
            if links[at].user == heads[other].number and heads[other].checkins:
                stored = links[at].weight
            else:
                rest += links[at].weight
        unseen += STAY * max(own - stored, 0) / (rest + own + DAMPING)
        rivals += math.log(rest + 0.1)
        lesser_best = min(lesser_best, best)
    a_circle, b_circle = offsets[a] + heads[a].ties, offsets[b] + heads[b].ties
    row[CIRCLE] = math.log(
        _overlap(links, a_circle, offsets[a + 1], b_circle, offsets[b + 1])[0] + unseen + 0.001
    )
    row[MUTUAL] = math.log(_overlap(links, offsets[a], a_circle, offsets[b], b_circle)[1] + 0.001)
    row[RIVALS], row[SOCIABLE] = rivals, math.log(max(lesser_best, own) + 0.003)


@per_row
def _overlap(links: Array, a: int, a_stop: int, b: int, b_stop: int) -> tuple[float, float]:
    """The sum and the greatest of the products of weights, over users in both runs of links."""
    total = most = 0.0
    while a < a_stop and b < b_stop:
        one, two = links[a], links[b]
        if one.user == two.user:
            product = np.float64(one.weight) * two.weight
            total, most = total + product, max(most, product)
        a, b = a + (one.user <= two.user), b + (two.user <= one.user)
    return total, most
