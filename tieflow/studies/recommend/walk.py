"""Random walk with restart on an undirected graph with weights."""

import math

import numpy as np
from scipy.sparse import csr_array

from tieflow_state.arrays import Array

RESTART = 0.3
PRECISION = 1e-10
"""A share of time below this cannot be told from none."""

# The steps of an undirected graph have real eigenvalues, so momentum makes the error fall by this much
# per step, where the plain power method needs three times as many.
_FALL = (1 - RESTART) / (1 + math.sqrt(1 - (1 - RESTART) ** 2))
_STEPS = math.ceil(math.log(PRECISION / 100, _FALL))


class Walk:
    def __init__(self, weights: csr_array) -> None:
        self.weights = weights
        self.degrees: Array = weights.sum(axis=1)
        self._onward = ((1 - RESTART) / np.where(self.degrees > 0, self.degrees, np.inf))[:, None]

    def shares(self, starts: Array) -> Array:
        """Per start, the share of its time that the walker spends at each node: personalised PageRank."""
        restart = starts, np.arange(len(starts))
        earlier = current = np.zeros((len(self.degrees), len(starts)))
        for _ in range(_STEPS):
            stepped = self.weights @ (current * self._onward)
            stepped[restart] += RESTART
            stepped *= 1 + _FALL**2
            stepped -= _FALL**2 * earlier
            earlier, current = current, stepped
        current[current < PRECISION] = 0
        return current.T
