"""Every tie, influence or doublet of a history, a chunk at a time. There is always a first chunk."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from tieflow_state.arrays import Array
from tieflow_state.compiler import kernel
from tieflow_state.doublets import find_contacts, in_company, list_doublets
from tieflow_state.history import History
from tieflow_state.parameters import Limits, Scoring
from tieflow_state.scores import INFLUENCE, TIE, grace_ms, sum_influences, sum_ties
from tieflow_state.spool import select
from tieflow_state.timeline import Timeline

CHUNK_ROWS = 1 << 19
_FIRST_RUN_SHARE = 64
_LONG_RUN_DOUBLETS = 500_000_000


class Network:
    def __init__(self, history: History, weights: Array | None = None) -> None:
        """`weights` are per place, in place of exp(-entropy)."""
        self.history = history
        self.limits = history.parameters.limits
        self.weights = np.exp(-history.entropies) if weights is None else weights

    @cached_property
    def meetings(self) -> Timeline:
        """The check-ins that matter to co-occurrences."""
        history = self.history
        return self._timeline(in_company(history.offsets, history.times_ms, self.limits.window_ms))

    @cached_property
    def visits(self) -> Timeline:
        """The check-ins that matter to doublets."""
        return self._timeline(np.repeat(self.history.heads["visitors"] > 1, np.diff(self.history.offsets)))

    @cached_property
    def peaks(self) -> Array:
        return self.meetings.peaks()

    def peak_squares(self, leaving_out: Array | None = None) -> int:
        """The squared GEOSO distance of strangers, but for the places with the given digests."""
        peaks = (
            self.peaks
            if leaving_out is None
            else self.peaks[~np.isin(self.history.place_digests, leaving_out)]
        )
        return int(peaks @ peaks)

    def ties(self, scoring: Scoring, both_ways: bool = False, geoso: bool = False) -> Iterator[Array]:
        """`TIE`s by user. Each pair comes once, with the lesser user first, unless `both_ways`."""
        timeline = self._announced(self.meetings, self.limits.window_ms)
        peaks = self.peaks if geoso else np.zeros(timeline.place_count, np.int64)
        return _by_user(timeline, TIE, _ties, both_ways, self.weights, peaks, float(scoring.q))

    def influences(self, scoring: Scoring) -> Iterator[Array]:
        """`INFLUENCE`s by leader, who is the `user`."""
        timeline = self._announced(self.visits, self.limits.span_ms)
        grace, epsilon = grace_ms(scoring, self.limits), float(scoring.epsilon)
        return _by_user(timeline, INFLUENCE, _influences, self.weights, grace, epsilon)

    def doublets(self) -> Iterator[tuple[Array, Array]]:
        """The leader's and the follower's `CHECKIN` of every doublet."""
        return self._listed(self.visits, self.limits.span_ms)

    def cooccurrences(self) -> Iterator[tuple[Array, Array]]:
        """The earlier and the later `CHECKIN` of every co-occurrence."""
        for earlier, later in self._listed(self.meetings, self.limits.window_ms):
            once = (earlier["time"] < later["time"]) | (earlier["user"] < later["user"])
            yield earlier[once], later[once]

    def _listed(self, timeline: Timeline, reach_ms: int) -> Iterator[tuple[Array, Array]]:
        checkins, row = self._announced(timeline, reach_ms).checkins, 0
        # One check-in leads at most two of each other visitor's: one at the same instant and the next.
        found = np.empty((CHUNK_ROWS + 2 * timeline.user_count, 2), np.int64)
        while True:
            count, row = list_doublets(checkins, row, reach_ms, found)
            yield checkins.take(found[:count, 0]), checkins.take(found[:count, 1])
            if row == len(checkins):
                return

    def _timeline(self, kept: Array) -> Timeline:
        history = self.history
        offsets, (times, users) = select(history.offsets, kept, history.times_ms, history.users)
        return Timeline.build(offsets, times, users, len(history.user_ids), self.limits)

    def _announced(self, timeline: Timeline, reach_ms: int) -> Timeline:
        visitors, checkins = self.history.heads["visitors"], self.history.heads["checkins"]
        if checkins @ visitors > _LONG_RUN_DOUBLETS:
            doublets = _doublet_bound(timeline.checkins, visitors.copy(), reach_ms)
            if doublets > _LONG_RUN_DOUBLETS:
                logging.getLogger("tieflow").warning(
                    f"crowded places hold up to {doublets:,} doublets, so this will take long; "
                    "`pair` and `top USER` stay quick"
                )
        return timeline


def _by_user(
    timeline: Timeline, dtype: np.dtype[Any], fill: Callable[..., tuple[int, int]], *settings: object
) -> Iterator[Array]:
    """The rows that `fill` finds, in order of user. Two threads take runs of users in turn."""
    own, users = timeline.rows_by_user, timeline.user_count
    mine, theirs = timeline.scratch(), timeline.scratch()

    def chunk(scratch: tuple[Array, Array], start: int, stop: int) -> tuple[int, Array]:
        rows = np.empty(2 * CHUNK_ROWS + users, dtype)
        given = timeline.checkins, own.offsets, own.values, timeline.limits, *scratch
        reached, count = fill(*given, start, stop, *settings, rows)
        return reached, rows[:count]

    start, run = 0, max(1, users // _FIRST_RUN_SHARE)
    with ThreadPoolExecutor(1) as helper:
        while True:
            middle, end = min(users, start + run), min(users, start + 2 * run)
            later, found = helper.submit(chunk, theirs, middle, end), 0
            while True:
                # A chunk may fill up before its run ends; the rest of either run is done here.
                is_ready = start == middle < end
                start, rows = (
                    later.result() if is_ready else chunk(mine, start, end if start > middle else middle)
                )
                found += len(rows)
                yield rows
                if start == end:
                    break
            if end == users:
                return
            run = max(1, min(8 * run, 2 * run * CHUNK_ROWS // max(1, found)))


@kernel
def _ties(
    timeline: Array, offsets: Array, by_user: Array, limits: Limits, slots: Array, contacts: Array,
    user: int, stop: int, both_ways: bool, weights: Array, peaks: Array, q: float, ties: Array,
) -> tuple[int, int]:  # fmt: skip
    count, user_count = 0, len(offsets) - 1
    while user < stop and count + user_count <= len(ties):
        own_rows = by_user[offsets[user] : offsets[user + 1]]
        found = find_contacts(timeline, own_rows, limits, limits.window_ms, True, slots, contacts)
        count += sum_ties(
            user, contacts[:found], -1 if both_ways else user, weights, peaks, q, slots, ties[count:]
        )
        user += 1
    return user, count


@kernel
def _influences(
    timeline: Array, offsets: Array, by_user: Array, limits: Limits, slots: Array, contacts: Array,
    user: int, stop: int, weights: Array, grace_ms: int, epsilon: float, influences: Array,
) -> tuple[int, int]:  # fmt: skip
    count, user_count = 0, len(offsets) - 1
    while user < stop and count + user_count <= len(influences):
        own_rows = by_user[offsets[user] : offsets[user + 1]]
        found = find_contacts(timeline, own_rows, limits, limits.span_ms, False, slots, contacts)
        count += sum_influences(
            user, contacts[:found], True, weights, grace_ms, epsilon, slots, influences[count:]
        )
        user += 1
    return user, count


@kernel
def _doublet_bound(timeline: Array, visitors: Array, reach_ms: int) -> int:
    bound = start = 0
    for row, checkin in enumerate(timeline):
        while timeline[start].place != checkin.place or timeline[start].time < checkin.time - reach_ms:
            start += 1
        bound += min(row - start, visitors[checkin.place] - 1)
    return bound
