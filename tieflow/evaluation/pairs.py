"""The pairs on which every measure of ties is judged."""

from dataclasses import dataclass

import numpy as np

from tieflow.evaluation.metrics import (
    CURVE_RECALLS,
    GROWING_STEPS,
    Bucket,
    Ranking,
    buckets,
    share_of_largest,
)
from tieflow.evaluation.protocol import Part
from tieflow.pair_keys import ends_of, pair_keys
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput


@dataclass(frozen=True)
class TieResult:
    average_precision: float
    auc: float
    all_pairs_auc: float
    """Of all friend pairs, met or not, against as many other pairs drawn at random."""
    precisions: list[float]
    """At a recall of 0.01, 0.02 and so on up to 1."""
    buckets: list[Bucket]
    """Tenths of a probability, or else growing steps of the score scaled to run from 0 to 1."""

    def precision_at(self, recall: float) -> float:
        """At the highest threshold that reaches a recall, which is rounded up to a hundredth."""
        if not 0 <= recall <= 1:
            raise BadInput(f"recall is between 0 and 1, not {recall}")
        return self.precisions[int(CURVE_RECALLS.searchsorted(recall - 1e-9))]


@dataclass(frozen=True)
class JudgedPairs:
    """The protocol's candidates, then every friend pair and as many others. The lesser user is `a`."""

    a: Array
    b: Array
    is_friend: Array
    candidate_count: int
    rows: Array
    """Each pair's position among the ties, or -1 if it never met."""

    @classmethod
    def of(cls, part: Part, ties: Array) -> "JudgedPairs":
        met = pair_keys(ties["user"], ties["other"])
        candidates, (first, second) = met[part.candidates(ties)], part.friendships
        friends = pair_keys(first, second)[first < second]
        keys = np.concatenate([candidates, friends, _non_friends(part, len(friends))])
        a, b = ends_of(keys)
        rows = np.minimum(met.searchsorted(keys), len(met) - 1)
        return cls(a, b, part.are_friends(a, b), len(candidates), np.where(met[rows] == keys, rows, -1))

    def spread(self, tie_scores: Array) -> Array:
        """From a score per tie to one per pair. Those who never met come last."""
        return np.where(self.rows >= 0, tie_scores[self.rows], -np.inf)

    def judge(self, scores: Array, is_probability: bool = False) -> TieResult:
        met, balanced = np.split(scores, [self.candidate_count])
        met_friends, balanced_friends = np.split(self.is_friend, [self.candidate_count])
        ranking = Ranking.of(met, met_friends)
        return TieResult(
            ranking.average_precision,
            ranking.auc,
            Ranking.of(balanced, balanced_friends).auc,
            ranking.precision_at(CURVE_RECALLS),
            buckets(met, met_friends)
            if is_probability
            else buckets(share_of_largest(met - met.min()), met_friends, GROWING_STEPS),
        )


def _non_friends(part: Part, count: int) -> Array:
    """The keys of distinct random pairs of members who are not friends; all, if there are too few."""
    members = part.members.nonzero()[0]
    pair_count = len(members) * (len(members) - 1) // 2
    # At most `count` of those drawn are friends. Pair (j, i) with j < i has the number i(i-1)/2 + j.
    drawn = part.protocol.random(2).choice(pair_count, min(pair_count, 2 * count), replace=False)
    firsts = np.arange(len(members)).cumsum() - np.arange(len(members))
    greater = firsts.searchsorted(drawn, "right") - 1
    a, b = members[drawn - firsts[greater]], members[greater]
    return np.sort(pair_keys(a, b)[~part.are_friends(a, b)][:count])
