"""The paper's weights and the default's measures by hand, and the walks against networkx."""

from math import log, sqrt

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import tieflow
from support import MINUTE, START, batch, close, random_checkins
from tieflow.studies.recommend import Links
from tieflow.studies.recommend.affinity import Affinity
from tieflow.studies.recommend.methods import graph
from tieflow.studies.recommend.popularity import edge_weights, popularity
from tieflow.studies.recommend.walk import RESTART, Walk

PAIRS = [(f"u{number}", f"u{number * number % 29}") for number in range(30)]


def links_of(checkins, pairs):
    client = tieflow.open(":memory:")
    client.ingest(batch(checkins))
    return client, Links.load(client, pairs)


def test_popularity_and_edge_weights_equal_those_worked_out_by_hand():
    # Ann and bob are friends. Ann has been to the cafe 3 times, bob once; bob has been to the gym twice.
    counts = csr_array(np.array([[0, 1, 3, 0], [1, 0, 1, 2], [3, 1, 0, 0], [0, 2, 0, 0]], float))
    ann = cafe = -0.25 * log(0.25) - 0.75 * log(0.75)
    bob = 1.5 * log(2)
    assert popularity(counts) == close([ann, bob, cafe, 0])
    half = np.zeros((4, 4))
    half[0, 1], half[0, 2], half[1, 2] = (3 + 1) / cafe, (1 + 1) / bob, (1 + 3) / ann
    assert edge_weights(counts).toarray() == close(half + half.T)


def test_a_walk_between_two_nodes_equals_the_geometric_series():
    [shares] = Walk(csr_array(np.array([[0, 5.0], [5, 0]]))).shares(np.array([0]))
    assert shares == close([1 / 1.7, 0.7 / 1.7])


@pytest.mark.parametrize("method", ["default", "weighted", "unweighted", "user-place"])
def test_the_walk_is_the_personalised_pagerank_of_networkx(method):
    _, links = links_of(random_checkins(4, 200, users=30, places=25), PAIRS)
    weights = graph(links, "friends", method)
    start = int(np.diff(weights.indptr)[: links.user_count].argmax())
    expected = nx.pagerank(nx.from_scipy_sparse_array(weights), 1 - RESTART, {start: 1}, tol=1e-14)
    assert Walk(weights).shares(np.array([start]))[0] == pytest.approx(list(expected.values()), abs=1e-9)


def test_the_papers_two_partial_graphs_add_up_to_the_weighted_one():
    _, links = links_of(random_checkins(4, 200, users=30, places=25), PAIRS)
    whole, social, physical = (
        graph(links, "friends", name) for name in ("weighted", "user-user", "user-place")
    )
    users = links.user_count
    assert (social + physical).toarray() == close(whole.toarray())
    assert social[:users, :users].nnz == social.nnz > 0 == physical[:users, :users].nnz


def test_adamic_adar_is_that_of_networkx():
    client, _ = links_of(random_checkins(4, 200, users=30), PAIRS)
    network = nx.Graph([(a, b) for a, b in PAIRS if a != b])
    found = tieflow.recommend(client, "u7", k=3, method="adamic-adar", friends=PAIRS).suggestions
    expected = [score for *_, score in nx.adamic_adar_index(network, [("u7", each.id) for each in found])]
    assert [each.score for each in found] == close(expected) and expected[0] > 0


def test_the_defaults_measures_equal_those_worked_out_by_hand():
    places = {"ann": ["cafe"], "bob": ["cafe", "gym"], "cai": ["gym"], "dev": ["cafe"], "eli": ["gym"]}
    checkins = [(user, place, START + MINUTE) for user in places for place in places[user]]
    _, links = links_of(checkins, [("ann", "bob"), ("bob", "cai"), ("cai", "dev")])
    measures = Affinity(links, np.ones(5)).measures(0, np.array([2, 3]))
    assert {name: values.tolist() for name, values in measures.items()} == {
        "overlap": close([1 / 3, 0]),
        "strangers": [False, True],
        "paths": close([0, log(2)]),
        "contrast": close([log(3 / 2), 0]),
        "tastes": close([log(1 + 50 * (sqrt(0.5) + (sqrt(0.5) + 1) / 2)), log(1 + 50 * sqrt(0.5))]),
        "seasons": close([0, log(1 + 10 / 2)]),
    }
