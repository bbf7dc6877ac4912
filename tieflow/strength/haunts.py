"""Check-ins by user. A haunt is one user at one place."""

from typing import NamedTuple

import numpy as np

from tieflow_state import places as layout
from tieflow_state.arrays import Array
from tieflow_state.compiler import kernel
from tieflow_state.spool import allocate

HAUNT = np.dtype(
    [
        ("start", "i8"),  # the times of its visits are `times_ms[start:stop]`
        ("stop", "i8"),
        ("untold", "i4"),  # visits beyond those, which a tabled place has summed up
        ("told", "i4"),  # at a tabled place, the co-occurrences with the user asked about; otherwise -1
        ("company", "f4"),  # this and the next two are as in `SURROUNDINGS`, or NaN if unknown
        ("calm", "f4"),
        ("rush", "f4"),
    ],
    align=True,
)

SITE = np.dtype([("checkins", "i8"), ("weight", "f8"), ("timed", "?")], align=True)


class Haunts(NamedTuple):
    offsets: Array
    """User u has the haunts from `offsets[u]` to `offsets[u + 1]`, in order of place."""
    places: Array
    records: Array
    times_ms: Array
    sites: Array
    """Per place."""

    @classmethod
    def of(
        cls, offsets: Array, times_ms: Array, users: Array, user_count: int, heads: Array
    ) -> tuple["Haunts", Array]:
        """From each place's check-ins in time order. Also returns the row that each visit came from."""
        starts, visit_starts = _starts(offsets, users, user_count)
        places, records = np.empty(starts[-1], np.int32), allocate(starts[-1], HAUNT)
        sites = _sites(heads, layout.entropies(heads), layout.WINDOW_ROWS)
        haunts = cls(starts, places, records, allocate(len(users), np.int64), sites)
        rows = allocate(len(users), np.int64)
        _fill(offsets, times_ms, users, visit_starts, haunts, rows)
        return haunts, rows


@kernel
def _sites(heads: Array, entropies: Array, window_rows: int) -> Array:
    sites = np.empty(len(heads), SITE)
    for place, head in enumerate(heads):
        site = sites[place]
        site.checkins, site.weight = head.checkins, np.exp(-entropies[place])
        # Such a place may be tabled, and then a query cannot see when two users met. Leaving times
        # out whether it is or not keeps strength the same for queries and exports.
        site.timed = head.checkins <= window_rows or np.int64(head.visitors) ** 2 > 2 * head.checkins
    return sites


@kernel
def _starts(offsets: Array, users: Array, user_count: int) -> tuple[Array, Array]:
    haunts, visits = np.zeros(user_count + 1, np.int64), np.zeros(user_count + 1, np.int64)
    latest_place = np.zeros(user_count, np.int64)
    for place in range(len(offsets) - 1):
        for user in users[offsets[place] : offsets[place + 1]]:
            haunts[user + 1] += latest_place[user] != place + 1
            visits[user + 1] += 1
            latest_place[user] = place + 1
    for user in range(user_count):
        haunts[user + 1] += haunts[user]
        visits[user + 1] += visits[user]
    return haunts, visits


@kernel
def _fill(
    offsets: Array, times_ms: Array, users: Array, next_visit: Array, haunts: Haunts, rows: Array
) -> None:
    next_haunt = haunts.offsets.copy()
    for place in range(len(offsets) - 1):
        for row in range(offsets[place], offsets[place + 1]):
            user = users[row]
            at, visit = next_haunt[user], next_visit[user]
            if at == haunts.offsets[user] or haunts.places[at - 1] != place:
                haunts.places[at], haunt = place, haunts.records[at]
                haunt.start, haunt.untold, haunt.told = visit, 0, -1
                haunt.company, haunt.calm, haunt.rush = np.nan, np.nan, np.nan
                next_haunt[user] += 1
            haunts.records[next_haunt[user] - 1].stop = next_visit[user] = visit + 1
            haunts.times_ms[visit], rows[visit] = times_ms[row], row
