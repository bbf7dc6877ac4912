"""What went on around each user's visits to each place, in time linear in the check-ins."""

import numpy as np

from tieflow.strength.haunts import Haunts
from tieflow.strength.measures import WEEK_MS
from tieflow.strength.profiles import SURROUNDINGS
from tieflow_state.arrays import Array, Ragged, sort_items
from tieflow_state.compiler import kernel
from tieflow_state.history import History


def measure_surroundings(history: History, haunts: Haunts, rows: Array) -> Ragged:
    """Each user's `SURROUNDINGS`. `rows` is the history's row of each visit."""
    window_ms = history.parameters.window_ms
    company, bustle = _around(
        history.offsets, history.times_ms, history.users, len(history.user_ids), window_ms
    )
    offsets, found = _means(haunts, rows, company, bustle, history.place_digests, window_ms)
    found = found.copy()
    sort_items(offsets, found.view(np.int64).reshape(-1, 3))
    return Ragged(offsets, found)


@kernel
def _around(
    offsets: Array, times: Array, users: Array, user_count: int, window_ms: int
) -> tuple[Array, Array]:
    """Per check-in, the other users at its place within the window, and the other check-ins within a week."""
    company, bustle = np.empty(len(times), np.int32), np.empty(len(times), np.int32)
    # Users are counted and not check-ins, or a sensor that polls would make a crowd of one person.
    inside = np.zeros(user_count, np.int64)
    present = low = high = 0
    for place in range(len(offsets) - 1):
        week_low = week_high = start = offsets[place]
        stop = offsets[place + 1]
        for row in range(start, stop):
            while high < stop and times[high] <= times[row] + window_ms:
                present += inside[users[high]] == 0
                inside[users[high]] += 1
                high += 1
            while low < start or times[low] < times[row] - window_ms:
                inside[users[low]] -= 1
                present -= inside[users[low]] == 0
                low += 1
            while week_high < stop and times[week_high] <= times[row] + WEEK_MS:
                week_high += 1
            while times[week_low] < times[row] - WEEK_MS:
                week_low += 1
            company[row], bustle[row] = present - 1, week_high - week_low - 1
    return company, bustle


@kernel
def _means(
    haunts: Haunts, rows: Array, company: Array, bustle: Array, place_digests: Array, window_ms: int
) -> tuple[Array, Array]:
    offsets, found = np.zeros(len(haunts.offsets), np.int64), np.empty(len(haunts.places), SURROUNDINGS)
    count = 0
    for user in range(len(offsets) - 1):
        first, last = haunts.offsets[user], haunts.offsets[user + 1] - 1
        if first <= last:
            start = haunts.records[first].start
            rush = _rush(haunts.times_ms[start : haunts.records[last].stop], window_ms)
            for at in range(first, last + 1):
                haunt, companies, calms, rushes = haunts.records[at], 0.0, 0.0, 0.0
                for visit in range(haunt.start, haunt.stop):
                    companies += company[rows[visit]]
                    calms += 1 / max(1, bustle[rows[visit]])
                    rushes += rush[visit - start]
                if companies:
                    means, visits = found[count], haunt.stop - haunt.start
                    means.place = place_digests[haunts.places[at]]
                    means.company, means.calm, means.rush = (
                        companies / visits,
                        calms / visits,
                        rushes / visits,
                    )
                    count += 1
        offsets[user + 1] = count
    return offsets, found[:count]


@kernel
def _rush(times: Array, window_ms: int) -> Array:
    """For each of one user's check-ins, how many of them are within the window."""
    diary, bounds = np.empty((len(times), 2), np.int64), np.zeros(2, np.int64)
    for visit, time in enumerate(times):
        diary[visit, 0], diary[visit, 1] = time, visit
    bounds[1] = len(times)
    sort_items(bounds, diary)
    rush = np.empty(len(times), np.int64)
    low = high = 0
    for at in range(len(times)):
        while high < len(times) and diary[high, 0] <= diary[at, 0] + window_ms:
            high += 1
        while diary[low, 0] < diary[at, 0] - window_ms:
            low += 1
        rush[diary[at, 1]] = high - low
    return rush
