"""From interactions between users to interactions between regions, a chunk at a time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tieflow.studies.regions.interactions import Edges
from tieflow_state.arrays import Array, grouped
from tieflow_state.compiler import kernel

# A user's regions in all shuffles fill one cache line.
SHUFFLES = 16


@dataclass(frozen=True)
class Shuffled:
    """Modularity when the same regions are dealt out to the users at random."""

    shuffles: int
    mean: float
    deviation: float


class Shuffles:
    def __init__(self, homes: Array, seed: int) -> None:
        self._placed, random = (homes >= 0).nonzero()[0], np.random.default_rng(seed)
        self._homes = np.full((len(homes), SHUFFLES), -1, np.int32)
        self._homes[self._placed] = random.permuted(np.tile(homes[self._placed], (SHUFFLES, 1)), axis=1).T
        self._inside = np.zeros(SHUFFLES)
        self._sent, self._received = np.zeros((2, len(homes)))

    def add(self, edges: Edges) -> None:
        _add_shuffled(*edges, self._homes, self._inside, self._sent, self._received)

    def modularity(self) -> Shuffled:
        total = self._sent.sum()
        sent, received = self._sent[self._placed] / total, self._received[self._placed] / total
        by_chance = [
            np.bincount(homes, sent) @ np.bincount(homes, received) for homes in self._homes[self._placed].T
        ]
        values = self._inside / total - by_chance
        return Shuffled(SHUFFLES, float(values.mean()), float(values.std(ddof=1)))


def region_matrix(
    chunks: Iterable[Edges], homes: Array, count: int, shuffles: Shuffles | None = None
) -> tuple[csr_array, float]:
    """The weight from each region to each, and the weight left out.

    That is of interactions with oneself, or with a user who has no region.
    """
    # The last item answers for user -1.
    homes, left_out = np.append(homes, np.int32(-1)), 0.0
    parts = [csr_array((count, count))]
    for edges in chunks:
        rows = grouped(homes[edges.senders] + 1, count + 1)
        offsets, columns, weights, lost = _sum_rows(rows.offsets, rows.values, *edges, homes)
        parts.append(csr_array((weights, columns, offsets), shape=(count, count)))
        # Merging only parts of like size keeps the work near linear when there are many regions.
        while len(parts) > 1 and 2 * parts[-1].nnz >= parts[-2].nnz:
            parts.append(parts.pop() + parts.pop())
        left_out += lost
        if shuffles is not None:
            shuffles.add(edges)
    matrix = sum(parts[1:], parts[0])
    matrix.sort_indices()
    return matrix, left_out


@kernel
def _sum_rows(
    starts: Array, order: Array, senders: Array, receivers: Array, weights: Array, homes: Array
) -> tuple[Array, Array, Array, float]:
    """Edges `order[starts[r + 1]:starts[r + 2]]` come from region r."""
    count = len(starts) - 2
    offsets, slots = np.zeros(count + 1, np.int64), np.full(count, -1)
    columns, sums = np.empty(len(order), np.int64), np.empty(len(order))
    cells, lost = 0, 0.0
    for row in range(-1, count):
        for edge in order[starts[row + 1] : starts[row + 2]]:
            column = homes[receivers[edge]]
            if row < 0 or column < 0 or senders[edge] == receivers[edge]:
                lost += weights[edge]
            elif slots[column] >= offsets[row]:
                sums[slots[column]] += weights[edge]
            else:
                slots[column], columns[cells], sums[cells] = cells, column, weights[edge]
                cells += 1
        offsets[row + 1] = cells
    return offsets, columns[:cells].copy(), sums[:cells].copy(), lost


@kernel
def _add_shuffled(
    senders: Array, receivers: Array, weights: Array,
    homes: Array, inside: Array, sent: Array, received: Array,
) -> None:  # fmt: skip
    sums = np.zeros(SHUFFLES)
    for edge in range(len(weights)):
        sender, receiver, weight = senders[edge], receivers[edge], weights[edge]
        if sender == receiver or min(sender, receiver) < 0 or min(homes[sender, 0], homes[receiver, 0]) < 0:
            continue
        sent[sender] += weight
        received[receiver] += weight
        for shuffle in range(SHUFFLES):
            sums[shuffle] += weight * (homes[sender, shuffle] == homes[receiver, shuffle])
    inside += sums
