"""How well scores pick out friends. Pairs with equal scores are always accepted together."""

from dataclasses import dataclass

import numpy as np

from tieflow_state.arrays import Array, runs

CURVE_RECALLS = np.arange(1, 101) / 100
TENTHS = np.arange(11) / 10
# For scores with a long tail, of which even steps would put nearly all in the first.
GROWING_STEPS = np.array([0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1])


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

    def followed_by(self, is_friend: Array) -> "Ranking":
        """With more pairs, which draw level below all of these."""
        friends = np.count_nonzero(is_friend)
        return Ranking(
            np.append(self.friends, self.friends.max(initial=0) + friends),
            np.append(self.others, self.others.max(initial=0) + len(is_friend) - friends),
        )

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
    mean: float
    friend_share: float


def buckets(shares: Array, is_friend: Array, edges: Array = TENTHS) -> list[Bucket]:
    """Those parts of the range from 0 to 1 that hold a pair."""
    numbers, bounds = bucket_numbers(shares, edges), edges.tolist()
    pairs, sums, friends = (np.bincount(numbers, values).tolist() for values in (None, shares, is_friend))
    return [
        Bucket(bounds[at], bounds[at + 1], count, sums[at] / count, friends[at] / count)
        for at, count in enumerate(pairs)
        if count
    ]


def bucket_numbers(shares: Array, edges: Array = TENTHS) -> Array:
    """A bucket includes its lower edge, and the last one its upper edge too."""
    return edges[1:-1].searchsorted(shares * (1 + 1e-9), "right")


@dataclass(frozen=True)
class Calibration:
    error: float
    """The gap between mean probability and friend share in each tenth, averaged over pairs."""
    error_from_a_tenth: float | None
    """The same without the lowest tenth, which holds most pairs and is easy to get right."""

    @classmethod
    def of(cls, tenths: list[Bucket]) -> "Calibration":
        likely = [each for each in tenths if each.low]
        return cls(_mean_gap(tenths), _mean_gap(likely) if likely else None)


def _mean_gap(some: list[Bucket]) -> float:
    gaps = [abs(each.mean - each.friend_share) for each in some]
    return float(np.average(gaps, weights=[each.pairs for each in some]))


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
