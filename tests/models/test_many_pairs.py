from itertools import permutations

import pytest

import tieflow
from reference import Reference
from support import MINUTE, START, batch, close, random_checkins
from tieflow import asking


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("since", [None, START + 1000 * MINUTE])
def test_many_pairs_at_once_equal_the_reference(open_store, tiny_layout, monkeypatch, shards, since):
    monkeypatch.setattr(asking, "PAIRS_PER_READ", 50)
    regulars = [(user, f"lab-{place}", time) for user, place, time in random_checkins(4, 200, 3, 2)]
    client, checkins = open_store(shards=shards), random_checkins(3, 200) + regulars
    client.ingest(batch(checkins))
    reference = Reference(each for each in checkins if each[2] >= (since or 0))
    pairs = list(permutations(reference.users, 2))
    for (a, b), found in zip(pairs, client.pairs(pairs, geoso=True, since=since), strict=True):
        expected = reference.pair(a, b)
        assert {name: getattr(found, name) for name in expected} == close(expected)


def test_a_bad_pair_fails_only_its_own_item(open_store):
    client = open_store()
    client.ingest(batch(random_checkins(0, 50)))
    asked = [("u0", "nobody"), ("u0", "u1"), ("u0", "u0"), ("", "u0"), ("ghost", "u1"), ("u0", "u1")]
    found = client.pairs(asked, strength=True)
    assert found[1] == found[5] == client.pair("u0", "u1", strength=True)
    assert [str(found[0]), str(found[4])] == ["unknown user 'nobody'", "unknown user 'ghost'"]
    assert [type(each) for each in found[2:4]] == [tieflow.BadInput] * 2
    assert client.pairs([]) == []


def test_a_hundred_pairs_take_three_reads(monkeypatch):
    client, reads = tieflow.open(":memory:"), []
    client.ingest(batch(random_checkins(0, 2000)))
    client.status()
    get = client.store.backend.get
    monkeypatch.setattr(client.store.backend, "get", lambda keys: reads.append(keys) or get(keys))
    client.pairs(permutations([f"u{user}" for user in range(11)], 2), model=tieflow.models.DEFAULT)
    assert len(reads) == 3
