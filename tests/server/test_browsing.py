from collections import Counter
from datetime import datetime
from threading import Event

import pytest

import tieflow
from reference import entropy
from servers.support import wait_for
from support import MINUTE, START, close, random_checkins
from tieflow.server import changes, directory


def complete(http, path, **parameters):
    return wait_for(lambda: (found := http.get(path, params=parameters).json())["complete"] and found, path)


@pytest.fixture
def crowded(open_store, tiny_layout, serve):
    """A served store with plain, sealed and tabled places in two shards, and its check-ins."""
    checkins = random_checkins(0, 300) + [
        (user, "den", time) for user, _, time in random_checkins(1, 120, users=3)
    ]
    checkins += [("u0", "nook", START), ("u1", "nook", START + MINUTE)]
    client = open_store(shards=2, span="5h")
    client.ingest(checkins)
    return serve(client), client, set(checkins)


def test_timelines_hold_the_doublets_that_the_store_exports(crowded):
    http, client, checkins = crowded
    places = sorted({place for _, place, _ in checkins})
    for period in ({}, {"since": START + 500 * MINUTE, "until": START + 2000 * MINUTE}):
        found = http.get("timelines", params={"a": "u0", "b": "u1", "place": places} | period).json()
        drawn = [
            (
                line["place"],
                each["leader"],
                *map(datetime.fromisoformat, (each["led_at"], each["followed_at"])),
            )
            for line in found
            for each in line["doublets"]
        ]
        exported = [
            (row["place"], row["leader"], row["leader_time"], row["follower_time"])
            for row in client.doublets(**period).to_pylist()
            if {row["leader"], row["follower"]} == {"u0", "u1"}
        ]
        assert sorted(drawn) == sorted(exported) != []


def test_a_long_timeline_keeps_its_latest_checkins(serve):
    client = tieflow.open(":memory:")
    client.ingest([("ab"[at % 2], "desk", START + at * MINUTE) for at in range(500)])
    (line,) = serve(client).get("timelines?a=a&b=b&place=desk").json()
    assert (len(line["a"]), len(line["b"]), len(line["doublets"]), line["earlier_checkins"]) == (
        100,
        100,
        199,
        300,
    )
    assert datetime.fromisoformat(line["b"][-1]) == client.status().latest


def test_profiles_count_every_checkin_however_it_is_kept(crowded):
    http, _, checkins = crowded
    profile = http.get("user?user=u0&k=100").json()
    visits = Counter(place for user, place, _ in checkins if user == "u0")
    assert {haunt["place"]: haunt["own_checkins"] for haunt in profile["most_visited"]} == visits
    assert (profile["checkins"], profile["places"]) == (visits.total(), len(visits))
    for place in ("p0", "den", "nook"):
        activity = http.get("activity", params={"place": place, "k": 100}).json()
        users = [user for _, user in sorted((time, user) for user, at, time in checkins if at == place)]
        assert {each["user"]: each["checkins"] for each in activity["regulars"]} == Counter(users)
        so_far = 0
        for step in activity["steps"]:
            assert step["visitors"] == len(set(users[so_far : so_far + step["checkins"]]))
            so_far += step["checkins"]
            assert step["entropy"] == close(entropy(Counter(users[:so_far]).values()))
        assert so_far == len(users)


def test_search_gives_the_exact_id_then_prefixes_then_the_rest(serve):
    client = tieflow.open(":memory:")
    client.ingest([(user, "p", START) for user in ("joanna", "Annette", "ann", "anna", "bob", "ÄNNE", "a.*")])
    http = serve(client)
    assert complete(http, "search", text=" ann ")["users"] == ["ann", "anna", "Annette", "joanna"]
    assert complete(http, "search", text="ann", k=2)["users"] == ["ann", "anna"]
    assert complete(http, "search", text="änn")["users"] == ["ÄNNE"]
    assert complete(http, "search", text=".*")["users"] == ["a.*"]


def test_places_are_found_by_name_and_by_area(city):
    assert [each["place"] for each in complete(city, "search", text="central")["places"]] == ["p0"]
    rows = city.client.places().to_pylist()
    northern = complete(city, "places", south=52.38, k=1000)["places"]
    assert {each["place"] for each in northern} == {row["place"] for row in rows if row["lat"] >= 52.38}
    assert complete(city, "places", k=1)["places"][0]["checkins"] == max(row["checkins"] for row in rows)


def test_a_stale_list_neither_shows_the_forgotten_nor_hides_an_exact_id(serve, monkeypatch):
    monkeypatch.setattr(changes, "_QUICK_S", -1000)
    client = tieflow.open(":memory:")
    client.ingest([("ann", "ann's home", START), ("anna", "cafe", START)])
    http = serve(client)
    assert complete(http, "search", text="an")["users"] == ["ann", "anna"]
    tieflow.forget(client, "ann")
    client.ingest([("an", "cafe", START)])
    assert complete(http, "search", text="an") == {"users": ["an", "anna"], "places": [], "complete": True}


def test_search_answers_while_a_large_store_is_still_being_listed(city, serve, monkeypatch):
    listed, list_places = Event(), directory._list_places
    monkeypatch.setattr(changes, "PATIENCE_S", 0)
    monkeypatch.setattr(directory, "_list_places", lambda store: listed.wait() and list_places(store))
    http = serve(city.client)
    early = http.get("search?text=p0").json()
    assert (early["places"][0]["name"], early["complete"]) == ("Central Station", False)
    listed.set()
    assert complete(http, "search", text="market")["places"][0]["place"] == "p1"
