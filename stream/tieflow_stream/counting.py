"""The entropy counters: telling new check-ins from repeats, and counting the new ones in."""

import numpy as np

from tieflow_state.archive import WEIGHT
from tieflow_state.arrays import Array, Ragged, precedes
from tieflow_state.compiler import kernel, per_row
from tieflow_state.digests import hash_table, slot_of
from tieflow_state.places import Places
from tieflow_state.timeline import TIME, USER

REPEAT, RETURN, FIRST_VISIT = 0, 1, 2


def count_in(places: Places, sealed: Ragged, rows: Ragged) -> Array:
    """Update the heads with each place's sorted new rows, and tell what kind each row is.

    `sealed` holds weighted rows that stand for at least the sealed check-ins of the new rows' users.
    """
    window, most_rows = places.windows, int(rows.lengths.max())
    return _count_in(
        places.heads,
        window.offsets,
        window.values,
        sealed.offsets,
        sealed.values,
        rows.offsets,
        rows.values,
        most_rows,
    )


@kernel
def _count_in(
    heads: Array,
    window_offsets: Array,
    window: Array,
    sealed_offsets: Array,
    sealed: Array,
    offsets: Array,
    rows: Array,
    most_rows: int,
) -> Array:
    kinds = np.full(len(rows), RETURN, np.int8)
    # Only the arriving users are hashed, which keeps this linear in the window.
    all_slots, users, visits = (
        hash_table(4 * most_rows),
        np.empty(most_rows, np.int64),
        np.empty(most_rows, np.int64),
    )
    for place, head in enumerate(heads):
        start, stop = offsets[place], offsets[place + 1]
        size = 4
        while size < 8 * (stop - start):
            size *= 2
        slots, count = all_slots[:size], 0
        slots[:] = 0
        for row in range(start, stop):
            slot = slot_of(slots, users, rows[row, USER])
            if not slots[slot]:
                users[count], visits[count] = rows[row, USER], 0
                count += 1
                slots[slot] = count
            elif rows[row, TIME] == rows[row - 1, TIME] and rows[row, USER] == rows[row - 1, USER]:
                kinds[row] = REPEAT
        for known, known_offsets in ((window, window_offsets), (sealed, sealed_offsets)):
            for old in range(known_offsets[place], known_offsets[place + 1]):
                number = slots[slot_of(slots, users, known[old, USER])]
                if number:
                    visits[number - 1] += known[old, WEIGHT] if known.shape[1] > WEIGHT else 1
                    row = _first_not_before(rows, start, stop, known, old)
                    if row < stop and not precedes(known, old, rows, row):
                        kinds[row] = REPEAT
        for row in range(start, stop):
            if kinds[row] != REPEAT:
                number = slots[slot_of(slots, users, rows[row, USER])] - 1
                before = visits[number]
                visits[number] += 1
                head.checkins += 1
                if before:
                    # (n + 1) ln (n + 1) - n ln n, without the cancellation.
                    head.log_sum += np.log(before + 1) + before * np.log1p(1 / before)
                else:
                    head.visitors += 1
                    kinds[row] = FIRST_VISIT
    return kinds


@per_row
def _first_not_before(rows: Array, low: int, high: int, known: Array, old: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if precedes(rows, middle, known, old):
            low = middle + 1
        else:
            high = middle
    return low
