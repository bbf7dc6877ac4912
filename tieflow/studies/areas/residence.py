"""The region where a user mostly is, by their check-ins or by their friends' vote."""

import numpy as np

from tieflow.studies.areas.division import Division
from tieflow_state.arrays import Array, Ragged, grouped
from tieflow_state.compiler import kernel
from tieflow_state.errors import BadInput
from tieflow_state.history import History


def main_regions(history: History, division: Division, min_checkins: int) -> tuple[Array, Array]:
    """Each user's region of most check-ins, or -1 if it has too few, and how many it has."""
    if min_checkins < 1:
        raise BadInput(f"min-checkins must be at least 1, not {min_checkins}")
    own_rows = grouped(history.users, len(history.user_ids))
    of_checkin = division.of_place.repeat(np.diff(history.offsets))
    nowhere = np.full(len(own_rows), -1, np.int32)
    regions, counts = commonest(own_rows, of_checkin, np.zeros(len(division), np.int64), nowhere)
    regions[counts < min_checkins] = -1
    return regions, counts


def commonest(voters: Ragged, votes: Array, sizes: Array, own: Array) -> tuple[Array, Array]:
    """For each list of voters, the region with most votes, or -1, and its votes. A vote of -1 is blank.

    A draw goes to the greater size, counting one less for the list's `own` region, then to the least number.
    """
    return _commonest(voters.offsets, votes[voters.values], sizes, own)


@kernel
def _commonest(offsets: Array, votes: Array, sizes: Array, own: Array) -> tuple[Array, Array]:
    winners, counts = np.full(len(own), -1, np.int32), np.zeros(len(own), np.int64)
    tally = np.zeros(len(sizes), np.int64)
    for item in range(len(own)):
        cast = votes[offsets[item] : offsets[item + 1]]
        for region in cast:
            if region >= 0:
                tally[region] += 1
        best = (0, 0, 1)
        for region in cast:
            if region >= 0 and tally[region]:
                claim = (tally[region], sizes[region] - (region == own[item]), -int(region))
                if claim > best:
                    best = claim
                tally[region] = 0
        counts[item], winners[item] = best[0], -best[2]
    return winners, counts
