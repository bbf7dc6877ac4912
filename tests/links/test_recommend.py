"""Suggestions as an app sees them."""

import json

import pytest

import tieflow
from support import MINUTE, START, batch, close, random_checkins, run
from tieflow import BadInput, UnknownUser, friends
from tieflow.city import generate_city
from tieflow.erasing import forget
from tieflow.studies.recommend import METHODS, evaluate

DAY = 24 * 60 * MINUTE
FRIENDS = [("ann", "bob"), ("bob", "cai"), ("bob", "fay")]
CHECKINS = [
    ("ann", "cafe", START),
    ("dev", "cafe", START + 5 * MINUTE),
    ("dev", "gym", START + DAY),
    ("bob", "park", START + 2 * DAY),
    ("cai", "park", START + 3 * DAY),
    ("eli", "shed", START),
]


def filled(checkins=CHECKINS, pairs=FRIENDS, client=None):
    client = client or tieflow.open(":memory:")
    client.ingest(batch(checkins))
    friends.add(client, pairs)
    return client


def reasons(client, user, *arguments, **options):
    found = tieflow.recommend(client, user, *arguments, **options)
    return {each.id: each.reason for each in found.suggestions}


def test_friends_are_left_out_and_each_suggestion_says_why(open_store):
    assert reasons(filled(client=open_store()), "ann") == {
        "dev": "met 1 time; 1 place in common",
        "cai": "1 mutual friend",
        "fay": "1 mutual friend",
        "eli": "popular: 1 place visited",
    }


def test_visited_places_are_left_out_and_each_suggestion_says_why():
    assert reasons(filled(), "ann", "places") == {
        "gym": "1 visitor with a place in common",
        "park": "visited by 1 friend",
        "shed": "popular: 1 visitor",
    }


@pytest.mark.parametrize("method", METHODS)
def test_a_user_who_has_met_nobody_gets_the_most_popular(method):
    assert list(reasons(filled(), "eli", k=3, method=method)) == ["bob", "ann", "cai"]
    assert list(reasons(filled(), "eli", "places", 2, method=method)) == ["cafe", "park"]


@pytest.mark.parametrize("method", METHODS)
def test_a_store_of_one_check_in_has_nothing_to_suggest(method):
    client = filled(CHECKINS[:1], [])
    assert reasons(client, "ann", method=method) == reasons(client, "ann", "places", method=method) == {}


def test_a_user_with_friends_but_no_check_ins_gets_suggestions():
    assert set(reasons(filled(), "fay", k=2)) == {"ann", "cai"}


def test_a_period_hides_the_check_ins_outside_it():
    assert list(reasons(filled(), "ann", "places", until=START + 2 * DAY)) == ["gym", "shed"]
    assert reasons(filled(), "ann", "places", until=START) == {}


def test_suggestions_follow_new_check_ins_and_friendships_at_once(open_store):
    client = filled(client=open_store())
    assert "dev" in reasons(client, "ann")
    friends.add(open_store(), [("dev", "ann")])
    assert "dev" not in reasons(client, "ann")
    open_store().ingest([("gus", "cafe", START)])
    assert "gus" in reasons(client, "ann")


def test_an_older_graph_serves_if_allowed_and_a_newcomer_gets_the_popular():
    client = filled()
    before = reasons(client, "ann")
    client.ingest([("gus", "cafe", START)])
    assert reasons(client, "ann", max_age="1h") == before
    assert list(reasons(client, "gus", k=1, max_age="1h")) == ["bob"]


def test_a_forgotten_user_is_never_suggested_nor_befriended_again():
    client = filled()
    assert "cai" in reasons(client, "ann", max_age="1h")
    forget(client, "cai")
    assert friends.add(client, FRIENDS) == 0
    assert "cai" not in reasons(client, "ann", max_age="1h") | reasons(client, "ann", friends=FRIENDS)


@pytest.mark.parametrize("kind", ["friends", "places"])
def test_suggestions_depend_only_on_the_set_of_check_ins(kind):
    checkins, pairs = (
        random_checkins(3, 400, users=150, places=60),
        [(f"u{n}", f"u{n // 3}") for n in range(99)],
    )
    sharded = tieflow.open(":memory:", shards=3)
    clients = filled(checkins, pairs), filled(checkins[::-1], pairs[::-1], sharded)
    one, other = (tieflow.recommend(client, "u5", kind, 200).suggestions for client in clients)
    assert [(each.id, each.reason) for each in one] == [(each.id, each.reason) for each in other]
    assert [each.score for each in one] == close([each.score for each in other])


def test_a_request_that_makes_no_sense_is_refused():
    with pytest.raises(UnknownUser, match="zed"):
        tieflow.recommend(filled(), "zed")
    for options in ({"k": 0}, {"kind": "pets"}, {"method": "magic"}):
        with pytest.raises(BadInput):
            tieflow.recommend(filled(), "ann", **options)


def test_recall_is_split_by_two_hops_as_worked_out_by_hand():
    # The first guess of ann is cai, who is right, and that of cai is ann. Eli's is bob, by popularity.
    later = [*FRIENDS, ("ann", "cai"), ("ann", "eli")]
    result = evaluate(filled(), later_friends=later, k=1, methods=["adamic-adar"])
    assert (result.users, result.new_links, result.new_links_within_two_hops) == (3, 4, 2)
    [found] = result.accuracies
    assert (found.recall_within_two_hops, found.recall_beyond_two_hops) == (1, 0)
    assert (found.recall, found.pooled_recall) == ((1 / 2 + 1 + 0) / 3, 2 / 4)


def test_later_places_are_predicted_from_earlier_check_ins_alone():
    later = [("ann", place, START + 9 * DAY) for place in ("park", "cafe", "opened later")]
    result = evaluate(filled(CHECKINS + later), split=START + 9 * DAY)
    assert (result.users, result.new_links, result.new_links_within_two_hops) == (1, 2, 1)
    assert [each.recall for each in result.accuracies] == [0.5] * len(METHODS)


def test_the_default_finds_planted_friends_that_have_no_friend_in_common():
    city, client = generate_city(120), tieflow.open(":memory:")
    client.ingest(city.checkins)
    pairs = sorted(city.friends)
    result = evaluate(
        client, friends=pairs[::4], later_friends=pairs, k=5, methods=["default", "adamic-adar"]
    )
    ours, theirs = result.accuracies
    assert ours.recall_beyond_two_hops > 0.8 > 0.3 > theirs.recall


def test_the_default_beats_adamic_adar_by_a_fifth_in_new_york(shared):
    folder, client = shared / "data" / "foursquare-nyc", tieflow.open(":memory:")
    client.ingest(folder / "checkins.csv.gz")
    lists = {"friends": folder / "friends_old.csv", "later_friends": folder / "friends_new.csv"}
    ours, theirs = evaluate(client, **lists, methods=["default", "adamic-adar"]).accuracies
    assert ours.recall > 1.2 * theirs.recall


def test_the_command_suggests_and_compares(tmp_path):
    filled(pairs=[], client=tieflow.open(store := tmp_path / "store.db")).close()
    (earlier := tmp_path / "earlier.csv").write_text("a,b\nann,bob\nbob,cai\n")
    (later := tmp_path / "later.csv").write_text("a,b\nann,cai\n")
    flags = ["--store", store, "--friends", earlier]
    assert "1 mutual friend" in run("recommend", "ann", *flags).stdout
    compared = json.loads(run("recommend", "--later-friends", later, "--json", *flags).stdout)
    assert [each["method"] for each in compared["accuracies"]] == list(METHODS)
