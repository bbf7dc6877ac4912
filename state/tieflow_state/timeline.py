"""Check-ins made ready for the doublet kernel, and what is read off them for whole places."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tieflow_state.arrays import EARLIEST, Array, Ragged, group
from tieflow_state.compiler import kernel
from tieflow_state.digests import number_digests
from tieflow_state.doublets import CHECKIN, CONTACT, fill_timeline, find_contacts, in_company
from tieflow_state.parameters import Limits
from tieflow_state.spool import allocate

TIME, USER = 0, 1


@dataclass
class Timeline:
    checkins: Array
    users: Array
    """The number that each check-in's user has."""
    user_count: int
    place_count: int
    limits: Limits

    @classmethod
    def build(cls, offsets: Array, times: Array, users: Array, user_count: int, limits: Limits) -> "Timeline":
        """From each place's check-ins in time order, with users numbered as 32-bit integers."""
        checkins = allocate(len(times), CHECKIN)
        fill_timeline(offsets, np.ascontiguousarray(times), users, user_count, limits, checkins)
        return cls(checkins, users, user_count, len(offsets) - 1, limits)

    @classmethod
    def of_rows(cls, rows: Ragged, limits: Limits) -> tuple["Timeline", Array]:
        """From each place's sorted (time, digest) rows. Also returns the digest of each user number."""
        users, digests = number_users(rows.values)
        return cls.build(rows.offsets, rows.values[:, TIME], users, len(digests), limits), digests

    @cached_property
    def rows_by_user(self) -> Ragged:
        order = allocate(len(self.users), np.int64)
        return Ragged(group(self.users, self.user_count, order), order)

    def scratch(self) -> tuple[Array, Array]:
        """The `slots` and `contacts` that `find_contacts` works in. Only what it touches takes memory."""
        return np.empty(self.user_count, np.int64), allocate(len(self.checkins), CONTACT)

    def contacts(self, user: int) -> Array:
        """All contacts of one user, by place."""
        own_rows = (self.users == user).nonzero()[0]
        slots, contacts = self.scratch()
        count = find_contacts(
            self.checkins, own_rows, self.limits, self.limits.span_ms, True, slots, contacts
        )
        return contacts[:count]

    def peaks(self) -> Array:
        """Per place, the most co-occurrences of any pair."""
        peaks, own = np.zeros(self.place_count, np.int64), self.rows_by_user
        _peaks(self.checkins, own.values, self.limits, *self.scratch(), peaks)
        return peaks

    def pair_table(self) -> Array:
        """For a single place: `[0, u, v]` is the depth of u -> v, `[1, u, v]` their halves where u leads."""
        table, own = np.zeros((2, self.user_count, self.user_count)), self.rows_by_user
        _pair_table(self.checkins, own.offsets, own.values, self.limits, *self.scratch(), table)
        return table


def number_users(rows: Array) -> tuple[Array, Array]:
    """Of (time, digest) rows: a number for each row's user, and the digest of each number."""
    numbers = np.empty(len(rows), np.int32)
    return numbers, number_digests(rows[:, USER].copy(), numbers)


def peaks_of(rows: Ragged, limits: Limits) -> Array:
    """Per place, the most co-occurrences of any pair in its sorted (time, digest) rows."""
    close = in_company(rows.offsets, rows.values[:, TIME].copy(), limits.window_ms)
    return Timeline.of_rows(rows.where(close), limits)[0].peaks()


@kernel
def _peaks(
    timeline: Array, by_user: Array, limits: Limits, slots: Array, contacts: Array, peaks: Array
) -> None:
    # One visit can meet the same person before, at and after it, if anyone returns that quickly.
    meetings_per_visit = np.zeros(len(peaks), np.int64)
    for checkin in timeline:
        twice = checkin.next <= checkin.time + 2 * limits.window_ms
        thrice = checkin.next <= checkin.previous + 2 * limits.window_ms
        meetings_per_visit[checkin.place] = max(meetings_per_visit[checkin.place], 1 + twice + thrice)
    start = 0
    for stop in range(1, len(by_user) + 1):
        if stop < len(by_user) and timeline[by_user[stop]].previous != EARLIEST:
            continue
        place, visits = timeline[by_user[start]].place, stop - start
        # The second bound holds against users with no more visits; the others find the pair themselves.
        if min(meetings_per_visit[place] * visits, 3 * visits - 2) > peaks[place]:
            count = find_contacts(
                timeline, by_user[start:stop], limits, limits.window_ms, True, slots, contacts
            )
            for contact in contacts[:count]:
                peaks[place] = max(peaks[place], contact.halves // 2)
        start = stop


@kernel
def _pair_table(
    timeline: Array,
    offsets: Array,
    by_user: Array,
    limits: Limits,
    slots: Array,
    contacts: Array,
    table: Array,
) -> None:
    for user in range(len(offsets) - 1):
        own_rows = by_user[offsets[user] : offsets[user + 1]]
        count = find_contacts(timeline, own_rows, limits, limits.span_ms, False, slots, contacts)
        for contact in contacts[:count]:
            table[0, user, contact.other], table[1, user, contact.other] = contact.depth_out, contact.halves
