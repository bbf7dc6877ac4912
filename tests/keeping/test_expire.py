"""After `expire`, a store is one that only ever saw the later check-ins."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import tieflow
from events.listener import BOTH, Listener, emitting
from keeping.traces import assert_holds_only, before_each_commit, contents, is_killed, traces, write
from reference import Reference
from support import MINUTE, START, batch, random_checkins
from tieflow_state.shard import INDEX
from tieflow_stream.events import Relay

pytestmark = pytest.mark.usefixtures("tiny_layout")

FLOOR = START + 1500 * MINUTE
LONG_GONE = [("long-gone", "p0", START), ("long-gone", "closed-down", START), ("u0", "closed-down", START)]


def recent(checkins):
    return [checkin for checkin in checkins if checkin[2] >= FLOOR]


@pytest.mark.parametrize(("seed", "users", "places", "shards"), [(1, 4, 3, 1), (2, 14, 25, 3)])
def test_only_later_checkins_count_and_older_ones_are_refused(open_store, seed, users, places, shards):
    client = open_store(shards=shards)
    checkins = [*LONG_GONE, *random_checkins(seed, 250, users, places), ("edge", "p0", FLOOR)]
    write(client, checkins)
    erased = tieflow.expire(client, FLOOR)
    assert erased.checkins == len(set(checkins) - set(recent(checkins)))
    assert erased.users == len({user for user, *_ in checkins} - {user for user, *_ in recent(checkins)})
    assert_holds_only(client, recent(checkins))
    assert not traces(client, b"long-gone") + traces(client, b"closed-down")
    indexed = [
        len(records.rows.values)
        for shard in range(shards)
        for records in client.store.scan(INDEX, shard, lambda _, records: records)
    ]
    assert sum(indexed) == len({checkin[:2] for checkin in recent(checkins)})

    tieflow.expire(client, START)
    back = [("long-gone", "closed-down", FLOOR + MINUTE)]
    write(client, checkins + back)
    assert_holds_only(client, recent(checkins) + back)


def test_expiring_everything_leaves_only_the_stores_own_keys(open_store):
    client = open_store()
    write(client, random_checkins(3, 200, users=5, places=8))
    tieflow.expire(client, "2024-01-01")
    assert_holds_only(client, [])
    left = {key.rpartition(b"}:")[2].decode() for key in contents(client)}
    counters = {"checkins", "places", "users", "peak_squares"}
    assert left - counters == {"manifest", "guard", "last", "policy", "strength", "document:scheme"}


def test_waiting_events_are_those_of_the_later_checkins(open_store):
    client, checkins = open_store(), LONG_GONE + random_checkins(6, 60, users=4, places=3)
    with emitting(client) as writer:
        writer.write(batch(checkins))
    tieflow.expire(client, FLOOR)
    assert not traces(client, START.to_bytes(8, "little"))
    Relay(client.store, BOTH).drain(listener := Listener())
    listener.assert_adds_up_to(Reference(recent(checkins)))


def test_a_time_in_the_future_is_refused(open_store):
    write(client := open_store(), LONG_GONE)
    with pytest.raises(tieflow.BadInput, match="future"):
        tieflow.expire(client, "2199-01-01")
    assert_holds_only(client, LONG_GONE)


def test_a_rounded_time_that_stands_for_later_moments_stays(open_store):
    client = open_store(resolution="1h")
    client.ingest([("ann", "bar", "2024-05-01T09:59Z"), ("bob", "bar", "2024-05-01T10:45Z")])
    assert tieflow.expire(client, "2024-05-01T12:30", timezone="+02:00").checkins == 1


def test_an_expiry_that_is_killed_at_any_commit_is_finished_by_the_next():
    checkins = LONG_GONE + random_checkins(4, 60, users=4, places=3)
    for commits in count():
        write(client := tieflow.open(":memory:"), checkins)
        if not is_killed(client, commits, lambda client=client: tieflow.expire(client, FLOOR)):
            break
        tieflow.expire(client, FLOOR)
        assert_holds_only(client, recent(checkins))
        assert not traces(client, b"long-gone")
    assert commits > 8


def test_a_user_who_returns_before_any_commit_of_it_is_kept():
    back = [("long-gone", "new", FLOOR), ("u0", "new", FLOOR), ("u0", "closed-down", FLOOR)]
    for moment in count():
        write(client := tieflow.open(":memory:"), [*LONG_GONE, ("u0", "p0", FLOOR)])
        commits = count()

        def come_back(_, client=client, commits=commits, moment=moment):
            if next(commits) == moment:
                write(client, back)

        with before_each_commit(client, come_back):
            tieflow.expire(client, FLOOR)
        if next(commits) <= moment:
            break
        assert_holds_only(client, [*back, ("u0", "p0", FLOOR)])
    assert moment > 6


def test_an_expiry_between_any_two_commits_of_a_writer_loses_no_user():
    back = [("long-gone", "new", FLOOR), ("newcomer", "new", FLOOR)]
    for moment in count():
        write(client := tieflow.open(":memory:"), LONG_GONE)
        tieflow.forget(client, "nobody")
        commits = count()

        def expire(_, client=client, commits=commits, moment=moment):
            if next(commits) == moment:
                tieflow.expire(client, FLOOR)

        with client.writer() as writer, before_each_commit(client, expire):
            writer.write(batch(back))
        if next(commits) <= moment:
            break
        assert_holds_only(client, back)
    assert moment > 2


def test_writers_and_a_forget_beside_it_leave_an_exact_store(open_store):
    checkins = random_checkins(5, 400, users=16, places=8)
    write(client := open_store(shards=2), checkins[:200])
    with ThreadPoolExecutor(3) as pool:
        others = [pool.submit(write, open_store(), checkins[start::2], 5) for start in (200, 201)]
        others.append(pool.submit(tieflow.forget, open_store(), "u1"))
        tieflow.expire(client, FLOOR)
        for each in others:
            each.result()
    assert_holds_only(client, [checkin for checkin in recent(checkins) if checkin[0] != "u1"])
