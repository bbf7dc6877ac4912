import random
from datetime import UTC, datetime
from math import log

import networkx
import numpy as np
import pytest

import tieflow
from regions.towns import DAY, NEW_YEAR, store_of, visits
from support import close, random_checkins
from tieflow import BadInput
from tieflow.studies.regions import dirichlet_shares, forecast_users, stability

WARDS = {"e": "east", "w": "west"}
# Until June     to east  to west      In June, 2 more within east.
#   from east       4        1
#   from west       1        2
MESSAGES = [
    ("ann", "bob", "2024-05-01", 3),
    ("bob", "ann", "2024-05-02", 1),
    ("ann", "cat", "2024-05-03", 1),
    ("dan", "bob", "2024-05-04", 1),
    ("cat", "dan", "2024-05-05", 2),
    ("ann", "ann", "2024-05-06", 7),
    ("ann", "stranger", "2024-05-07", 9),
    ("bob", "ann", "2024-06-02", 2),
]


@pytest.fixture(scope="module")
def village():
    return store_of(visits({"ann": {"e": 2, "w": 1}, "bob": {"e": 1}, "cat": {"w": 1}, "dan": {"w": 1}}))


def test_the_matrix_modularity_and_entropy_as_worked_on_paper(village):
    found = tieflow.regions(village, WARDS, interactions=MESSAGES, until="2024-06-01")
    matrix, names = found.matrix()
    assert (matrix.toarray().tolist(), names) == ([[4, 1], [1, 2]], ["east", "west"])
    assert (found.weight, found.weight_left_out, found.inside_share) == (8, 16, 0.75)
    assert found.modularity == close(6 / 8 - (5 / 8) ** 2 - (3 / 8) ** 2)
    assert found.social_entropy == close(0.75 * log(4 / 3) + 0.25 * log(8))
    assert found.matrix_entropy == close(1.75 * log(2))


def test_stability_as_worked_on_paper(village):
    (june,) = tieflow.regions(village, WARDS, interactions=MESSAGES, splits=["2024-06-01"]).stability
    assert (june.added, june.stable) == (2, True)
    assert june.log_increment == close(log(8**8 / 6**6))
    assert june.log_threshold == close(log(8**2))
    assert june.modularity_change == close((0.8 - 0.7**2 - 0.3**2) - 14 / 64)
    assert june.entropy_change == close(0.8 * log(1.25) + 0.2 * log(10) - 0.75 * log(4 / 3) - 0.25 * log(8))


def test_the_papers_test_can_pass_while_modularity_falls_and_fail_while_nothing_changes():
    even = np.array([[4e9, 1e8], [1e8, 4e9]])
    lopsided = stability(even, even + np.array([[4e9, 0], [0, 0]]))
    assert lopsided.stable and lopsided.entropy_change < 0 and lopsided.modularity_change < -0.01
    grown = stability(np.ones((5, 5)) * 1000, np.ones((5, 5)) * 1001)
    assert not grown.stable
    assert (grown.modularity_change, grown.entropy_change) == close((0, 0))


@pytest.mark.parametrize("seed", range(3))
def test_modularity_of_inferred_influence_is_that_of_networkx(tiny_layout, seed):
    store = store_of(random_checkins(seed, 300, users=30, places=9))
    wards = {f"p{number}": f"r{number % 4}" for number in range(9)}
    homes = tieflow.homes(store, wards, min_checkins=1).table().to_pylist()
    graph = networkx.DiGraph()
    graph.add_nodes_from(row["user"] for row in homes)
    graph.add_weighted_edges_from(
        (row["leader"], row["follower"], row["influence"]) for row in store.influence().to_pylist()
    )
    parts = [{row["user"] for row in homes if row["region"] == ward} for ward in set(wards.values())]
    found = tieflow.regions(store, wards)
    assert found.interactions == "influence"
    assert found.modularity == close(networkx.community.modularity(graph, parts))


def test_a_split_of_influence_compares_with_the_store_as_it_was_then():
    store, wards = store_of(random_checkins(1, 300, users=30)), {f"p{n}": "all" for n in range(6)}
    then = "2023-11-16"
    (later,) = tieflow.regions(store, wards, splits=[then]).stability
    assert later.added == close(
        tieflow.regions(store, wards).weight - tieflow.regions(store, wards, until=then).weight
    )


@pytest.mark.parametrize("local", [0, 0.4, 0.8])
def test_planted_homophily_is_found_and_shuffling_removes_it(local):
    # With R equal regions and a share kept local, modularity is that share of 1 - 1/R.
    draw, users = random.Random(0), range(1000)
    store = store_of([(f"u{user}", f"p{user % 5}", NEW_YEAR + user) for user in users])
    senders = draw.choices(users, k=10_000)
    pairs = [
        (f"u{a}", f"u{draw.choice(users[a % 5 :: 5] if draw.random() < local else users)}") for a in senders
    ]
    found = tieflow.regions(store, {f"p{town}": f"town{town}" for town in range(5)}, friends=pairs)
    assert found.modularity == pytest.approx(0.8 * local, abs=0.02)
    assert abs(found.shuffled.mean) < 0.005
    assert 0.002 < found.shuffled.deviation < 0.008


def test_friend_snapshots_are_tested_from_each_to_the_next(village):
    lists = {"old": [("ann", "bob"), ("ann", "cat")], "new": [("ann", "bob"), ("ann", "cat"), ("cat", "dan")]}
    found = tieflow.regions(village, WARDS, friends=lists)
    (step,) = found.stability
    assert (step.before, step.after, step.added, found.weight) == ("old", "new", 2, 6)
    assert step.modularity_change == close(1 / 6 + 1 / 8)


def test_the_forecast_as_worked_on_paper():
    # Half of each later run is in a region that has had nobody, and to which only the prior gives a share.
    shares, alpha = dirichlet_shares(np.array([5, 5, 0]))
    assert shares.tolist() == close([(n + alpha / 3) / (10 + alpha) for n in (5, 5, 0)])
    forecast = forecast_users(np.array([0] * 5 + [1] * 5 + [0, 2] * 10), 3, earlier=10)
    assert (forecast.later_users, forecast.runs, forecast.proportional) == (20, 10, 0.5)
    assert forecast.dirichlet == close(shares[0] + shares[2])


def test_the_forecast_finds_a_planted_alpha_and_beats_proportions_when_users_are_few():
    generator = np.random.default_rng(0)
    joined = generator.choice(200, 20_400, p=generator.dirichlet(np.full(200, 2)))
    forecast = forecast_users(joined, 200, earlier=400)
    assert 250 < forecast.alpha < 650
    assert forecast.dirichlet > forecast.proportional + 0.02


def test_the_forecast_takes_users_in_the_order_that_they_joined():
    checkins = [(f"u{99 - turn}", "e" if turn < 75 else "w", NEW_YEAR + turn * DAY) for turn in range(100)]
    forecast = tieflow.regions(store_of(checkins), WARDS, friends=[("u1", "u2")]).forecast
    assert (forecast.earlier_users, forecast.later_users, forecast.proportional) == (75, 25, 0)


def test_a_period_gives_what_a_store_of_only_that_period_would():
    checkins = random_checkins(2, 600, users=80, places=40)
    venues = [(f"p{number}", 40 + number, 5.0) for number in range(40)]
    cut = sorted(time for _, _, time in checkins)[150]
    whole = tieflow.regions(store_of(checkins, venues), until=datetime.fromtimestamp(cut / 1000, UTC))
    part = tieflow.regions(store_of([one for one in checkins if one[2] < cut], venues))
    assert whole.forecast == part.forecast is not None
    assert (whole.modularity, whole.shuffled.mean) == close((part.modularity, part.shuffled.mean))


@pytest.mark.parametrize(
    "text",
    [
        "sender,receiver,time,weight\nann,bob,2024-05-01,1\ncat,ann,2024-05-02,2\n",
        "ann\tbob\t1714521600\ncat\tann\t1714608000\ncat\tann\t1714608000\n",
        "\ufeffDate;To;From;Count\r\n30/04/2024;bob;ann;1,0\r\n02/05/2024;ann;cat;2\r\n",
    ],
)
def test_messages_are_read_as_people_save_them(village, tmp_path, text):
    (tmp_path / "messages.csv").write_bytes(text.encode())
    matrix, _ = tieflow.regions(village, WARDS, interactions=tmp_path / "messages.csv").matrix()
    assert matrix.toarray().tolist() == [[1, 0], [2, 0]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"interactions": [("ann", "bob", "2024-05-01", -1)]}, "'ann' to 'bob' needs a weight of 0 or more"),
        ({"interactions": [*MESSAGES, ("cat", "bob", "2024-05-01", None)]}, "'cat' to 'bob' needs a weight"),
        ({"interactions": [("x", "y", "2024-05-01")]}, "no interactions"),
        ({"interactions": MESSAGES, "splits": ["2030-01-01"]}, "before and after it"),
        ({"interactions": MESSAGES, "inferred": True}, "only one of"),
        ({"friends": [("ann", "bob")], "splits": ["2024-01-01"]}, "no times to split at"),
        ({"at_home": ("2024-01-01", "2024-01-02")}, "give --interactions"),
        ({"chi": 0.3}, "give --at-home"),
    ],
)
def test_input_that_makes_no_sense_is_refused(village, options, cause):
    with pytest.raises(BadInput, match=cause):
        tieflow.regions(village, WARDS, **options)
