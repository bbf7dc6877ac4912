"""The friend list that a store keeps."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import tieflow
from support import START, run
from tieflow import BadInput, friends
from tieflow.city import generate_city


def listed(client, user=None):
    return [(row["a"], row["b"]) for row in friends.stored(client, user).to_pylist()]


def test_a_friendship_is_kept_once_whichever_way_round_it_is_given(open_store):
    assert friends.add(open_store(), [("bob", "ann"), ("ann", "bob"), ("ann", "ann"), (7, "007")]) == 2
    assert friends.add(open_store(), [("ann", "bob"), ("cai", " ann ")]) == 1
    assert listed(open_store()) == [("007", "7"), ("ann", "bob"), ("ann", "cai")]
    assert listed(open_store(), "cai") == [("ann", "cai")]
    assert friends.remove(open_store(), [("bob", "ann"), ("bob", "cai"), ("x", "y")]) == 1
    assert listed(open_store()) == [("007", "7"), ("ann", "cai")]


def test_forgetting_a_user_leaves_no_trace_of_their_id(open_store):
    client = open_store()
    friends.add(client, [("mallory", other) for other in ("ann", "zoe", "bob")] + [("ann", "mal")])
    assert tieflow.forget(client, "mallory").friendships == 3
    assert listed(client) == [("ann", "mal")]
    assert not any(b"mallory" in client.store.document(name) for name in client.store.document_names())


def test_writers_at_the_same_time_lose_no_friendship(open_store):
    def add(writer):
        return sum(friends.add(client, [("ann", f"u{writer}-{number}")]) for number in range(10))

    client = open_store()
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(add, range(4))) == len(listed(client)) == 40


def test_a_given_list_comes_before_the_stored_one_and_that_before_inferred_ties():
    client = tieflow.open(":memory:")
    client.ingest([(user, "cafe", START + day * 86_400_000) for user in ("ann", "bob") for day in (0, 1)])
    client.ingest([("cai", "cafe", START)])

    def graph(given=None):
        found = friends.friend_graph(client, client.history(), given)
        return found.origin, list(zip(*found.matrix.nonzero(), strict=True)), found.unknown_users

    assert graph() == ("inferred", [(0, 1), (1, 0)], 0)
    with pytest.raises(BadInput, match="needs a friend list"):
        friends.friend_graph(client, client.history(), infer=False)
    friends.add(client, [("ann", "cai"), ("ann", "zed")])
    assert graph() == ("stored", [(0, 2), (2, 0)], 1)
    assert graph([("bob", "cai")]) == ("given", [(1, 2), (2, 1)], 0)


def test_inferred_ties_find_most_of_the_planted_friends():
    city, client = generate_city(120), tieflow.open(":memory:")
    client.ingest(city.checkins)
    history = client.history()
    ids = history.user_ids.to_pylist()
    found = {(ids[a], ids[b]) for a, b in zip(*friends.inferred(history).nonzero(), strict=True) if a < b}
    assert len(found & city.friends) > 0.7 * len(city.friends)
    assert len(found & city.friends) > 0.4 * len(found)


def test_the_commands_add_list_and_remove(tmp_path):
    store, saved = ["--store", tmp_path / "store.db"], tmp_path / "friends.json"
    assert run("friends", "add", "-", *store, input="a,b\nann,bob\ncai,bob\n").stdout.split() == [
        "added",
        "2",
    ]
    assert json.loads(run("friends", "remove", "bob", "ann", "--json", *store).stdout) == {"removed": 1}
    saved.write_text(run("friends", "list", "--json", *store).stdout)
    friends.add(copy := tieflow.open(":memory:"), saved)
    assert listed(copy) == [("bob", "cai")]
