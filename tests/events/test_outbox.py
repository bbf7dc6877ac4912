"""All added minus all retracted is the reference set, whatever the order, the writers or the crashes."""

import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import tieflow
from events.listener import BOTH, Listener, emitting
from reference import HOUR, Reference
from servers.redis import RedisServer
from support import MINUTE, START, batch, random_checkins
from tieflow_stream.events import Relay

pytestmark = pytest.mark.usefixtures("tiny_layout")

SHORT = {"window": "30m", "half_life": "1h", "span": "5h"}
SHORT_MS = {"window": 30 * MINUTE, "half_life": HOUR, "span": 5 * HOUR}
THREE = [("u", "bar", START), ("v", "bar", START + 20 * MINUTE), ("u", "bar", START + 10 * MINUTE)]


class Crash(Exception):
    pass


def in_batches(checkins, draw, delay):
    checkins = sorted(checkins, key=lambda checkin: checkin[2] + draw.random() * delay)
    while checkins:
        size = draw.choice([1, 2, 5, 30])
        yield checkins[:size] + draw.choices(checkins, k=draw.randrange(2))
        checkins = checkins[size:]


@pytest.mark.parametrize("delay", [0, 100 * MINUTE, 10_000 * HOUR])
@pytest.mark.parametrize(("seed", "users", "places", "shards"), [(1, 4, 2, 1), (2, 12, 6, 2)])
def test_events_add_up_to_the_reference_after_every_batch(open_store, delay, seed, users, places, shards):
    client, listener, seen = open_store(shards=shards, **SHORT), Listener(), []
    with emitting(client) as writer:
        for checkins in in_batches(random_checkins(seed, 250, users, places), random.Random(seed), delay):
            writer.write(batch(checkins))
            seen += checkins
            assert Relay(client.store, BOTH).drain(listener)
            listener.assert_adds_up_to(Reference(seen, **SHORT_MS))
    assert max(Counter(listener.values).values()) == 1


@pytest.mark.parametrize("seed", range(3))
def test_two_writers_and_relays_that_crash_lose_and_invent_nothing(open_store, monkeypatch, seed):
    monkeypatch.setattr("tieflow_stream.events.relay.EVENTS_PER_BATCH", 20)
    checkins, listener = random_checkins(seed, 300, users=7, places=5), Listener()

    def work(worker):
        client, draw = open_store(**SHORT), random.Random(10 * seed + worker)

        def publish(events):
            if draw.random() < 0.9:
                listener(events)
                if draw.random() < 0.9:
                    return
            raise Crash

        own = [checkin for at, checkin in enumerate(checkins) if at % 3 in (worker, 2)]
        for some in in_batches(own, draw, 500 * MINUTE):
            with emitting(client) as writer:
                writer.write(batch(some))
            if draw.random() < 0.7:
                with suppress(Crash):
                    Relay(client.store, BOTH).drain(publish)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, range(2)))
    store = open_store().store
    assert Relay(store, BOTH).drain(listener)
    listener.assert_adds_up_to(Reference(checkins, **SHORT_MS))
    left = [key for keys in store.backend.keys(store.shard(0).key("outbox")) for key in keys]
    assert len(left) == 4  # a count and a cursor for each kind


def test_a_late_checkin_retracts_a_doublet_under_the_same_key(open_store):
    client, listener = open_store(), Listener()
    with emitting(client, {"doublets": "out"}) as writer:
        for checkin in THREE:
            writer.write(batch([checkin]))
    Relay(client.store, {"doublets": "out"}).drain(listener)
    assert [json.loads(value)["change"] for value in listener.values] == ["added", "added", "retracted"]
    assert listener.keys[0] == listener.keys[2] != listener.keys[1]
    assert listener.keys[0] == (
        b'["doublet","u","v","bar","2023-11-14T22:13:20.000Z","2023-11-14T22:33:20.000Z"]'
    )


@pytest.mark.parametrize(("lease_s", "copies"), [(60, 1), (0, 2)])
def test_a_second_relay_waits_until_the_lease_of_the_first_runs_out(open_store, lease_s, copies):
    client, listener, only = open_store(), Listener(), {"doublets": "out"}
    with emitting(client, only) as writer:
        writer.write(batch(THREE))

    def stall(events):
        assert Relay(client.store, only).drain(listener) == (lease_s == 0)
        listener(events)

    Relay(client.store, only, lease_s).drain(stall)
    assert Relay(client.store, only).drain(listener)
    assert len(listener.values) == copies


def test_a_relay_leaves_the_events_of_other_destinations_alone(open_store):
    client, listener = open_store(), Listener()
    with emitting(client) as writer:
        writer.write(batch(THREE))
    Relay(client.store, {"doublets": "elsewhere"}).drain(listener)
    assert not listener.values
    Relay(client.store, BOTH).drain(listener)
    listener.assert_adds_up_to(Reference(THREE))


@pytest.mark.parametrize("delay", [0, 10_000 * HOUR])
def test_whatever_is_missing_or_left_over_has_a_crowd_event(open_store, delay):
    client, listener = open_store(**SHORT), Listener()
    checkins = random_checkins(3, 300, users=30, places=3)
    checkins += [(f"fan{number}", "p0", START + (900 + number) * MINUTE) for number in range(40)]
    with emitting(client, crowd_size=12) as writer:
        for some in in_batches(checkins, random.Random(0), delay):
            writer.write(batch(some))
    Relay(client.store, BOTH).drain(listener)
    reference = Reference(checkins, **SHORT_MS)
    for kind, reach in [("doublets", SHORT_MS["span"]), ("cooccurrences", SHORT_MS["window"])]:
        crowds, expected = listener.crowds[kind], getattr(reference, kind)
        assert crowds and listener.net(kind) & expected
        for u, v, place, t1, t2 in listener.net(kind) ^ expected:
            assert any(who in (u, v) and where == place and t1 <= when <= t2 for who, where, when in crowds)
        for _, place, time in crowds:
            assert len({u for u, at, t in checkins if at == place and abs(t - time) <= reach}) > 12


def test_a_rollback_under_a_relay_does_not_remove_events_that_it_never_saw():
    with RedisServer() as server, tieflow.open(server.url) as client:
        listener, only = Listener(), {"doublets": "out"}

        def write(place):
            with emitting(client, only) as writer:
                writer.write(batch([("u", place, START), ("v", place, START + MINUTE)]))

        def fall_back(_):
            server.roll_back()
            write("kept")

        client.writer().close()
        server.snapshot()
        write("lost")
        assert not Relay(client.store, only).drain(fall_back)
        assert Relay(client.store, only).drain(listener)
        assert listener.net("doublets") == {("u", "v", "kept", START, START + MINUTE)}
