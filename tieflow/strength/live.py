"""The features of one user's pairs on demand: their own evidence live, the rest from the stored profiles."""

import numpy as np

from tieflow.strength.haunts import Haunts
from tieflow.strength.measures import Extent, measure
from tieflow.strength.prediction import ALONE
from tieflow.strength.profiles import surround
from tieflow.strength.table import Table
from tieflow.strength.weights import shipped
from tieflow_state.archive import WEIGHT
from tieflow_state.arrays import Array, find
from tieflow_state.compiler import kernel
from tieflow_state.neighbourhood import Neighbourhood
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.store import Store, View
from tieflow_state.timeline import TIME, USER

# Within any period but `ALL_TIME`, places are read in full.
_IN_FULL = Period(ALL_TIME.since_ms + 1, ALL_TIME.until_ms)


class LiveFeatures:
    def __init__(self, store: Store) -> None:
        self.table = Table(store)

    def of(self, view: View, ids: list[str], around: Neighbourhood, others: Array, period: Period) -> Array:
        """A row for the first of `ids`, whom `around` is of, with each of `others`: distinct digests."""
        evidence, user = around.evidence, around.asked[0]
        digests = np.append(others, user)
        digests.sort()
        checkins = _among(evidence.rows.offsets, evidence.rows.values, digests)
        haunts, _ = Haunts.of(*checkins, len(digests), evidence.places.heads)
        if summed := evidence.summed:
            if haunts.sites["timed"][summed.lengths > 0].any():
                # A crowd has come to a tabled place, so the times of meetings there now count.
                return self.of(view, ids, Neighbourhood.read(view, ids, _IN_FULL), others, period)
            _add_summed(haunts, digests, summed.offsets, summed.values, around.contacts, around.digests)
        profiles, header = self.table.read(view, digests, period)
        surround(haunts, evidence.places.digests, profiles)
        extent = Extent(around.limits.window_ms, header.users, header.latest_ms - header.earliest_ms)
        first = np.full(len(others), digests.searchsorted(user), np.int32)
        second = digests.searchsorted(others).astype(np.int32)
        return measure(haunts, profiles, extent, shipped().packed[ALONE], first, second)


@kernel
def _among(offsets: Array, rows: Array, digests: Array) -> tuple[Array, Array, Array]:
    """The check-ins of some users, who are numbered by their position in the ascending `digests`."""
    kept_offsets, count = np.zeros(len(offsets), np.int64), 0
    times_ms, users = np.empty(len(rows), np.int64), np.empty(len(rows), np.int32)
    for place in range(len(offsets) - 1):
        for row in range(offsets[place], offsets[place + 1]):
            times_ms[count], users[count] = rows[row, TIME], find(digests, rows[row, USER])
            count += users[count] >= 0
        kept_offsets[place + 1] = count
    return kept_offsets, times_ms[:count], users[:count]


@kernel
def _add_summed(
    haunts: Haunts, digests: Array, offsets: Array, summed: Array, contacts: Array, others: Array
) -> None:
    """Tell the haunts at tabled places of the visits and co-occurrences that their rows leave out."""
    for place in range(len(offsets) - 1):
        for row in range(offsets[place], offsets[place + 1]):
            if (at := _haunt(haunts, digests, summed[row, USER], place)) >= 0:
                haunts.records[at].untold += summed[row, WEIGHT] - 1
    for contact in contacts:
        is_tabled = offsets[contact.place] < offsets[contact.place + 1]
        if is_tabled and (at := _haunt(haunts, digests, others[contact.other], contact.place)) >= 0:
            haunts.records[at].told = contact.halves // 2


@kernel
def _haunt(haunts: Haunts, digests: Array, digest: int, place: int) -> int:
    user = find(digests, digest)
    if user < 0:
        return -1
    start = haunts.offsets[user]
    return int(start + find(haunts.places[start : haunts.offsets[user + 1]], place))
