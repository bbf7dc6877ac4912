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
from tieflow_state.history import History
from tieflow_state.network import Network
from tieflow_state.parameters import Scoring
from tieflow_state.places import recount
from tieflow_state.scores import INFLUENCE

_CHECKINS_PER_PORTION = 1 << 20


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
    portions = runs((checkins[leaders] + checkins[followers]).cumsum() // _CHECKINS_PER_PORTION)
    for start, stop in pairwise(portions.tolist()):
        a, b = leaders[start:stop], followers[start:stop]
        narrow = np.where(ranges[a] <= ranges[b], a, b)
        own = haunts.take(narrow)
        theirs = positions(visits, (a + b - narrow)[own.owners], visits.indices[own.values])
        pairs, places = own.owners[theirs >= 0], visits.indices[own.values[theirs >= 0]]
        shared = haunt_rows.take(np.column_stack([own.values, theirs])[theirs >= 0].reshape(-1))
        copies = shared.owners // 2
        rows = shared.values[(copies * len(history.users) + shared.values).argsort(kind="stable")]
        users = (2 * pairs[copies] + (history.users[rows] != a[pairs[copies]])).astype(np.int32)
        offsets, heads = shared.offsets[::2].copy(), history.heads[places]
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
