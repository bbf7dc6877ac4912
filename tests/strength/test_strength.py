import json
import random

import numpy as np
import pyarrow.parquet as pq
import pytest

import tieflow
from support import MINUTE, START, batch, close, random_checkins, run
from tieflow import strength
from tieflow.evaluation.metrics import Ranking
from tieflow.models import Model


def exported(client, **options):
    return {
        (tie["a"], tie["b"]): tie["strength"] for tie in client.ties(strength=True, **options).to_pylist()
    }


def assert_paths_agree(client, **options):
    """`pairs`, `pair` and `top` give the strengths of the export, which it returns."""
    expected = exported(client, **options)
    assert expected
    assert all(0 < value < 1 for value in expected.values())
    found = client.pairs(expected, strength=True, **options)
    assert {(pair.a, pair.b): pair.strength for pair in found} == close(expected)
    for a, b in list(expected)[:10]:
        assert client.pair(b, a, strength=True, **options).strength == close(expected[a, b])
    user = next(iter(expected))[0]
    own = {(set(pair) - {user}).pop(): value for pair, value in expected.items() if user in pair}
    ranked = client.top(user, "strength", len(own) + 1, **options)
    assert {row.user: row.score for row in ranked} == close(own)
    assert [row.score for row in ranked] == close(sorted(own.values(), reverse=True))
    return expected


def test_queries_and_exports_agree_on_a_city(city_store):
    expected = assert_paths_agree(city_store)
    assert [(row.a, row.b) for row in city_store.top(by="strength", k=5)] == sorted(
        expected, key=expected.get, reverse=True
    )[:5]


@pytest.mark.parametrize(("users", "places", "shards"), [(4, 2, 1), (12, 6, 3), (70, 30, 2)])
def test_they_agree_where_places_are_sealed_and_tabled(open_store, tiny_layout, users, places, shards):
    client = open_store(shards=shards)
    for seed in range(2):
        client.ingest(batch(random_checkins(seed, 300, users, places)))
        assert_paths_agree(client)


def test_they_agree_before_and_after_a_crowd_comes_to_a_tabled_place():
    client = tieflow.open(":memory:")
    client.ingest(batch([(f"tag{at % 3}", "room", START + at * 7 * MINUTE) for at in range(600)]))
    assert client.history().heads["tabled"].all()
    assert_paths_agree(client)
    client.ingest(batch([(f"guest{at}", "room", START + (4200 + at) * MINUTE) for at in range(60)]))
    assert_paths_agree(client)


def test_polled_sensors_rank_room_mates_above_passers_by():
    draw = random.Random(0)
    rooms = [(tag, tag // 3 if draw.random() < 0.97 else draw.randrange(4)) for tag in list(range(12)) * 800]
    client = tieflow.open(":memory:")
    client.ingest(
        batch(
            [
                (f"tag{tag}", f"room{room}", START + at // 12 * 20 * MINUTE)
                for at, (tag, room) in enumerate(rooms)
            ]
        )
    )
    assert_paths_agree(client)
    assert {row.user for row in client.top("tag0", "strength", 2)} == {"tag1", "tag2"}


def test_a_crowd_makes_no_ties_but_friends_within_it_stand_out():
    draw = random.Random(0)
    fans = [(f"fan{fan}", "stadium", START + draw.randrange(120 * MINUTE)) for fan in range(3000)]
    outings = [
        (f"fan{fan}", f"bar{day}", START + day * 1440 * MINUTE + fan) for day in range(5) for fan in (1, 2)
    ]
    client = tieflow.open(":memory:")
    client.ingest(batch(fans + outings))
    friend, stranger = client.top("fan1", "strength", 2)
    assert (friend.user, friend.score > 0.5, stranger.score < 0.05) == ("fan2", True, True)


def test_a_period_scores_like_a_store_of_that_period(open_store, tiny_layout):
    checkins, since, until = random_checkins(1, 600, 70, 30), START + 500 * MINUTE, START + 2500 * MINUTE
    client, part = open_store(), tieflow.open(":memory:")
    client.ingest(batch(checkins))
    part.ingest(batch([each for each in checkins if since <= each[2] < until]))
    assert assert_paths_agree(client, since=since, until=until) == close(exported(part))
    assert exported(client, since=since, until=until, every="7d") == close(exported(part))


def test_order_of_arrival_changes_nothing():
    checkins, one, other = random_checkins(2, 800, 80, 40), tieflow.open(":memory:"), tieflow.open(":memory:")
    one.ingest(batch(checkins))
    other.ingest(batch(checkins[400:]))
    other.ingest(batch(checkins[:500]))
    assert exported(other) == close(exported(one))


def test_tiny_and_empty_stores_get_answers():
    client = tieflow.open(":memory:")
    with pytest.raises(tieflow.EmptyStore):
        client.pair("ann", "bob", strength=True)
    client.ingest(batch([("ann", "cafe", START), ("bob", "park", START)]))
    apart = client.pair("ann", "bob", strength=True).strength
    assert (exported(client), client.top("ann", "strength"), client.top(by="strength")) == ({}, [], [])
    client.ingest(batch([("bob", "cafe", START)]))
    assert 0 < apart < 0.01 < assert_paths_agree(client)["ann", "bob"]
    assert exported(client, until=START) == {}
    assert client.pair("ann", "bob", strength=True, until=START).strength < 0.01


def test_it_finds_planted_friends(city, city_store):
    found = exported(city_store)
    is_friend = np.array([pair in city.friends for pair in found])
    assert Ranking.of(np.array(list(found.values())), is_friend).average_precision > 0.9


def test_reasons_point_the_way_of_the_score(city_store):
    found = exported(city_store)
    for pick, raises in ((max, True), (min, False)):
        reasons = city_store.pair(*pick(found, key=found.get), strength=True, explain=True).strength_reasons
        assert (reasons[0].odds_factor > 1) == raises


def test_another_window_has_no_strength_until_it_is_trained(city, caplog):
    client = tieflow.open(":memory:", window="15m")
    client.ingest(city.checkins)
    pair = client.pair("ada1", "sam20", strength=True)
    assert pair.strength is None
    assert "window of 1h and this store's is 15m" in pair.strength_note
    assert set(exported(client).values()) == {None}
    assert pair.strength_note in caplog.text
    with pytest.raises(tieflow.BadInput, match="window of 1h"):
        client.top("ada1", "strength")

    history = client.history()
    (pairs, matrix), ids = strength.features(history), history.user_ids.to_pylist()
    labels = np.array([(ids[a], ids[b]) in city.friends for a, b in pairs])
    client.models.save(Model("own", strength=strength.train(matrix, labels, 15 * MINUTE)))
    assert np.mean(list(assert_paths_agree(client, model="own").values())) == pytest.approx(
        labels.mean(), 0.1
    )


def test_the_command_shows_strength_once_it_is_ready(tmp_path):
    flags = "--store", tmp_path / "store.db"
    with tieflow.open(flags[1]) as client:
        client.ingest(batch(random_checkins(0, 200)))
        expected = exported(client)
    assert "--strength works it out" in run("pair", "u0", "u1", *flags).stdout
    assert "odds factor" in run("pair", "u0", "u1", "--strength", "--explain", *flags).stdout
    assert json.loads(run("pair", "u0", "u1", "--json", *flags).stdout)["strength"] == close(
        expected["u0", "u1"]
    )
    run("export", "ties", tmp_path / "ties.parquet", "--strength", *flags)
    assert pq.read_table(tmp_path / "ties.parquet")["strength"].to_pylist() == close(list(expected.values()))


def test_the_shipped_weights_beat_ebm_on_gowalla(shared):
    client = tieflow.open(":memory:")
    client.ingest(shared / "data/gowalla-nyc/checkins.tsv.gz")
    lines = (shared / "data/gowalla-nyc/friends.tsv").read_text().splitlines()
    friends, found = {tuple(line.split()) for line in lines}, assert_paths_agree(client)
    is_friend = np.array([pair in friends for pair in found])
    assert Ranking.of(np.array(list(found.values())), is_friend).average_precision > 0.8
