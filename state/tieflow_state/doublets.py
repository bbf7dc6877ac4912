"""The doublet kernel: who followed whom at a place, how closely and how often.

A doublet u -> v is a check-in of u and one of v, at most `span` later, with no check-in of either
strictly between them. It is a co-occurrence if the two are at most `window` apart.

    minute   0     10    20    30    40        window = 10 min
    u        x           x           x         u -> v: (0,10) (20,30) (40,40)
    v              x           x     x         v -> u: (10,20) (30,40) (40,40)

These are five co-occurrences, since two check-ins at one instant count once.
"""

import math

import numpy as np

from tieflow_state.arrays import EARLIEST, LATEST, Array
from tieflow_state.compiler import index, kernel, per_row
from tieflow_state.parameters import Limits

# A timeline is an array of these, by place and then time. Users and places are numbered from 0.
CHECKIN = np.dtype(
    [
        ("time", "i8"),
        ("previous", "i8"),  # this and the next two are times of the same user at the same place
        ("next", "i8"),
        ("first", "i8"),
        ("decay", "f8"),  # exp(-(time mod span) / tau): a ratio of two spares an exp per doublet
        ("user", "i4"),
        ("place", "i4"),
    ]
)

# What one user's doublets with another add up to at one place.
CONTACT = np.dtype(
    [
        ("other", "i8"),
        ("halves", "i8"),  # twice the co-occurrences: one at the same instant is a half in each direction
        ("depth_out", "f8"),
        ("depth_in", "f8"),
        ("head_start", "i8"),  # from the user's first check-in at the place to the other's
        ("place", "i8"),
    ]
)


@kernel
def fill_timeline(
    offsets: Array, times: Array, users: Array, user_count: int, limits: Limits, timeline: Array
) -> None:
    latest_row = np.zeros(user_count, np.int64)
    for place in range(len(offsets) - 1):
        for row in range(offsets[place], offsets[place + 1]):
            checkin = timeline[row]
            checkin.time, checkin.user, checkin.place = times[row], users[row], place
            checkin.previous, checkin.next, checkin.first = EARLIEST, LATEST, checkin.time
            checkin.decay = math.exp(-(checkin.time % max(1, limits.span_ms)) / limits.tau_ms)
            if latest_row[checkin.user] > offsets[place]:
                earlier = timeline[latest_row[checkin.user] - 1]
                earlier.next, checkin.previous, checkin.first = checkin.time, earlier.time, earlier.first
            latest_row[checkin.user] = row + 1


@per_row
def _instant_edge(timeline: Array, row: int, step: int) -> int:
    """The first (step -1) or last (step 1) row with the place and time of `row`."""
    time, place = timeline[row].time, timeline[row].place
    while 0 <= row + step < len(timeline):
        if timeline[row + step].time != time or timeline[row + step].place != place:
            break
        row += step
    return row


@kernel
def find_contacts(
    timeline: Array,
    own_rows: Array,
    limits: Limits,
    reach_ms: int,
    incoming: bool,
    slots: Array,
    contacts: Array,
) -> int:
    """Fill `contacts` from one user's doublets of at most `reach_ms`, and return how many there are.

    `own_rows` are the user's rows, ascending. Without `incoming`, only the doublets that the user
    leads are counted. `slots` is scratch space with a cell per user, and may hold anything.
    """
    block_ms = max(1, limits.span_ms)
    block_decay = math.exp(-block_ms / limits.tau_ms)
    count = start = 0
    for own_row in own_rows:
        own = timeline[own_row]
        time, place, user, first = own.time, own.place, own.user, own.first
        if own.previous == EARLIEST:
            start = count
        into_block = time % block_ms
        for step in (1, -1):
            # Forwards the user leads and backwards they follow, each as far as their own next visit.
            reach = min(reach_ms, own.next - time if step > 0 else time - own.previous)
            block_edge = block_ms - into_block if step > 0 else into_block + 1
            scale = 1 / own.decay if step > 0 else own.decay
            for row in range(
                _instant_edge(timeline, own_row, -step), len(timeline) if step > 0 else -1, step
            ):
                other = timeline[index(row)]
                gap = (other.time - time) * step
                if other.place != place or gap > reach:
                    break
                if other.user == user:
                    continue
                # Multiplied in rather than branched on, because it is true about half the time.
                is_doublet = other.previous <= time if step > 0 else other.next >= time
                decay = other.decay if step > 0 else 1 / other.decay
                depth = is_doublet * scale * decay * (block_decay if gap >= block_edge else 1.0)
                halves = (is_doublet & (gap <= limits.window_ms)) * (2 if gap else 1)
                slot = slots[index(other.user)]
                if start <= slot < count and contacts[index(slot)].other == other.user:
                    contact = contacts[index(slot)]
                else:
                    slots[index(other.user)] = count
                    contact = contacts[index(count)]
                    count += 1
                    contact.other, contact.place, contact.head_start = other.user, place, other.first - first
                    contact.halves, contact.depth_out, contact.depth_in = 0, 0.0, 0.0
                contact.halves += halves
                if step > 0:
                    contact.depth_out += depth
                else:
                    contact.depth_in += depth
            if not incoming:
                break
    return count


@kernel
def list_doublets(timeline: Array, start: int, reach_ms: int, found: Array) -> tuple[int, int]:
    """Fill `found` with (leader's row, follower's row), for leaders' rows from `start`, until it is full.

    Returns how many there are and the row to go on from. `found` must have room for the largest place.
    """
    count = 0
    for own_row in range(start, len(timeline)):
        own, before = timeline[own_row], count
        for row in range(_instant_edge(timeline, own_row, -1), len(timeline)):
            other = timeline[row]
            if other.place != own.place or other.time > min(own.time + reach_ms, own.next):
                break
            if other.user != own.user and other.previous <= own.time:
                if count == len(found):
                    return before, own_row
                found[count, 0], found[count, 1] = own_row, row
                count += 1
    return count, len(timeline)


@kernel
def in_company(offsets: Array, times: Array, reach_ms: int) -> Array:
    """Which rows have a neighbour within `reach_ms`. The rest neither make nor break so short a doublet."""
    close = np.zeros(len(times), np.bool_)
    for place in range(len(offsets) - 1):
        for row in range(offsets[place] + 1, offsets[place + 1]):
            if times[row] - times[row - 1] <= reach_ms:
                close[row - 1] = close[row] = True
    return close
