import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import minmax_scale

import tieflow
from evaluation.cases import part_of, parts_of
from support import close
from tieflow.evaluation.metrics import Ranking
from tieflow.fitting.decay import fit_decay, fit_decays
from tieflow.fitting.graph_strength import graph_strength
from tieflow.fitting.orders import Order, best_order, sweep_orders
from tieflow.matrices import intersections, products
from tieflow.models import Model
from tieflow_state.parameters import Scoring

EDGES_HOURS = np.linspace(1, 900, 91)


def test_strengths_in_the_friend_graph_agree_with_networkx(monkeypatch):
    monkeypatch.setattr("tieflow.fitting.graph_strength._CHUNK_USERS", 7)
    graph = nx.gnp_random_graph(30, 0.12, seed=0)
    matrix, (a, b) = nx.to_scipy_sparse_array(graph, dtype=float), np.triu_indices(30, 1)
    for target, index in (("jaccard", nx.jaccard_coefficient), ("adamic_adar", nx.adamic_adar_index)):
        expected = [value for *_, value in index(graph, list(zip(a, b, strict=True)))]
        assert graph_strength(target, matrix, a, b) == close(expected)
    katz = sum(np.linalg.matrix_power(0.005 * matrix.toarray(), length) for length in (1, 2, 3))
    assert graph_strength("katz", matrix, a, b) == close(katz[a, b])


def test_the_saved_ebm_is_the_least_squares_line_on_normalised_inputs(town, own_store):
    fit = tieflow.fit(own_store, town.friends, target="jaccard", q=0.5)
    ties, graph = own_store.ties(model="fitted").to_pandas(), nx.Graph(town.friends)
    target = minmax_scale(
        [each[2] for each in nx.jaccard_coefficient(graph, ties[["a", "b"]].values.tolist())]
    )
    inputs = minmax_scale(ties[["diversity", "weighted_frequency"]])
    line = LinearRegression().fit(inputs, target)
    assert [fit.model.q, fit.model.alpha, fit.model.beta, fit.model.gamma] == close(
        [0.5, *line.coef_, line.intercept_]
    )
    assert ties["ebm"].to_numpy() == close(line.predict(inputs))
    assert (
        line.score(inputs, target) - 0.1 < fit.regressions["jaccard"].r_squared < line.score(inputs, target)
    )


def test_a_model_takes_effect_only_when_asked_for(town, own_store):
    pair = town.friends[0]
    before = own_store.pair(*pair, strength=True)
    fit = tieflow.fit(own_store, town.friends, name="town")
    assert own_store.pair(*pair, strength=True) == before
    after = own_store.pair(*pair, strength=True, model="town")
    assert after.model == "town"
    assert after.ebm != before.ebm
    assert after.strength != before.strength
    assert own_store.models.load("town") == fit.model == Model.from_json(fit.model.to_json())


def test_a_saved_model_is_replaced_only_on_request(town, own_store):
    own_store.models.save(Model("fitted"))
    with pytest.raises(tieflow.BadInput, match="--replace"):
        tieflow.fit(own_store, town.friends)
    with pytest.raises(tieflow.BadInput, match="default model cannot be replaced"):
        tieflow.fit(own_store, town.friends, name="default", replace=True)
    tieflow.fit(own_store, town.friends, save=False)
    assert own_store.models.load("fitted") == Model("fitted")
    assert tieflow.fit(own_store, town.friends, replace=True).model == own_store.models.load("fitted")


def test_strength_is_calibrated_to_the_list_that_it_is_fitted_to(town):
    fit = tieflow.fit(town.store, town.friends[::3], save=False)
    assert fit.strength.calibration.error < 0.05 < fit.shipped_strength.calibration.error


def test_strength_learns_from_single_meetings_even_when_they_are_not_judged(town):
    fits = [tieflow.fit(town.store, town.friends, min_cooccurrences=least, save=False) for least in (1, 2)]
    assert fits[0].model.strength == fits[1].model.strength
    assert sum(each.pairs for each in fits[1].strength.buckets) == fits[1].coverage.candidates


def test_learning_from_a_sample_of_the_strangers_stays_calibrated(town, monkeypatch):
    whole = tieflow.fit(town.store, town.friends, save=False)
    strangers = whole.coverage.candidates - whole.coverage.candidate_friends
    monkeypatch.setattr("tieflow.evaluation.protocol.MOST_STRANGERS", strangers // 5)
    sampled = tieflow.fit(town.store, town.friends, save=False)
    assert sampled.model.strength != whole.model.strength
    assert sampled.coverage == whole.coverage
    assert sampled.strength.average_precision == pytest.approx(whole.strength.average_precision, abs=0.01)
    assert sampled.strength.calibration.error < whole.strength.calibration.error + 0.005


def test_the_sweep_of_q_ranks_as_the_diversity_of_every_pair_does(town):
    part = parts_of(town.store, town.friends)[0]
    for order in sweep_orders(part)[::5]:
        ties = part.ties(Scoring(q=order.q))
        ranking = Ranking.of(ties["diversity"], part.are_friends(ties["user"], ties["other"]))
        assert order.average_precision == close(ranking.average_precision)


def test_rows_of_very_different_lengths_multiply_as_dense_ones_do():
    dense = np.random.default_rng(0).integers(1, 9, (4, 300)) * 1.0
    dense[1:] *= np.arange(300) % 100 < np.arange(3)[:, None]
    matrix, (a, b) = csr_array(dense), np.indices((4, 4)).reshape(2, -1)
    assert products(matrix, a, matrix, b) == close((dense[a] * dense[b]).sum(axis=1))
    assert intersections(matrix, a, b) == close(np.minimum(dense[a], dense[b]).sum(axis=1))


def test_q_leaves_its_default_only_for_a_clear_gain():
    assert best_order([Order(0.1, 0.5, []), Order(1.1, 0.502, [])]) == 0.1
    assert best_order([Order(0.1, 0.5, []), Order(1.1, 0.52, [])]) == 1.1


@pytest.mark.parametrize(("half_life", "chance"), [(130, 0), (20, 0.7), (60, 0.3)])
def test_a_known_half_life_is_found_above_any_floor(half_life, chance):
    random = np.random.default_rng(0)
    decaying = random.exponential(half_life / np.log(2), 50_000)
    spans = np.where(random.random(50_000) < chance, random.uniform(0, 900, 50_000), decaying)
    decay = fit_decay(EDGES_HOURS, np.histogram(spans, EDGES_HOURS)[0])
    assert (decay.half_life_hours, decay.span_hours) == pytest.approx((half_life, 7 * half_life), rel=0.05)
    assert decay.chance_share == pytest.approx(chance, abs=0.03)
    assert decay.r_squared > decay.power_law_r_squared


@pytest.mark.parametrize(
    "counts", [np.random.default_rng(0).poisson(50, 90), np.bincount([0] * 99, minlength=90)]
)
def test_level_or_few_doublets_give_no_half_life(counts):
    assert fit_decay(EDGES_HOURS, counts).half_life_hours is None


def test_decay_sets_friends_apart_from_others_and_leaves_out_meetings():
    checkins = [("a", "x", 0), ("b", "x", 15), ("c", "x", 900), ("a", "y", 0), ("b", "y", 1)]
    friends, others = fit_decays(part_of(checkins))
    assert np.repeat(np.arange(90), friends.doublets).tolist() == [1]
    assert np.repeat(np.arange(90), others.doublets).tolist() == [88, 89]


def test_a_store_whose_span_is_its_window_can_be_fitted(town):
    store = tieflow.open(":memory:", span="1h")
    store.ingest(town.checkins)
    fit = tieflow.fit(store, town.friends)
    assert fit.decay.half_life_hours is None
    assert "Decay of doublets" in fit.html()
