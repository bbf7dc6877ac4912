"""The weights of strength, and how they do on pairs that they did not learn from."""

from dataclasses import dataclass

import numpy as np

from tieflow.evaluation.metrics import Bucket, Calibration, Ranking, buckets
from tieflow.evaluation.protocol import Part
from tieflow.strength import Weights, features, predict, shipped, train
from tieflow_state.arrays import Array


@dataclass(frozen=True)
class StrengthFit:
    average_precision: float
    auc: float
    calibration: Calibration
    buckets: list[Bucket]

    @classmethod
    def of(cls, strengths: Array, is_friend: Array) -> "StrengthFit":
        ranking, tenths = Ranking.of(strengths, is_friend), buckets(strengths, is_friend)
        return cls(ranking.average_precision, ranking.auc, Calibration.of(tenths), tenths)


@dataclass(frozen=True)
class _Examples:
    """Every pair of members that met. Leaving out those that met seldom would inflate their strength."""

    pairs: Array
    matrix: Array
    is_friend: Array
    is_candidate: Array

    @classmethod
    def of(cls, part: Part) -> "_Examples":
        ties, kept = part.met, part.are_members(part.met)
        pairs, matrix = features(part.history, np.column_stack([ties["user"][kept], ties["other"][kept]]))
        return cls(pairs, matrix, part.are_friends(*pairs.T), part.candidates(ties)[kept])

    def judge(self, strengths: Array) -> StrengthFit:
        return StrengthFit.of(strengths[self.is_candidate], self.is_friend[self.is_candidate])


def fit_strength(training: Part, held_out: Part) -> tuple[Weights, StrengthFit, StrengthFit | None]:
    """The weights, how they do, and how the shipped ones do if they apply."""
    window_ms, known = training.history.parameters.window_ms, _Examples.of(training)
    stands_for = training.sample(known.is_friend, predict(shipped(), known.matrix))
    is_drawn = stands_for > 0

    def learn(rows: Array) -> Weights:
        return train(known.matrix[rows], known.is_friend[rows], window_ms, stands_for=stands_for[rows])

    def predict_fold(some: Array, others: Array) -> Array:
        some = some[is_drawn[some]]
        can_learn = 0 < known.is_friend[some].sum() < len(some)
        return predict(learn(some) if can_learn else shipped(), known.matrix.take(others, axis=0))

    weights = learn(is_drawn)
    if held_out is training:
        unseen, strengths = known, training.out_of_fold(known.pairs[:, 0], known.pairs[:, 1], predict_fold)
    else:
        unseen = _Examples.of(held_out)
        strengths = predict(weights, unseen.matrix)
    before = None if shipped().objection(window_ms) else unseen.judge(predict(shipped(), unseen.matrix))
    return weights, unseen.judge(strengths), before
