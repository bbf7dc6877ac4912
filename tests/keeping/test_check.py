"""`check` finds damage to each kind of thing that a store derives from its check-ins."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tieflow
from keeping.traces import contents, is_killed, write
from support import MINUTE, START, random_checkins, run
from tieflow import friends
from tieflow_state.backends.interface import Commit, Write
from tieflow_state.pages import decode, encode
from tieflow_state.places import Places
from tieflow_state.shard import PLACES

pytestmark = pytest.mark.usefixtures("tiny_layout")

CHECKINS = [
    *((f"u{at % 3}", "tabled", START + at * 7 * MINUTE) for at in range(40)),
    *((f"u{at % 20}", "crowded", START + at * 7 * MINUTE) for at in range(30)),
    *((f"u{at % 2}", "small", START + at * MINUTE) for at in range(4)),
]


def put(client, key, value):
    client.store.backend.commit(Commit(writes=[Write(key, value)]))


def found(client):
    return {(difference.where, difference.what) for difference in tieflow.check(client).differences}


def change_head(client, place, field):
    view = client.store.view()
    fetched = view.shards[0].fetch(PLACES, digests := view.digest([place]))
    records = decode(PLACES, fetched.pages)
    Places.of(records).heads[field][records.digests == digests[0]] += 1
    count = len(records.digests)
    put(client, fetched.keys[0], encode(records, np.zeros(count, bool), np.array([0, count]))[0])


def plus_one(word):
    def change(value):
        words = np.frombuffer(bytearray(value), np.int64)
        words[word] += 1
        return words.tobytes()

    return change


@pytest.mark.parametrize(
    ("place", "field", "what"),
    [
        ("small", "checkins", "checkins"),
        ("crowded", "visitors", "visitors"),
        ("tabled", "log_sum", "entropy counter"),
        ("small", "peak", "peak"),
        ("crowded", "sealed_until", "wrong time ranges"),
    ],
)
def test_a_wrong_head_is_found(open_store, place, field, what):
    write(client := open_store(), CHECKINS, 5)
    change_head(client, place, field)
    assert found(client) == {(f"place {place}", what)}


@pytest.mark.parametrize(
    ("pattern", "change", "where", "what"),
    [
        ("checkins", lambda _: b"3", "shard 0", "checkins"),
        ("places", lambda _: b"4", "shard 0", "places"),
        ("users", lambda _: b"", "shard 0", "users"),
        ("peak_squares", lambda _: b"1", "shard 0", "peak squares"),
        ("latest", lambda _: b"5", "shard 0", "latest"),
        ("sealed", lambda value: value[8:], "shard 0", "sealed places missing from their list"),
        (r"i\d+", lambda _: b"", "shard 0", "visits missing from the index"),
        (r"n\d+", lambda _: b"", "shard 0", "users without an id"),
        (r"n\d+", plus_one(2), "shard 0", "ids under a wrong digest"),
        (r"p\d+", lambda _: b"", "shard 0", "places"),
        ("d{crowded}", plus_one(0), "place crowded", "wrong time ranges"),
        ("b{crowded}:.*", plus_one(0), "place crowded", "wrong buckets"),
        ("b{crowded}:.*", lambda value: value[:-8], "place crowded", "wrong buckets"),
        ("b{tabled}:.*", plus_one(2), "place tabled", "wrong buckets"),
        ("r{tabled}:.*", lambda value: value[:-8] + bytes(8), "place tabled", "wrong pair table rows"),
        ("r{tabled}:.*", lambda _: b"", "place tabled", "wrong pair table rows"),
        ("s{crowded}:0", lambda value: value[:16] + value[:-16], "place crowded", "repeated check-ins"),
        ("s{tabled}:1", lambda _: b"", "place tabled", "unreadable check-ins"),
        ("v{crowded}", lambda _: b"", "place crowded", "unreadable check-ins"),
    ],
)
def test_a_damaged_key_is_found(pattern, change, where, what):
    write(client := tieflow.open(":memory:"), CHECKINS, 5)
    assert found(client) == set()
    digests = {place: f"{client.store.view().digest([place])[0]:x}" for place in ("tabled", "crowded")}
    keys = contents(client)
    key = next(key for key in keys if re.search(f"}}:{pattern.format(**digests)}$", key.decode()))
    put(client, key, change(keys[key]))
    assert (where, what) in found(client)


def test_an_unfinished_erasure_is_found(open_store):
    write(client := open_store(), CHECKINS)
    friends.add(client, [("u5", "u6")])
    assert is_killed(client, 1, lambda: tieflow.forget(client, "u5"))
    assert found(client) == {
        ("place crowded", "check-ins still to erase"),
        ("shard 0", "forgotten users"),
        ("friend list", "forgotten users"),
    }


def test_a_writer_beside_it_causes_no_false_alarm(open_store):
    checkins = random_checkins(1, 300, users=6, places=5)
    write(client := open_store(shards=2), checkins[:50])
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, open_store(), checkins, 3)
        while not writing.done():
            assert found(client) == set()
        writing.result()


def test_the_command_exits_1_on_a_difference(tmp_path, monkeypatch):
    monkeypatch.undo()
    write(client := tieflow.open(tmp_path / "tieflow.db"), CHECKINS)
    assert run("check", "--store", client.store.name).stdout == "no differences in 74 check-ins at 3 places\n"
    change_head(client, "small", "visitors")
    failed = run("check", "--json", "--store", client.store.name)
    expected = [{"where": "place small", "what": "visitors", "stored": 3, "expected": 2}]
    assert (failed.returncode, json.loads(failed.stdout)["differences"]) == (1, expected)
