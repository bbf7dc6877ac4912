"""Visits, encounters and the mean of strength over them."""

import json
from datetime import timedelta
from itertools import combinations

import pytest

import tieflow
from support import MINUTE, START, batch, close, random_checkins, run
from tieflow import BadInput, UnknownPlace
from tieflow.city import generate_city
from tieflow.query import moment

# minute   0    10   20   30   40   50   60   70        gap = 10 min
# ann      x----x-----              x-----
# bob           x----x-----              x-----
# cai                x-----
MINUTES = {"ann": (0, 10, 50), "bob": (10, 20, 60), "cai": (20,)}
CAFE = [(user, "cafe", START + minute * MINUTE) for user in MINUTES for minute in MINUTES[user]]


def filled(checkins, **parameters):
    client = tieflow.open(":memory:", **parameters)
    client.ingest(batch(checkins))
    return client


def mean_strength(client, pairs, **options):
    strengths = [client.pair(a, b, strength=True, **options).strength for a, b in pairs]
    return close(sum(strengths) / len(strengths))


@pytest.fixture(scope="module")
def city():
    client = tieflow.open(":memory:")
    client.ingest(generate_city(120).checkins)
    return client


@pytest.mark.parametrize(
    ("minute", "present"),
    [(-1, ""), (9, "ann"), (10, "ann bob"), (20, "ann bob cai"), (21, "bob cai"), (31, ""), (60, "ann bob")],
)
def test_a_moment_averages_strength_over_the_pairs_present(minute, present):
    client, pairs = filled(CAFE), list(combinations(present.split(), 2))
    found = tieflow.connectedness(client, "cafe", START + minute * MINUTE, gap="10m")
    assert (found.people, found.encounters, found.sampled) == (len(present.split()), len(pairs), len(pairs))
    assert found.connectedness == (mean_strength(client, pairs) if pairs else None)
    assert found.error == (0 if pairs else None)


def test_by_default_the_people_are_those_that_place_calls_present(open_store):
    client = open_store()
    client.ingest(batch(random_checkins(1, 300, minutes=600)))
    found, report = tieflow.connectedness(client, "p0"), client.place("p0")
    assert (found.at, found.people) == (report.at, len(report.present))
    assert found.connectedness == mean_strength(client, combinations(report.present, 2))


def test_a_series_counts_an_encounter_in_each_step_that_it_reaches_into():
    client = filled(CAFE)
    found = tieflow.connectedness(client, "cafe", every="15m", gap="10m", since=START)
    assert [step.since for step in found.series] == [moment(START + 15 * n * MINUTE) for n in range(5)]
    counts = [(step.people, step.encounters) for step in found.series]
    assert counts == [(2, 1), (3, 3), (2, 1), (1, 0), (2, 1)]
    assert found.series[2].connectedness == mean_strength(client, [("bob", "cai")])
    assert (found.people, found.encounters) == (3, 4)
    assert found.connectedness == mean_strength(client, [*combinations(MINUTES, 2), ("ann", "bob")])


def test_days_begin_at_midnight_in_the_given_zone():
    [day] = tieflow.connectedness(filled(CAFE), "cafe", every="1d", timezone="+05:30").series
    assert day.since.isoformat() == "2023-11-14T18:30:00+00:00"


def test_a_period_without_check_ins_has_an_empty_series():
    found = tieflow.connectedness(filled(CAFE), "cafe", every="auto", until=START)
    assert (found.series, found.people, found.connectedness) == ([], 0, None)


@pytest.mark.parametrize("period", [{}, {"since": START + 500 * MINUTE, "until": START + 2500 * MINUTE}])
def test_pairs_one_by_one_in_bulk_and_in_a_ranking_agree(open_store, tiny_layout, monkeypatch, period):
    client = open_store(shards=2)
    client.ingest(batch(random_checkins(2, 500, users=60)))
    ranking = tieflow.connectedness(client, min_people=2, **period).places
    assert len(ranking) == 6
    for most in (0, 10**6):
        monkeypatch.setattr("tieflow.strength.bulk.MOST_PAIRS_ASKED_PLAINLY", most)
        for ranked in ranking[::2]:
            alone = tieflow.connectedness(client, ranked.place, every="1w", **period)
            assert (alone.people, alone.encounters) == (ranked.people, ranked.encounters)
            assert alone.connectedness == close(ranked.connectedness)


def test_one_place_is_answered_without_reading_the_whole_store(city, monkeypatch):
    expected = tieflow.connectedness(city, "p0", every="auto")
    monkeypatch.delattr("tieflow_state.store.Store.scan")
    monkeypatch.setattr("tieflow.strength.bulk.MOST_PAIRS_ASKED_PLAINLY", 0)
    assert tieflow.connectedness(city, "p0", every="auto").connectedness == close(expected.connectedness)


def test_places_where_friends_go_out_rank_above_the_hubs_that_strangers_pass_through(city):
    places = tieflow.connectedness(city, k=1000).places
    hubs = [place.connectedness for place in places if place.place in ("p0", "p1", "p2", "p3")]
    assert len(hubs) == 4
    assert max(hubs) < 0.15 and places[9].connectedness > 0.4
    assert [place.connectedness for place in places] == sorted(
        (p.connectedness for p in places), reverse=True
    )


def test_a_ranking_at_a_moment_leaves_out_places_with_too_few_people():
    client = filled([*CAFE, ("dev", "bar", START + 15 * MINUTE), ("eli", "bar", START + 15 * MINUTE)])
    at = START + 20 * MINUTE
    assert [each.place for each in tieflow.connectedness(client, at=at, min_people=3).places] == ["cafe"]
    assert len(tieflow.connectedness(client, at=at, min_people=2).places) == 2
    assert tieflow.connectedness(client, at=at, min_people=4).places == []


def test_a_crowd_is_sampled_alike_in_every_store_and_the_error_covers_the_difference():
    checkins = [(f"u{user}", "hall", START + user) for user in range(120)]
    checkins += [
        (f"u{user}", f"p{user // 12}-{n}", START - n * 9999999) for user in range(120) for n in (1, 2)
    ]
    exact = tieflow.connectedness(filled(checkins), "hall", sample=10_000)
    sampled = tieflow.connectedness(filled(checkins), "hall", sample=500)
    assert (exact.encounters, exact.error, sampled.encounters, sampled.sampled) == (7140, 0, 7140, 500)
    assert 0 < abs(sampled.connectedness - exact.connectedness) < 3 * sampled.error < exact.connectedness
    again = tieflow.connectedness(filled(checkins[::-1]), "hall", sample=500)
    assert again.connectedness == close(sampled.connectedness)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"at": START, "every": "1h"}, "not both"),
        ({"every": "1ms"}, "10,000 is the most"),
        ({"every": "0"}, "a step must be"),
        ({"gap": timedelta(hours=-1)}, "the gap"),
        ({"sample": 1}, "the sample must be"),
        ({"at": START, "since": START + 1}, "outside the period"),
        ({"at": "noon"}, "is not a time"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused_with_its_cause(options, cause):
    with pytest.raises(BadInput, match=cause):
        tieflow.connectedness(filled(CAFE), "cafe", **options)


def test_an_unknown_place_is_named():
    with pytest.raises(UnknownPlace, match="pub"):
        tieflow.connectedness(filled(CAFE), "pub")


def test_a_store_that_strength_was_not_trained_for_asks_for_labels():
    with pytest.raises(BadInput, match="--labels or --friends"):
        tieflow.connectedness(filled(CAFE, window="5m"), "cafe")


def test_the_command_prints_a_series_and_a_ranking(tmp_path):
    with tieflow.open(store := tmp_path / "store.db") as client:
        client.ingest(batch(CAFE))
        expected = tieflow.connectedness(client, "cafe", every="1h")
    printed = json.loads(run("connectedness", "cafe", "--every", "1h", "--json", "--store", store).stdout)
    assert [step["encounters"] for step in printed["series"]] == [each.encounters for each in expected.series]
    table = run("connectedness", "--min-people", 3, "--store", store).stdout.splitlines()
    assert table[1].split() == ["1", "cafe", "3", "3", f"{expected.connectedness:.4g}"]
