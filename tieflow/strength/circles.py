"""The inferred graph: each user's likeliest ties, and their wider circle. No list grows with a crowd."""

import math

import numpy as np

from tieflow.pair_keys import ends_of, pair_keys
from tieflow.strength.haunts import Haunts
from tieflow.strength.measures import DAMPING, STAY
from tieflow.strength.profiles import LINK
from tieflow_state.arrays import Array, Ragged, distinct, grouped
from tieflow_state.compiler import kernel, per_row
from tieflow_state.history import History

MOST_NOMINEES, MOST_TIES, MOST_IN_CIRCLE = 48, 24, 32
_SMALL_PLACE_VISITORS = 20
_SMALL_CROWD_CHECKINS = 32


def nominate(history: History, haunts: Haunts, rows: Array) -> tuple[Array, Array]:
    """The pairs worth a first look, met or not: those who shared small places or were in small crowds."""
    visitors = grouped(haunts.places, len(history.heads))
    visitors.values = Ragged(haunts.offsets, haunts.places).owners.astype(np.int32)[visitors.values]
    chosen = Ragged(
        *_nominees(
            haunts, rows, history.offsets, history.times_ms, history.users,
            visitors.offsets, visitors.values, history.parameters.window_ms,
        )
    )  # fmt: skip
    return ends_of(distinct(pair_keys(chosen.owners, chosen.values["user"])))


def link(user_count: int, first: Array, second: Array, weights: Array) -> tuple[Ragged, Array]:
    """Each user's ties followed by their circle, and how many of those links are ties."""
    ends = grouped(np.concatenate([first, second]), user_count)
    tie_offsets, ties = _ties(ends.offsets, ends.values, first, second, weights)
    return Ragged(*_with_circles(tie_offsets, ties)), np.diff(tie_offsets)


@per_row
def _vote(votes: Array, voted: Array, count: int, user: int, amount: float) -> int:
    """Add to a user's votes. `voted[:count]` lists those who have any; returns the new count."""
    voted[count] = user
    count += votes[user] == 0 and amount > 0
    votes[user] += amount
    return count


@kernel
def _elect(votes: Array, voted: Array, most: int, links: Array, start: int) -> int:
    """Write those with the most votes to `links`, ascending, and clear the votes. Returns where they end."""
    bar = 0.0
    if len(voted) > most:
        leading = np.zeros(most + 1)
        for user in voted:
            at = most
            if votes[user] > leading[most]:
                while at and leading[at - 1] < votes[user]:
                    leading[at] = leading[at - 1]
                    at -= 1
                leading[at] = votes[user]
        # All who equal the first loser lose too, so that ids never decide.
        bar = leading[most] * (1 + 1e-6)
    stop = start
    for user in voted:
        if votes[user] > bar:
            at = stop
            while at > start and links[at - 1].user > user:
                links[at] = links[at - 1]
                at -= 1
            links[at].user, links[at].weight = user, votes[user]
            stop += 1
        votes[user] = 0
    return stop


@kernel
def _nominees(
    haunts: Haunts, rows: Array, offsets: Array, times: Array, users: Array,
    visitor_offsets: Array, visitors: Array, window_ms: int,
) -> tuple[Array, Array]:  # fmt: skip
    user_count = len(haunts.offsets) - 1
    votes, voted = np.zeros(user_count), np.empty(user_count + 1, np.int64)
    starts, links = np.zeros(user_count + 1, np.int64), np.empty(user_count * MOST_NOMINEES, LINK)
    for user in range(user_count):
        count = 0
        for at in range(haunts.offsets[user], haunts.offsets[user + 1]):
            place, haunt = haunts.places[at], haunts.records[at]
            size = visitor_offsets[place + 1] - visitor_offsets[place]
            if size == 1:
                continue
            if size <= _SMALL_PLACE_VISITORS:
                for each in range(visitor_offsets[place], visitor_offsets[place + 1]):
                    count = _vote(votes, voted, count, visitors[each], (visitors[each] != user) / size)
            for visit in range(haunt.start, haunt.stop):
                low, high, now_ms = rows[visit], rows[visit] + 1, haunts.times_ms[visit]
                least, most = max(offsets[place], low - _SMALL_CROWD_CHECKINS), offsets[place + 1]
                while low > least and times[low - 1] >= now_ms - window_ms:
                    low -= 1
                while high < min(most, low + _SMALL_CROWD_CHECKINS + 1) and times[high] <= now_ms + window_ms:
                    high += 1
                if 1 < high - low <= _SMALL_CROWD_CHECKINS:
                    amount = 4 / (high - low) / math.sqrt(size)
                    for row in range(low, high):
                        count = _vote(votes, voted, count, users[row], (users[row] != user) * amount)
        starts[user + 1] = _elect(votes, voted[:count], MOST_NOMINEES, links, starts[user])
    return starts, links[: starts[-1]]


@kernel
def _ties(offsets: Array, ends: Array, first: Array, second: Array, weights: Array) -> tuple[Array, Array]:
    user_count = len(offsets) - 1
    votes, voted = np.zeros(user_count), np.empty(user_count + 1, np.int64)
    starts, links = np.zeros(user_count + 1, np.int64), np.empty(user_count * MOST_TIES, LINK)
    for user in range(user_count):
        count = 0
        for end in ends[offsets[user] : offsets[user + 1]]:
            pair = end - len(first) * (end >= len(first))
            count = _vote(votes, voted, count, first[pair] + second[pair] - user, weights[pair])
        starts[user + 1] = _elect(votes, voted[:count], MOST_TIES, links, starts[user])
    return starts, links[: starts[-1]]


@kernel
def _with_circles(offsets: Array, ties: Array) -> tuple[Array, Array]:
    """A circle is where a walk from the user is after no, one and two steps."""
    user_count = len(offsets) - 1
    totals = np.zeros(user_count)
    for user in range(user_count):
        totals[user] = DAMPING
        for at in range(offsets[user], offsets[user + 1]):
            totals[user] += ties[at].weight
    votes, voted = np.zeros(user_count), np.empty(user_count + 1, np.int64)
    starts = np.zeros(user_count + 1, np.int64)
    links = np.empty(len(ties) + user_count * MOST_IN_CIRCLE, LINK)
    for user in range(user_count):
        stop, count = starts[user], _vote(votes, voted, 0, user, STAY)
        for at in range(offsets[user], offsets[user + 1]):
            links[stop] = ties[at]
            stop += 1
            near, step = ties[at].user, ties[at].weight / totals[user]
            count = _vote(votes, voted, count, near, step)
            onward = step / totals[near]
            for far in range(offsets[near], offsets[near + 1]):
                count = _vote(votes, voted, count, ties[far].user, onward * ties[far].weight)
        starts[user + 1] = _elect(votes, voted[:count], MOST_IN_CIRCLE, links, stop)
    return starts, links[: starts[-1]]
