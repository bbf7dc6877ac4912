import itertools
import json
import math

import numpy as np
import pytest

import tieflow
from support import MINUTE, START, batch, close, random_checkins, run
from tieflow import cascades, seeding
from tieflow_state.scores import INFLUENCE


@pytest.fixture(autouse=True)
def _fewer_steps(monkeypatch):
    monkeypatch.setattr(seeding, "MOST_STEPS", 400_000)


def following(leader, followers, places):
    return [
        (
            user,
            f"{leader}{place}",
            START + (user != leader) * 120 * MINUTE + followers.find(user) * 70 * MINUTE,
        )
        for place in range(places)
        for user in [leader, *followers]
    ]


def exact_reach(edges, chosen):
    """By going through every way that the edges can fire."""
    total = 0
    for fired in itertools.product((False, True), repeat=len(edges)):
        reached = set(chosen)
        for _ in edges:
            reached |= {b for (a, b), on in zip(edges, fired, strict=True) if on and a in reached}
        chances = (p if on else 1 - p for p, on in zip(edges.values(), fired, strict=True))
        total += len(reached) * math.prod(chances)
    return total


def test_the_probability_is_the_same_in_pairs_and_exports():
    client = tieflow.open(":memory:")
    client.ingest(batch(random_checkins(0, 100)))
    assert "influence_probability" not in client.influence().column_names
    rows = client.influence(probability=True).to_pylist()
    for row, pair in zip(rows, client.pairs((row["leader"], row["follower"]) for row in rows), strict=True):
        assert pair.influence_probability_ab == close(row["influence_probability"])
        assert pair.influence_probability_ba == close(1 - math.exp(-pair.influence_ba))
    assert len(rows) > 50


def test_each_seed_is_the_best_addition_and_its_reach_is_right():
    client = tieflow.open(":memory:")
    client.ingest(batch(following("A", "bcd", 3) + following("E", "cd", 4) + following("F", "g", 2)))
    rows = client.influence(probability=True).to_pylist()
    edges = {(row["leader"], row["follower"]): row["influence_probability"] for row in rows}
    chosen = []
    for seed in tieflow.seeds(client, 3):
        reaches = {user: exact_reach(edges, [*chosen, user]) for user in "AbcdEFg"}
        chosen.append(seed.user)
        assert reaches[seed.user] == pytest.approx(max(reaches.values()), abs=0.03)
        assert seed.reach == pytest.approx(reaches[seed.user], abs=0.05)
    assert len(chosen) == 3


def test_faint_edges_are_thinned_but_keep_their_sum():
    edges = np.zeros(500_000, INFLUENCE)
    edges["other"], edges["influence"] = np.arange(len(edges)) + 1, cascades.FAINT / 50
    forwards, _ = cascades.Graph.both_ways([edges.copy()], len(edges) + 1, seed=0)
    assert len(forwards.targets) < len(edges) / 40
    assert forwards.ends[-1] == pytest.approx(edges["influence"].sum(), rel=0.05)


def test_a_planted_leader_comes_first_in_any_store_of_the_city(city, city_store):
    other = tieflow.open(":memory:", shards=2)
    other.ingest(city.checkins)
    chosen = tieflow.seeds(city_store, 5)
    assert chosen[0].user in city.followers
    assert tieflow.seeds(other, 5) == chosen


def test_seeds_are_users_of_the_period_and_at_most_all_of_them(tmp_path):
    with tieflow.open(tmp_path / "store.db") as client:
        client.ingest(batch([("ann", "cafe", START), ("bob", "park", START + MINUTE)]))
        assert [seed.user for seed in tieflow.seeds(client, since=START + 1)] == ["bob"]
        assert tieflow.seeds(client, until=START) == []
        with pytest.raises(tieflow.BadInput, match="at least 1"):
            tieflow.seeds(client, 0)
    shown = json.loads(run("seeds", "-k", 5, "--json", "--store", tmp_path / "store.db").stdout)
    assert shown == [{"user": "ann", "gain": 1, "reach": 1}, {"user": "bob", "gain": 1, "reach": 2}]
