"""The edge weights of the link prediction paper, reconstructed from its prose.

With n[i, j] the times that an edge occurs:

    popularity(z)  Shannon entropy of n[z, ·], normalised to sum to 1
    weight(i, j)   Σ (n[i, z] + n[j, z]) / popularity(z), over the neighbours z that i and j share
"""

import numpy as np
from scipy.sparse import csr_array

from tieflow.matrices import row_numbers
from tieflow_state.arrays import Array
from tieflow_state.compiler import kernel


def popularity(counts: csr_array) -> Array:
    nodes = row_numbers(counts)
    shares = counts.data / counts.sum(axis=1)[nodes]
    return np.bincount(nodes, -shares * np.log(shares), counts.shape[0]).astype(np.float64)


def edge_weights(counts: csr_array) -> csr_array:
    """An edge whose ends share no neighbour has no weight, and is left out."""
    offsets, neighbours = counts.indptr.astype(np.int64), counts.indices.astype(np.int64)
    half = csr_array(
        (_weights(offsets, neighbours, counts.data, popularity(counts)), neighbours, offsets), counts.shape
    )
    return half + half.T


@kernel
def _weights(offsets: Array, neighbours: Array, counts: Array, popularity: Array) -> Array:
    weights, own = np.zeros(len(counts)), np.zeros(len(popularity))
    for node in range(len(popularity)):
        start, stop = offsets[node], offsets[node + 1]
        for edge in range(start, stop):
            own[neighbours[edge]] = counts[edge]
        for edge in range(start, stop):
            other = neighbours[edge]
            # Each edge is weighed once, by running through its smaller end, so that hubs stay cheap.
            if (offsets[other + 1] - offsets[other], other) < (stop - start, node):
                for at in range(offsets[other], offsets[other + 1]):
                    if own[neighbours[at]]:
                        weights[edge] += (own[neighbours[at]] + counts[at]) / popularity[neighbours[at]]
        for edge in range(start, stop):
            own[neighbours[edge]] = 0
    return weights
