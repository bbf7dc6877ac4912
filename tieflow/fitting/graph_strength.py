"""The strength of a pair as the friend graph alone tells it (section 4.4.4).

jaccard      common friends, as a share of the friends of either
adamic_adar  Σ 1 / ln(friends of z), over common friends z
katz         Σ 0.005^length, over walks of up to three steps between the two
"""

from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array, diags_array

from tieflow.matrices import jaccard, positions, products
from tieflow_state.arrays import Array, runs

Target = Literal["jaccard", "adamic_adar", "katz"]
TARGETS: tuple[Target, ...] = get_args(Target)

KATZ_DAMPING = 0.005
_CHUNK_USERS = 512


def graph_strength(target: Target, friends: csr_array, a: Array, b: Array) -> Array:
    """For pairs in ascending order of `a`."""
    if target == "jaccard":
        return jaccard(friends, a, b)
    if target == "adamic_adar":
        rarities = 1 / np.log(np.maximum(2, np.diff(friends.indptr)))
        return products(friends @ diags_array(rarities), a, friends, b)
    walks = [positions(friends, a, b) >= 0, products(friends, a, friends, b), np.empty(len(a))]
    # The whole square of a graph with hubs would not fit in memory.
    for start, stop in pairwise(runs(a // _CHUNK_USERS).tolist()):
        two_steps = friends[a[start] : a[stop - 1] + 1] @ friends
        walks[2][start:stop] = products(two_steps, a[start:stop] - a[start], friends, b[start:stop])
    return np.asarray(sum(counts * KATZ_DAMPING**length for length, counts in enumerate(walks, 1)))
