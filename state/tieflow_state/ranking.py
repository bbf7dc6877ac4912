"""The order of a ranking: by score to 9 digits, then by id, so that rounding noise never reorders it."""

import numpy as np

from tieflow_state.arrays import Array, runs


def rounded(scores: Array) -> Array:
    with np.errstate(divide="ignore"):
        exponents = np.clip(np.floor(np.log10(np.abs(scores))), -290, 290)
    scale = 10.0 ** (8 - exponents)
    return np.asarray(np.round(scores * scale) / scale)


def contenders(scores: Array, k: int) -> Array:
    """The positions of the k highest scores and of all that might tie with them."""
    if len(scores) <= k:
        return np.arange(len(scores))
    least = np.partition(scores, -k)[-k]
    return np.asarray((scores >= least - abs(least) * 2e-8).nonzero()[0])


def best(scores: Array, k: int, *tie_breakers: Array) -> Array:
    """The positions of the k highest scores, best first. Equal ones go by the least tie-breakers."""
    among = contenders(scores, k)
    keys = [*(breaker[among] for breaker in reversed(tie_breakers)), -rounded(scores[among])]
    return np.asarray(among[np.lexsort(keys)[:k]])


def best_per_user(users: Array, scores: Array, k: int, others: Array) -> Array:
    """The positions of each user's k highest scores, best first. A user's rows must be adjacent."""
    offsets = runs(users)
    kept = np.ones(len(users), np.bool_)
    for run in (np.diff(offsets) > 4 * k).nonzero()[0].tolist():
        start, stop = offsets[run], offsets[run + 1]
        kept[start:stop] = False
        kept[start + contenders(scores[start:stop], k)] = True
    among = kept.nonzero()[0]
    order = among[np.lexsort([others[among], -rounded(scores[among]), users[among]])]
    offsets = runs(users[order])
    return np.asarray(order[np.arange(len(order)) - np.repeat(offsets[:-1], np.diff(offsets)) < k])
