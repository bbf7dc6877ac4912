"""Chosen pairs, each alone in a world of its own.

A pair's doublets depend on nobody else's check-ins, so their influence can be had without listing a crowd's.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tieflow.evaluation.protocol import Part
from tieflow.matrices import positions
from tieflow_state.arrays import Array, Ragged, grouped, runs
from tieflow_state.compiler import kernel
from tieflow_state.history import History
from tieflow_state.network import Network
from tieflow_state.parameters import Scoring
from tieflow_state.places import recount
from tieflow_state.scores import INFLUENCE

_CHECKINS_PER_PORTION = 1 << 19


@dataclass(frozen=True)
class Couples:
    history: History
    """Pair i is the leader 2i and the follower 2i + 1, with a copy of each place that both have been to."""
    weights: Array
    """Per copy, the weight of the real place."""

    def influences(self, network: Network, scoring: Scoring) -> Array:
        """The `INFLUENCE` of each leader on their follower, in a network of `history`."""
        found = np.zeros(len(self.history.user_ids), INFLUENCE)
        for pairs in network.influences(scoring):
            found[pairs["user"]] = pairs
        return found[::2]


def couples_of(part: Part, leaders: Array, followers: Array) -> Iterator[Couples]:
    """A portion of the pairs at a time, in their order."""
    history, visits = part.history, part.visits
    own_rows = grouped(history.users, len(history.user_ids))
    haunts = Ragged(visits.indptr.astype(np.int64), np.arange(visits.nnz))
    haunt_rows = Ragged.of_lengths(visits.data.astype(np.int64), own_rows.values)
    checkins, ranges = own_rows.lengths, haunts.lengths
    portions = runs(np.minimum(checkins[leaders], checkins[followers]).cumsum() // _CHECKINS_PER_PORTION)
    for start, stop in pairwise(portions.tolist()):
        a, b = leaders[start:stop], followers[start:stop]
        narrow = np.where(ranges[a] <= ranges[b], a, b)
        own = haunts.take(narrow)
        theirs = positions(visits, (a + b - narrow)[own.owners], visits.indices[own.values])
        pairs, places = own.owners[theirs >= 0], visits.indices[own.values[theirs >= 0]]
        ends = own.values[theirs >= 0], theirs[theirs >= 0]
        offsets, rows = _interleave(haunt_rows.offsets, haunt_rows.values, *ends)
        owners, heads = pairs.repeat(np.diff(offsets)), history.heads[places]
        users = (2 * owners + (history.users[rows] != a[owners])).astype(np.int32)
        recount(offsets, users, 2 * len(a), heads)
        world = replace(
            history,
            user_ids=pa.nulls(2 * len(a)),
            heads=heads,
            offsets=offsets,
            users=users,
            times_ms=history.times_ms[rows],
        )
        yield Couples(world, part.network.weights[places])


@kernel
def _interleave(starts: Array, rows: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """The offsets and rows of each two haunts merged, without those that can be in no doublet.

    Of the busier haunt that leaves its first visit, and two on either side of each of the other's visits:
    one may be at the same instant. So a courier costs no more than their friend does.
    """
    room = 0
    for at in range(len(first)):
        room += 1 + 5 * min(
            starts[first[at] + 1] - starts[first[at]], starts[second[at] + 1] - starts[second[at]]
        )
    offsets, merged, count = np.zeros(len(first) + 1, np.int64), np.empty(room, np.int64), 0
    for at in range(len(first)):
        few, many = (
            rows[starts[first[at]] : starts[first[at] + 1]],
            rows[starts[second[at]] : starts[second[at] + 1]],
        )
        if len(few) > len(many):
            few, many = many, few
        done, wanted = 0, 1
        for turn in range(len(few) + 1):
            stop = np.searchsorted(many, few[turn]) if turn < len(few) else min(wanted, len(many))
            while done < stop:
                if done >= wanted:
                    done = max(done, stop - 2)
                merged[count] = many[done]
                count, done = count + 1, done + 1
            if turn < len(few):
                merged[count] = few[turn]
                count, wanted = count + 1, stop + 2
        offsets[at + 1] = count
    return offsets, merged[:count]
