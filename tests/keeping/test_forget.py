"""After `forget`, a store is one that never saw the user."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import h3
import pyarrow as pa
import pytest

import tieflow
from events.listener import BOTH, Listener, emitting
from keeping.traces import assert_holds_only, before_each_commit, contents, is_killed, traces, write
from reference import Reference
from servers.redis import RedisServer
from support import MINUTE, START, assert_same_networks, batch, networks, random_checkins
from tieflow import friends, strength
from tieflow_stream.events import Relay

pytestmark = pytest.mark.usefixtures("tiny_layout")

GONE = "zoë-to-forget"


def with_and_without(seed, size=200, **shape):
    checkins = [(GONE if u == "u1" else u, *rest) for u, *rest in random_checkins(seed, size, **shape)]
    checkins.append((GONE, "home-of-one", START + 9000 * MINUTE))
    return checkins, [checkin for checkin in checkins if checkin[0] != GONE]


@pytest.mark.parametrize(("seed", "users", "places", "shards"), [(1, 4, 3, 1), (2, 12, 20, 3)])
def test_scores_are_those_of_a_store_that_never_saw_the_user(open_store, seed, users, places, shards):
    client, (checkins, others) = open_store(shards=shards), with_and_without(seed, users=users, places=places)
    write(client, checkins)
    erased = tieflow.forget(client, GONE)
    assert (erased.checkins, erased.users) == (len(set(checkins) - set(others)), 1)
    assert_holds_only(client, others)
    innocent = tieflow.open(":memory:")
    write(innocent, others)
    assert_same_networks(networks(client), networks(innocent))
    with pytest.raises(tieflow.UnknownUser):
        client.pair(GONE, "u0")

    later = random_checkins(seed + 10, 60, users=1, places=places)
    write(open_store(), checkins + later)
    assert_holds_only(client, others + later)


def test_nothing_of_the_user_stays_but_a_digest_in_the_policy(open_store):
    client, (checkins, others) = open_store(shards=2), with_and_without(3)
    with emitting(client) as writer:
        writer.write(batch(checkins))
    friends.add(client, [(GONE, "u0"), ("u0", "u2")])
    strength.refresh(client)
    if open_store.location.startswith("redis"):
        tieflow.publish(client, ["ebm", "leaders", "followers"])
    digest, last_seen = client.store.view().digest([GONE]), checkins[-1][2].to_bytes(8, "little")
    marks = [GONE.encode(), b"home-of-one", last_seen, b"%d" % checkins[-1][2], b"%x" % digest[0]]
    assert all(traces(client, mark) for mark in marks[:4])

    assert tieflow.forget(client, GONE).friendships == 1
    assert [traces(client, mark) for mark in marks] == [[]] * len(marks)
    holders = [key for key, value in contents(client).items() if digest.tobytes() in value]
    assert [key.rpartition(b":")[2] for key in holders] == [b"policy"] * 2
    assert friends.stored(client).to_pylist() == [{"a": "u0", "b": "u2"}]
    Relay(client.store, BOTH).drain(listener := Listener())
    listener.assert_adds_up_to(Reference(others))


def test_a_user_can_be_forgotten_before_their_first_checkin(open_store):
    client, (checkins, others) = open_store(), with_and_without(4, 30)
    write(client, others)
    assert tieflow.forget(client, GONE, "nobody").checkins == 0
    write(client, checkins)
    assert_holds_only(client, others)


def test_what_was_read_during_the_erasure_is_not_used_after_it(open_store):
    client, reader = open_store(), open_store()
    write(client, with_and_without(8, 30, users=4)[0])
    friends.add(client, [("u0", "u2"), ("u2", "only-listed"), ("u2", GONE)])

    def suggested():
        return repr(tieflow.recommend(reader, "u0", method="adamic-adar", max_age="1h"))

    assert "only-listed" in suggested()
    with before_each_commit(client, lambda _: (suggested(), reader.pair("u0", "u2", strength=True))):
        tieflow.forget(client, GONE, "only-listed")
    assert "only-listed" not in suggested()
    digest = client.store.view().digest([GONE]).tobytes()
    assert [key.rpartition(b":")[2] for key, value in contents(client).items() if digest in value] == [
        b"policy"
    ]


def test_a_friend_with_no_checkins_goes_when_any_erasure_finishes_the_job(open_store):
    client = open_store()
    write(client, [("u0", "bar", START)])
    friends.add(client, [("u0", GONE), ("u0", "u2")])
    assert is_killed(client, 1, lambda: tieflow.forget(client, GONE))
    assert tieflow.forget(client, "nobody").friendships == 1
    assert not traces(client, GONE.encode())


def test_a_sweep_that_is_killed_at_any_commit_is_finished_by_the_next(tmp_path):
    checkins, others = with_and_without(5, 60, users=4, places=3)
    for commits in count():
        with tieflow.open(tmp_path / f"{commits}.db", shards=2) as client:
            write(client, checkins)
            if not is_killed(client, commits, lambda client=client: tieflow.forget(client, GONE)):
                break
            if commits and traces(client, GONE.encode()) and client.status().users == 4:
                assert tieflow.check(client).differences
            # Once the policy is stored, forgetting anyone finishes the job.
            tieflow.forget(client, "nobody" if commits else GONE)
            assert_holds_only(client, others)
            assert not traces(client, GONE.encode())
    assert commits > 10


@pytest.mark.parametrize("seed", range(2))
def test_writers_beside_it_lose_nothing_and_bring_nothing_back(open_store, seed):
    client, (checkins, others) = open_store(), with_and_without(seed, 400, users=6, places=4)
    write(client, checkins[:200])
    with ThreadPoolExecutor(2) as pool:
        writing = [pool.submit(write, open_store(), checkins[start::2], 5) for start in (200, 201)]
        tieflow.forget(client, GONE)
        for each in writing:
            each.result()
    assert_holds_only(client, others)
    assert not [key for key, value in contents(client).items() if GONE.encode() in value]


def test_a_writer_that_always_gets_in_first_is_made_to_wait(open_store):
    client, checkins = open_store(), [(user, "bar", START) for user in (GONE, "u0")]
    write(client, checkins)
    writer, rivals = open_store().writer(), []

    def outrun(commit):
        if commit.versions and not any(rival.is_alive() for rival in rivals):
            checkins.append(("u2", "bar", START + len(checkins) * MINUTE))
            rivals.append(threading.Thread(target=writer.write, args=[batch(checkins[-1:])]))
            rivals[-1].start()
            rivals[-1].join(1)

    with before_each_commit(client, outrun):
        tieflow.forget(client, GONE)
    rivals[-1].join()
    assert len(rivals) > 1
    assert_holds_only(client, checkins[1:])


def test_a_venue_keeps_its_details_and_a_cell_loses_the_users_position(open_store):
    client = open_store()
    visits = {"user": ["u0", GONE] * 2 + [GONE], "place": ["bar", "bar", None, None, "listed"]}
    visits |= {"time": [START + minute * MINUTE for minute in range(5)], "lon": [-74.0] * 5}
    visits |= {"lat": [40.0, 40.0, 40.70001, 40.70002, 41.0], "category": ["Pub", "Pub", None, None, None]}
    client.ingest(pa.table(visits), venues=pa.table({"place": ["listed"], "name": ["The Hall"]}))
    tieflow.forget(client, GONE)
    assert (client.place("bar").lat, client.place("bar").category) == (40, "Pub")
    assert (client.place("listed").name, client.place("listed").checkins) == ("The Hall", 0)
    assert client.place("listed").lat is None
    cell = client.place(h3.latlng_to_cell(40.70002, -74, 11))
    assert (cell.lat, cell.lon) == h3.cell_to_latlng(cell.place)
    for time in visits["time"][1], *visits["time"][3:]:
        assert not traces(client, time.to_bytes(8, "little")) + traces(client, b"%d" % time)


def test_a_full_redis_can_forget_and_expire():
    with RedisServer() as server, tieflow.open(server.url) as client:
        checkins, others = with_and_without(6)
        write(client, checkins)
        friends.add(client, [(GONE, "u0"), (GONE, "u2"), ("u0", "u2")])
        tieflow.publish(client)
        server.client.config_set("maxmemory", 1)
        with pytest.raises(tieflow.StoreUnavailable, match="full"):
            write(client, [("new", "bar", START)])
        tieflow.forget(client, GONE)
        tieflow.expire(client, START + 2900 * MINUTE)
        assert not traces(client, GONE.encode())
        server.client.config_set("maxmemory", 0)
        assert_holds_only(client, [checkin for checkin in others if checkin[2] >= START + 2900 * MINUTE])


def test_a_rollback_during_the_sweep_is_reported():
    with RedisServer() as server, tieflow.open(server.url) as client:
        write(client, with_and_without(7)[0])
        server.snapshot()
        commits = count()

        def fall_back(_):
            if next(commits) == 3:
                server.roll_back()
                client.store.backend.client.connection_pool.disconnect()

        with before_each_commit(client, fall_back), pytest.raises(tieflow.RolledBack):
            tieflow.forget(client, GONE)
