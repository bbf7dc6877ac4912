import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn import metrics
from sklearn.calibration import calibration_curve

from support import close
from tieflow.evaluation.metrics import (
    CURVE_RECALLS,
    GROWING_STEPS,
    Calibration,
    Ranking,
    buckets,
    r_squared,
    rank_correlation,
)


@pytest.mark.parametrize("levels", [1, 3, 40, 10**6])
def test_a_ranking_agrees_with_scikit_learn_however_many_scores_are_equal(levels):
    random = np.random.default_rng(levels)
    scores = random.integers(levels, size=500) / levels - 0.5
    is_friend = random.random(500) < 0.3 + scores / 2
    ranking = Ranking.of(scores, is_friend)
    assert ranking.average_precision == close(metrics.average_precision_score(is_friend, scores))
    assert ranking.auc == close(metrics.roc_auc_score(is_friend, scores))
    precisions, recalls, _ = metrics.precision_recall_curve(is_friend, scores)
    assert ranking.precision_at(CURVE_RECALLS) == close(
        [precisions[recalls >= at][-1] for at in CURVE_RECALLS]
    )


def test_scores_that_differ_only_by_the_order_of_a_sum_draw():
    assert Ranking.of(np.array([0.1 + 0.2, 0.3]), np.array([True, False])).auc == 0.5


def test_pairs_with_no_score_draw_in_last_place():
    assert Ranking.of(np.array([-5, -np.inf, -np.inf]), np.array([True, True, False])).auc == 0.75


def test_buckets_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    probabilities = random.random(2000) ** 3
    is_friend = random.random(2000) < probabilities
    shares, means = calibration_curve(is_friend, probabilities, n_bins=10)
    found = buckets(probabilities, is_friend)
    assert [each.friend_share for each in found] == close(shares.tolist())
    assert [each.mean for each in found] == close(means.tolist())


def test_a_bucket_holds_its_lower_edge_and_the_last_holds_one():
    found = buckets(np.array([0, 0.001, 0.5, 1]), np.array([False, False, False, True]), GROWING_STEPS)
    assert [(each.low, each.pairs) for each in found] == [(0, 1), (0.001, 1), (0.5, 2)]


def test_calibration_error_weighs_each_tenth_by_its_pairs():
    # Eight pairs at 0.05 with no friend are 0.05 off, and two at 0.9 with one friend are 0.4 off.
    found = Calibration.of(buckets(np.array([0.05] * 8 + [0.9] * 2), np.arange(10) == 9))
    assert (found.error, found.error_from_a_tenth) == close((0.12, 0.4))
    assert Calibration.of(buckets(np.zeros(2), np.arange(2) == 1)) == Calibration(0.5, None)


def test_correlations_agree_with_scipy_and_scikit_learn():
    random = np.random.default_rng(0)
    left = random.integers(8, size=200).astype(float)
    right = left + random.integers(8, size=200)
    assert rank_correlation(left, right) == close(spearmanr(left, right).statistic)
    assert r_squared(left, right) == close(metrics.r2_score(right, left))


def test_a_constant_has_no_correlation():
    assert rank_correlation(np.zeros(3), np.arange(3.0)) is None
    assert r_squared(np.arange(3.0), np.ones(3)) is None
