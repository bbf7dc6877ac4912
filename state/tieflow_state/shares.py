"""The kernels that score pairs from their shares. A share is one pair at one place that both have been to.

A pair has two ends, numbered 2·pair and 2·pair + 1. A share is a `CONTACT` of the first end, and its
`other` is the number of the pair.
"""

import numpy as np

from tieflow_state.archive import WEIGHT
from tieflow_state.arrays import Array, find, sort_items
from tieflow_state.compiler import kernel, per_row
from tieflow_state.doublets import CHECKIN, CONTACT, fill_timeline, find_contacts
from tieflow_state.pages import page_number
from tieflow_state.parameters import Limits
from tieflow_state.scores import INFLUENCE, TIE, sum_influences, sum_ties
from tieflow_state.timeline import TIME, USER
from tieflow_state.users import ascending_set, in_both


@kernel
def blank_shares(ends: Array, users: Array, offsets: Array, visited: Array) -> tuple[Array, Array]:
    """From the places of the ascending `users`: the digests of those that are shared, and the shares."""
    visited, most = visited.reshape(len(visited)), 0
    for end in range(0, len(ends), 2):
        a, b = find(users, ends[end]), find(users, ends[end + 1])
        most += min(offsets[a + 1] - offsets[a], offsets[b + 1] - offsets[b])
    pairs, places, count = np.empty(most, np.int64), np.empty(most, np.int64), 0
    for end in range(0, len(ends), 2):
        a, b = find(users, ends[end]), find(users, ends[end + 1])
        for place in in_both(visited[offsets[a] : offsets[a + 1]], visited[offsets[b] : offsets[b + 1]]):
            pairs[count], places[count] = end // 2, place
            count += 1
    digests, shares = ascending_set(places[:count]), np.zeros(count, CONTACT)
    for at in range(count):
        shares[at].other, shares[at].place = pairs[at], find(digests, places[at])
    return digests, shares


@kernel
def wanted_buckets(shares: Array, ends: Array, heads: Array) -> tuple[Array, Array, Array]:
    """The ascending codes of the buckets that hold the shares, their places, and the tabled shares."""
    codes, count = np.empty(2 * len(shares), np.int64), 0
    tabled, tabled_count = np.empty(len(shares), np.int64), 0
    for at, share in enumerate(shares):
        if heads[share.place].sealed:
            for side in range(2):
                codes[count] = _bucket_code(heads, share.place, ends[2 * share.other + side])
                count += 1
            tabled[tabled_count] = at
            tabled_count += heads[share.place].tabled
    codes = ascending_set(codes[:count])
    places = codes.copy()
    for at in range(len(places)):
        places[at] >>= 32
    return codes, ascending_set(places), tabled[:tabled_count]


@per_row
def _bucket_code(heads: Array, place: int, user: int) -> int:
    return (place << 32) + page_number(user, heads[place].buckets)


@kernel
def rows_of_shares(
    shares: Array, ends: Array, heads: Array, window_offsets: Array, windows: Array,
    codes: Array, bucket_bytes: Array, raw_buckets: Array,
) -> tuple[Array, Array]:  # fmt: skip
    """Per share, the sorted (time, end, weight) rows of its two users."""
    buckets = raw_buckets.view(np.int64).reshape((len(raw_buckets) // 24, 3))
    offsets, rows = np.zeros(len(shares) + 1, np.int64), np.empty((0, 3), np.int64)
    # The first pass only counts.
    for _ in range(2):
        rows, count = np.empty((offsets[-1], 3), np.int64), 0
        for at, share in enumerate(shares):
            window = windows[window_offsets[share.place] : window_offsets[share.place + 1]]
            for end in range(2 * share.other, 2 * share.other + 2):
                if heads[share.place].sealed:
                    bucket = find(codes, _bucket_code(heads, share.place, ends[end]))
                    sealed = buckets[bucket_bytes[bucket] // 24 : bucket_bytes[bucket + 1] // 24]
                    count = _pick(sealed, ends[end], end, rows, count)
                count = _pick(window, ends[end], end, rows, count)
            offsets[at + 1] = count
    sort_items(offsets, rows)
    return offsets, rows


@per_row
def _pick(source: Array, user: int, end: int, rows: Array, count: int) -> int:
    for row in range(len(source)):
        if source[row, USER] == user:
            if len(rows):
                rows[count, TIME], rows[count, USER] = source[row, TIME], end
                rows[count, WEIGHT] = source[row, WEIGHT] if source.shape[1] > WEIGHT else 1
            count += 1
    return count


@kernel
def fill_shares(
    shares: Array, offsets: Array, rows: Array, window_ms: int, span_ms: int, tau_ms: float
) -> None:
    limits, count = Limits(window_ms, span_ms, tau_ms), 0
    times, sides = np.empty(len(rows), np.int64), np.empty(len(rows), np.int32)
    own_rows, timeline = np.empty(len(rows), np.int64), np.empty(len(rows), CHECKIN)
    for row in range(len(rows)):
        times[row], sides[row], own_rows[count] = rows[row, TIME], rows[row, USER] % 2, row
        count += 1 - sides[row]
    fill_timeline(offsets, times, sides, 2, limits, timeline)
    slots, contacts = np.empty(2, np.int64), np.empty(len(shares), CONTACT)
    for contact in contacts[
        : find_contacts(timeline, own_rows[:count], limits, span_ms, True, slots, contacts)
    ]:
        _add(shares[contact.place], contact)


@kernel
def add_remainders(
    shares: Array, ends: Array, tabled: Array, tables: Array, offsets: Array, remainders: Array
) -> None:
    """`tables` says which stretch of `remainders` is that of each `tabled` share's first end."""
    for at, table in enumerate(tables):
        share = shares[tabled[at]]
        for remainder in remainders[offsets[table] : offsets[table + 1]]:
            if remainder.other == ends[2 * share.other + 1]:
                _add(share, remainder)


@kernel
def _add(share: np.record, part: np.record) -> None:
    share.halves += part.halves
    share.depth_out += part.depth_out
    share.depth_in += part.depth_in
    share.head_start = part.head_start


@kernel
def score_shares(
    shares: Array, pair_count: int, tie_weights: Array, weights: Array, peaks: Array,
    q: float, grace_ms: int, epsilon: float,
) -> tuple[Array, Array]:  # fmt: skip
    """A `TIE` per pair, and per end its `INFLUENCE` on the other."""
    ties, influences = np.zeros(pair_count, TIE), np.zeros(2 * pair_count, INFLUENCE)
    slots, met, led = np.empty(pair_count, np.int64), ties.copy(), np.empty(pair_count, INFLUENCE)
    for at in range(sum_ties(0, shares, -1, tie_weights, peaks, q, slots, met)):
        ties[met[at].other] = met[at]
    for side in range(2):
        for at in range(sum_influences(0, shares, side == 0, weights, grace_ms, epsilon, slots, led)):
            influences[2 * led[at].other + side] = led[at]
    return ties, influences
