"""How well scores pick out friends. Pairs with equal scores are always accepted together."""

from dataclasses import dataclass

import numpy as np

from tieflow_state.arrays import Array, runs

CURVE_RECALLS = np.arange(1, 101) / 100
_BUCKET_COUNT = 10


@dataclass(frozen=True)
class Ranking:
    """The friends and the other pairs that each threshold accepts, from the highest threshold down.

    >>> Ranking.of(np.array([3.0, 2, 1]), np.array([True, False, True])).auc
    0.5
    """

    friends: Array
    others: Array

    @classmethod
    def of(cls, scores: Array, is_friend: Array) -> "Ranking":
        scores = rounded(scores)
        ascending = np.sort(scores)
        starts = runs(ascending)[-2::-1]
        friends = is_friend.sum() - np.sort(scores[is_friend]).searchsorted(ascending[starts])
        return cls(friends, len(scores) - starts - friends)

    @property
    def precisions(self) -> Array:
        return np.asarray(self.friends / (self.friends + self.others))

    @property
    def average_precision(self) -> float:
        return float(np.average(self.precisions, weights=np.diff(self.friends, prepend=0)))

    @property
    def auc(self) -> float:
        """The chance that a friend pair outscores another pair, a draw counting half."""
        friends_above = self.friends - np.diff(self.friends, prepend=0) / 2
        return float(np.average(friends_above, weights=np.diff(self.others, prepend=0)) / self.friends[-1])

    def precision_at(self, recalls: Array) -> list[float]:
        """The precision at the highest threshold that reaches each recall."""
        return list(self.precisions[(self.friends / self.friends[-1]).searchsorted(recalls)].tolist())


@dataclass(frozen=True)
class Bucket:
    low: float
    high: float
    pairs: int
    friend_share: float


def buckets(shares: Array, is_friend: Array) -> list[Bucket]:
    """Those tenths of the range from 0 to 1 that hold a pair."""
    numbers = tenths(shares)
    pairs, friends = np.bincount(numbers).tolist(), np.bincount(numbers, is_friend).tolist()
    return [
        Bucket(at / _BUCKET_COUNT, (at + 1) / _BUCKET_COUNT, count, friends[at] / count)
        for at, count in enumerate(pairs)
        if count
    ]


def tenths(shares: Array) -> Array:
    return np.asarray(np.minimum(shares * _BUCKET_COUNT + 1e-9, _BUCKET_COUNT - 1).astype(np.int64))


def calibration_error(probabilities: Array, is_friend: Array) -> float:
    """The gap between mean probability and friend share in each tenth, averaged over pairs."""
    return float(np.abs(np.bincount(tenths(probabilities), probabilities - is_friend)).sum() / len(is_friend))


def r_squared(predicted: Array, observed: Array) -> float | None:
    """Equation 4.29. None if the observed values are all equal."""
    if observed.min() == observed.max():
        return None
    return float(1 - np.mean((observed - predicted) ** 2) / observed.var())


def rank_correlation(left: Array, right: Array) -> float | None:
    """Spearman's. None if either side is constant."""
    ranks = [_ranks(values) for values in (left, right)]
    return float(np.corrcoef(ranks)[0, 1]) if all(map(np.ptp, ranks)) else None


def share_of_largest(values: Array) -> Array:
    return np.asarray(values / (values.max(initial=0) or 1))


def rounded(scores: Array) -> Array:
    """To about nine digits, so that the order in which a sum was taken cannot part equal scores."""
    fractions, exponents = np.frexp(scores.astype(np.float64))
    return np.asarray(np.ldexp(np.rint(fractions * 2**30), exponents - 30))


def _ranks(values: Array) -> Array:
    _, positions, counts = np.unique(rounded(values), return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[positions])
