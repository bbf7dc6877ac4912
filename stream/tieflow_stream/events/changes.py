"""What new check-ins do to the doublets around them.

A doublet is added only with a new check-in at one end, and retracted only by a new one between its ends.
So the kernel runs on the check-ins within reach of the new ones, once with those and once without.
"""

import numpy as np

from tieflow_state.arrays import EARLIEST, Array, Ragged, precedes
from tieflow_state.compiler import kernel
from tieflow_state.digests import number_digests
from tieflow_state.doublets import list_doublets
from tieflow_state.parameters import Limits
from tieflow_state.timeline import TIME, USER, Timeline
from tieflow_stream.events.outbox import ADDED, CROWD, EVENT, RETRACTED

OLD, NEW, CROWDED = range(3)


def classified(known: Ragged, fresh: Ragged, reach_ms: int, crowd_size: int) -> tuple[Ragged, Array]:
    """Each place's sorted rows, and which are old, new, or new with too many users within reach."""
    rows = known.merge(fresh)
    users = np.empty(len(rows.values), np.int32)
    user_count = len(number_digests(rows.values[:, USER].copy(), users))
    return rows, _classify(
        rows.offsets, rows.values, users, user_count, fresh.offsets, fresh.values, reach_ms, crowd_size
    )


def changes(known: Ragged, fresh: Ragged, limits: Limits, reach_ms: int, crowd_size: int) -> Array:
    """`EVENT`s for doublets of at most `reach_ms`, in order of `place`, which is a position."""
    rows, kinds = classified(known, fresh, reach_ms, crowd_size)
    crowded = (kinds == CROWDED).nonzero()[0]
    parts = [_events(rows, np.column_stack([crowded, crowded]), CROWD)]

    near, late = _near_new(rows.offsets, rows.values, kinds, reach_ms)
    rows, kinds, late = rows.where(near), kinds[near], late[near]
    after = Timeline.of_rows(rows, limits)[0].checkins
    parts.append(_events(rows, _changed(after, np.arange(len(after)), after, kinds, reach_ms), ADDED))
    if (old := late & (kinds == OLD)).any():
        before = Timeline.of_rows(rows.where(old), limits)[0].checkins
        parts.append(_events(rows, _changed(before, old.nonzero()[0], after, kinds, reach_ms), RETRACTED))
    events = np.concatenate(parts, dtype=EVENT)
    return events.take(events["place"].argsort(kind="stable"))


def _events(rows: Ragged, ends: Array, change: int) -> Array:
    events = np.zeros(len(ends), EVENT)
    events["place"], events["change"] = rows.owners[ends[:, 0]], change
    for column, end in enumerate(("leader", "follower")):
        checkins = rows.values.take(ends[:, column], axis=0)
        events[end], events[f"{end}_time"] = checkins[:, USER], checkins[:, TIME]
    return events


@kernel
def _classify(
    offsets: Array, rows: Array, users: Array, user_count: int,
    fresh_offsets: Array, fresh: Array, reach_ms: int, crowd_size: int,
) -> Array:  # fmt: skip
    kinds, visits = np.full(len(rows), OLD, np.int8), np.zeros(user_count, np.int64)
    for place in range(len(offsets) - 1):
        row = start = stop = offsets[place]
        present = 0
        for new in range(fresh_offsets[place], fresh_offsets[place + 1]):
            while precedes(rows, row, fresh, new):
                row += 1
            while stop < offsets[place + 1] and rows[stop, TIME] <= fresh[new, TIME] + reach_ms:
                present += visits[users[stop]] == 0
                visits[users[stop]] += 1
                stop += 1
            while rows[start, TIME] < fresh[new, TIME] - reach_ms:
                visits[users[start]] -= 1
                present -= visits[users[start]] == 0
                start += 1
            kinds[row] = CROWDED if present > crowd_size else NEW
        for row in range(start, stop):
            visits[users[row]] = 0
    return kinds


@kernel
def _near_new(offsets: Array, rows: Array, kinds: Array, reach_ms: int) -> tuple[Array, Array]:
    """Which rows are within reach of a `NEW` one, and which are at a place where one of those is late."""
    near, late = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.bool_)
    for place in range(len(offsets) - 1):
        start, stop = offsets[place], offsets[place + 1]
        done, new_time, is_late = start, EARLIEST, False
        for row in range(start, stop):
            if kinds[row] == NEW:
                new_time = rows[row, TIME]
                for earlier in range(done, row):
                    near[earlier] |= rows[earlier, TIME] >= new_time - reach_ms
                done = row
            near[row] = rows[row, TIME] <= new_time + reach_ms
            is_late |= near[row] and kinds[row] == OLD
        late[start:stop] = is_late
    return near, late


@kernel
def _changed(timeline: Array, rows: Array, after: Array, kinds: Array, reach_ms: int) -> Array:
    """The doublets of `timeline` that have a new end, or that do not hold in `after`, as rows of that."""
    found, changed = np.empty((1024 + len(timeline), 2), np.int64), np.empty((1024, 2), np.int64)
    total = start = 0
    while start < len(timeline):
        count, start = list_doublets(timeline, start, reach_ms, found)
        if total + count > len(changed):
            changed = np.concatenate((changed, np.empty((total + count, 2), np.int64)))
        for at in range(count):
            first, second = rows[found[at, 0]], rows[found[at, 1]]
            leader, follower = after[first], after[second]
            is_split = leader.next < follower.time or follower.previous > leader.time
            if is_split or kinds[first] == NEW or kinds[second] == NEW:
                changed[total, 0], changed[total, 1] = first, second
                total += 1
    return changed[:total]
