"""The pair aggregates of a place with few visitors and a long history.

Each visitor's landmarks, their first check-in and their last two, are all that later check-ins can form
doublets with (two, since a later one may share an instant with the last). What the other check-ins
add to a pair is its remainder, so a query runs the kernel on landmarks and window, and adds that.
"""

import numpy as np

from tieflow_state.archive import REMAINDER, WEIGHT
from tieflow_state.arrays import EARLIEST, LATEST, Array, Ragged, find, joined
from tieflow_state.compiler import kernel
from tieflow_state.parameters import Limits
from tieflow_state.timeline import TIME, USER, Timeline


class PairTable:
    def __init__(self, visitors: Array, limits: Limits) -> None:
        """`visitors` are ascending digests."""
        self.visitors = visitors
        self.limits = limits
        self.depths = np.zeros((len(visitors), len(visitors)))
        self.halves = np.zeros_like(self.depths)

    def add(self, rows: Array, sign: int = 1) -> None:
        """Add the doublets among some sorted rows. Inserting rows only deepens, so subtracting is stable."""
        users, offsets = _numbers(rows, self.visitors), np.array([0, len(rows)])
        depths, halves = Timeline.build(
            offsets, rows[:, TIME], users, len(self.visitors), self.limits
        ).pair_table()
        self.depths += sign * depths
        self.halves += sign * (halves + halves.T)

    def add_remainders(self, visitors: Array, stored: list[bytes]) -> None:
        remainders = joined(stored, REMAINDER).reshape(len(visitors), len(visitors) - 1)
        rows, columns = (
            self.visitors.searchsorted(visitors)[:, None],
            self.visitors.searchsorted(remainders["other"]),
        )
        self.depths[rows, columns] += remainders["depth_out"]
        self.halves[rows, columns] += remainders["halves"]

    def remainders(self, landmark_rows: Array) -> list[bytes]:
        """The table as stored: per visitor, a `REMAINDER` with each other visitor."""
        count = len(self.visitors)
        firsts = np.full(count, LATEST)
        np.minimum.at(firsts, _numbers(landmark_rows, self.visitors), landmark_rows[:, TIME])
        cells = np.empty((count, count), REMAINDER)
        cells["other"], cells["halves"], cells["head_start"] = (
            self.visitors,
            self.halves,
            firsts - firsts[:, None],
        )
        cells["depth_out"] = np.maximum(self.depths, 0)
        cells["depth_in"] = cells["depth_out"].T
        others = cells.reshape(-1).take(np.flatnonzero(~np.eye(count, dtype=np.bool_)))
        return Ragged(np.arange(count + 1) * (count - 1), others).to_bytes()


@kernel
def _numbers(rows: Array, visitors: Array) -> Array:
    numbers = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        numbers[row] = find(visitors, rows[row, USER])
    return numbers


def landmarks(weighted_rows: Array, visitors: Array) -> Array:
    """Each visitor's first and last two rows. The first also stands for those that are left out."""
    first, second_last, last, counts = _extremes(
        weighted_rows, _numbers(weighted_rows, visitors), len(visitors)
    )
    rows = np.ones((3, len(visitors), 3), np.int64)
    rows[..., TIME], rows[..., USER] = (first, second_last, last), visitors
    rows[0, :, WEIGHT] = np.maximum(1, counts - 2)
    return np.asarray(rows[np.array([counts > 0, counts > 2, counts > 1])])


@kernel
def _extremes(rows: Array, numbers: Array, count: int) -> tuple[Array, Array, Array, Array]:
    first, second_last, last = np.full(count, LATEST), np.full(count, EARLIEST), np.full(count, EARLIEST)
    counts = np.zeros(count, np.int64)
    for row, user in enumerate(numbers):
        time = rows[row, TIME]
        first[user] = min(first[user], time)
        second_last[user] = max(second_last[user], min(last[user], time))
        last[user] = max(last[user], time)
        counts[user] += rows[row, WEIGHT]
    return first, second_last, last, counts
