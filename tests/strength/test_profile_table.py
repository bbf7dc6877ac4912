import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import tieflow
from servers.redis import RedisServer
from support import START, batch, close, random_checkins
from tieflow import strength
from tieflow.strength import storage, table

CHECKINS = sorted(set(random_checkins(0, 1000, 80, 40)))


@pytest.fixture
def surveys(monkeypatch):
    """Grows by one each time that a query makes a table."""
    made = []
    monkeypatch.setattr(table, "make", lambda *given: made.append(given) or storage.make(*given))
    return made


def ask(client, asked=True):
    return client.pair("u0", "u1", strength=asked).strength


def add(client, count, name):
    client.ingest(batch([(f"{name}{at}", "new", START + at) for at in range(count)]))


def strength_keys(client):
    return [
        key
        for keys in client.store.backend.keys(b"tieflow:{%s:" % client.store.namespace.encode())
        for key in keys
        if b"}:strength:" in key
    ]


def test_one_client_makes_the_table_for_all(open_store, surveys):
    client = open_store()
    client.ingest(batch(CHECKINS))
    assert (ask(client, "if_ready"), strength_keys(client)) == (None, [])
    assert ask(client) == ask(open_store()) == ask(open_store(), "if_ready")
    assert len(surveys) == 1


def test_a_small_store_is_surveyed_after_any_change_and_keeps_one_table(open_store, surveys):
    client = open_store()
    client.ingest(batch(CHECKINS))
    ask(client)
    old = strength_keys(client)
    add(client, 1, "late")
    assert ask(client, "if_ready") is None
    ask(client)
    assert len(surveys) == 2
    assert set(old).isdisjoint(strength_keys(client))


def test_a_large_store_is_surveyed_after_a_twentieth_more_or_a_wait(open_store, surveys, monkeypatch):
    monkeypatch.setattr(storage, "ALWAYS_FRESH_CHECKINS", 10)
    monkeypatch.setattr(time, "time_ns", lambda: START * 10**6)
    client = open_store()
    client.ingest(batch(CHECKINS))
    ask(client)
    add(client, len(CHECKINS) // 20, "early")
    assert client.pair("early0", "early1", strength=True).strength > 0
    assert len(surveys) == 1
    add(client, 1, "late")
    ask(client)
    assert len(surveys) == 2
    add(client, 1, "later")
    ask(client)
    assert len(surveys) == 2
    monkeypatch.setattr(time, "time_ns", lambda: (START + 2000) * 10**6)
    ask(client)
    assert len(surveys) == 3


def test_new_meetings_count_at_once_even_on_an_old_table(city, surveys):
    client = tieflow.open(":memory:")
    client.ingest(city.checkins)
    before = client.pair("ada1", "ben1", strength=True).strength
    client.ingest(
        [(user, f"inn{day}", f"2024-03-0{day}T20:00Z") for user in ("ada1", "ben1") for day in range(1, 6)]
    )
    after = client.pair("ada1", "ben1", strength=True).strength
    assert (len(surveys), before < 0.01, after > 0.1) == (1, True, True)
    strength.refresh(client)
    assert client.pair("ada1", "ben1", strength=True).strength >= after


def test_invalidating_removes_the_table_and_refuses_one_under_way(open_store):
    client = open_store()
    client.ingest(batch(CHECKINS))
    before, under_way = ask(client), storage.make(client.store)
    strength.invalidate(client)
    assert not storage.save(client.store, under_way)
    assert (strength_keys(client), ask(client, "if_ready"), ask(client)) == ([], None, before)


def test_lost_pages_are_made_again(open_store):
    client = open_store()
    client.ingest(batch(CHECKINS))
    before = ask(client)
    client.store.backend.delete(strength_keys(client))
    assert ask(client) == before


def test_threads_share_one_survey(open_store, surveys):
    client = open_store()
    client.ingest(batch(CHECKINS))
    ask(client, "if_ready")
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, [client] * 8))) == len(surveys) == 1


@pytest.mark.parametrize("obstacle", ["no permission", "full"])
def test_a_redis_that_takes_no_writes_is_surveyed_once_in_memory(surveys, obstacle):
    with RedisServer() as server, tieflow.open(server.url) as writer:
        writer.ingest(batch(CHECKINS))
        (expected,) = (
            t["strength"] for t in writer.ties(strength=True).to_pylist() if (t["a"], t["b"]) == ("u0", "u1")
        )
        if obstacle == "full":
            server.client.config_set("maxmemory", 1)
        else:
            server.client.execute_command("ACL", "SETUSER", "default", "-@write", "-@scripting")
        with tieflow.open(server.url) as reader:
            assert [ask(reader), ask(reader)] == close([expected] * 2)
            assert (len(surveys), strength_keys(reader)) == (1, [])
