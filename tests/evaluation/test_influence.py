from itertools import combinations, permutations
from math import exp, log, sqrt

import numpy as np
import pytest
from scipy.stats import spearmanr

import tieflow
from evaluation.cases import by_pair, part_of, parts_of, store_of
from reference import Reference
from support import batch, close, random_checkins
from tieflow.evaluation.influence import filter_bands, influence_scores
from tieflow_state.parameters import Scoring
from tieflow_state.scores import ebm


def scores_of(part):
    ties = part.ties(Scoring())
    scores = influence_scores(part, Scoring(), ties, ebm(ties, Scoring()))
    return {method: by_pair(part, *part.friendships, values) for method, values in scores.items()}


def test_each_measure_of_influence_on_a_case_worked_out_by_hand():
    # b follows a to x after one half-life, and to y, twice, after two. Only a and c ever meet.
    checkins = [
        *[("a", "x", 0), ("b", "x", 130)],
        *[("a", "y", 0), ("b", "y", 260), ("a", "y", 2000), ("b", "y", 2260)],
        *[("a", "z", 9), ("c", "z", 9)],
    ]
    scores = scores_of(part_of(checkins, [("a", "b"), ("a", "c")]))
    assert {method: values["a", "b"] for method, values in scores.items()} == close(
        {
            "temporal_only": 1 / 2 + 2 / 4,
            "locational_only": 3 * exp(-log(2)),
            "tlfm_unfiltered": 0.5,
            "tlfm": 0.5 * (log(2) + 0.01),
            "cosine": (1 + 4) / sqrt(6 * 5),
            "goyal": (1 / 2 + 1 / 4) / 3,
            "goyal_on_ebm": 0,
            "zero": 0,
        }
    )
    assert scores["goyal_on_ebm"]["a", "c"] == close(1 / 3)
    assert [method for method, values in scores.items() if values["b", "a"]] == ["cosine"]


@pytest.mark.parametrize("seed", range(5))
def test_friends_of_someone_who_is_always_there_get_their_exact_influence(seed):
    random = np.random.default_rng(seed)
    counts = {"a": 300, "b": 4, "c": 15, "d": 60}
    checkins = [
        (user, f"p{random.integers(2)}", int(random.integers(200)))
        for user, count in counts.items()
        for _ in range(count)
    ]
    store = store_of(checkins)
    scores = scores_of(parts_of(store, list(combinations(counts, 2)))[0])["tlfm"]
    assert scores == close({pair: store.pair(*pair).influence_ab for pair in permutations(counts, 2)})


@pytest.fixture(scope="module")
def drawn():
    checkins, store = random_checkins(1, 150, users=14, places=25, minutes=50_000), tieflow.open(":memory:")
    store.ingest(batch(checkins))
    reference = Reference(checkins)
    return store, reference, [(a, b) for a in reference.users for b in reference.users if a < b][::2]


def test_influence_is_judged_against_jaccard_over_the_followers_degree(drawn, monkeypatch):
    monkeypatch.setattr("tieflow.evaluation.couples._CHECKINS_PER_PORTION", 200)
    store, reference, friends = drawn
    pairs = [*friends, *(pair[::-1] for pair in friends)]
    circle = {user: {b for a, b in pairs if a == user} for user in reference.users}
    truth = [len(circle[u] & circle[v]) / len(circle[u] | circle[v]) / len(circle[v]) for u, v in pairs]
    scores = [reference.influence(u, v)["influence"] for u, v in pairs]
    errors = [abs(score / max(scores) - true / max(truth)) for score, true in zip(scores, truth, strict=True)]

    results = tieflow.evaluate(store, friends).influence
    expected = spearmanr(scores, [round(true, 12) for true in truth]).statistic
    assert results["tlfm"].rank_correlation == close(expected)
    assert results["tlfm"].mean_error == close(sum(errors) / len(pairs))
    assert results["tlfm"].error_shares[0] == close(sum(error < 0.1 for error in errors) / len(pairs))
    assert results["zero"].mean_error == close(sum(truth) / max(truth) / len(pairs))
    assert results["zero"].rank_correlation is None


def test_pass_rates_count_the_pairs_of_each_band_in_any_number_of_chunks(drawn, monkeypatch):
    monkeypatch.setattr("tieflow_state.network.CHUNK_ROWS", 5)
    store, reference, friends = drawn
    pairs = {pair: reference.influence(*pair) for pair in reference.influences()}
    most = {name: max(each[name] for each in pairs.values()) for name in ("followship", "breadth")}
    for band in filter_bands(parts_of(store, friends)[0], Scoring()):
        passes = {
            pair: each["breadth"] >= most["breadth"] / 10
            for pair, each in pairs.items()
            if band.low <= min(each["followship"] / most["followship"], 0.99) < band.high
        }
        among_friends = [passed for pair, passed in passes.items() if tuple(sorted(pair)) in friends]
        assert (band.pairs, band.friend_pairs) == (len(passes), len(among_friends))
        assert (band.passing or 0) * band.pairs == close(sum(passes.values()))
        assert (band.friends_passing or 0) * band.friend_pairs == close(sum(among_friends))
