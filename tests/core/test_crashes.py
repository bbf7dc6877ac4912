"""A replay that is killed, or whose Redis fails under it, ends in the right scores when it is run again."""

import signal
import subprocess
import sys
from itertools import count

import pytest

import tieflow
from reference import Reference
from servers.redis import RedisServer
from support import assert_matches, batch, random_checkins

CHECKINS = random_checkins(3, 220, users=7, places=30)
REFERENCE = Reference(CHECKINS)
SOME_PAIRS = [("u0", "u1"), ("u2", "u5")]

KILLED_AFTER_A_COMMIT = """
import os, signal, sys, tieflow
location, namespace, path, commits = sys.argv[1:]
client = tieflow.open(location, namespace)
commit, left = client.store.backend.commit, [int(commits)]

def commit_and_die(*arguments):
    outcome = commit(*arguments)
    left[0] -= 1
    if not left[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    return outcome

client.store.backend.commit = commit_and_die
client.ingest(path)
"""


class Crash(BaseException):
    pass


def before_commit(client, number, action):
    """Have `action` run just before the client's commit of that number."""
    commit, numbers = client.store.backend.commit, count(1)

    def interrupted(*arguments):
        if next(numbers) == number:
            action()
        return commit(*arguments)

    client.store.backend.commit = interrupted


def crash():
    raise Crash


@pytest.mark.usefixtures("tiny_layout")
def test_a_replay_stopped_before_any_one_commit_leaves_whole_places_and_can_be_finished(open_store):
    for number in count(1):
        client = open_store()
        client.drop()
        client.ingest(batch(CHECKINS[:40]))
        before_commit(client, number, crash)
        try:
            client.ingest(batch(CHECKINS))
            break
        except Crash:
            client = open_store()
        stored = client.checkins()
        times = stored["time"].cast("int64").to_pylist()
        so_far = Reference(zip(stored["user"].to_pylist(), stored["place"].to_pylist(), times, strict=True))
        assert client.pair("u0", "u1").ebm == pytest.approx(so_far.tie("u0", "u1")["ebm"])
        assert client.status().checkins == len(so_far.checkins)
        client.ingest(batch(CHECKINS))
        assert_matches(client, REFERENCE, SOME_PAIRS)
    assert number > 5


@pytest.mark.parametrize("commits", [1, 2, 3, 4])
def test_a_replay_killed_with_sigkill_can_be_run_again(open_store, tmp_path, commits):
    path = tmp_path / "checkins.csv"
    path.write_text("user,place,time\n" + "".join(f"{u},{p},{t}\n" for u, p, t in CHECKINS))
    arguments = open_store.location, open_store.namespace, path, str(commits)
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_A_COMMIT, *arguments], check=False)
    assert killed.returncode == -signal.SIGKILL
    open_store().ingest(path)
    assert_matches(open_store(), REFERENCE, SOME_PAIRS)


@pytest.mark.usefixtures("tiny_layout")
@pytest.mark.parametrize(("saved_at", "lost_at"), [(1, 2), (1, 5), (3, 4), (2, 5)])
def test_a_rollback_under_a_replay_is_noticed_and_running_it_again_is_exact(saved_at, lost_at):
    with RedisServer() as server:
        client = tieflow.open(server.url)
        client.ingest(batch(CHECKINS[:40]))
        before_commit(client, saved_at, server.snapshot)
        before_commit(client, lost_at, server.roll_back)
        with pytest.raises((tieflow.RolledBack, tieflow.StoreUnavailable)):
            client.ingest(batch(CHECKINS))
        client.ingest(batch(CHECKINS))
        assert_matches(client, REFERENCE)


@pytest.mark.usefixtures("tiny_layout")
def test_a_client_that_outlives_a_rollback_trusts_nothing_it_saw_before():
    with RedisServer() as server:
        client = tieflow.open(server.url)
        client.ingest(batch(CHECKINS[:5]))
        server.snapshot()
        client.ingest(batch(CHECKINS[:120]))
        assert_matches(client, Reference(CHECKINS[:120]), SOME_PAIRS)
        server.roll_back()
        assert_matches(client, Reference(CHECKINS[:5]))
        client.ingest(batch(CHECKINS[100:]))
        assert_matches(client, Reference(CHECKINS[:5] + CHECKINS[100:]))


def test_a_full_redis_refuses_whole_commits_and_takes_them_once_there_is_room():
    with RedisServer() as server:
        client = tieflow.open(server.url)
        client.ingest(batch(CHECKINS[:40]))
        before_commit(client, 2, lambda: server.client.config_set("maxmemory", 1))
        with pytest.raises(tieflow.StoreUnavailable, match="is full"):
            client.ingest(batch(CHECKINS))
        assert client.status().checkins == len(set(CHECKINS[:40]))
        server.client.config_set("maxmemory", 0)
        client.ingest(batch(CHECKINS))
        assert_matches(client, REFERENCE)


@pytest.mark.usefixtures("tiny_layout")
def test_a_store_that_lost_keys_says_so_instead_of_waiting_for_them(open_store):
    client = open_store()
    client.ingest(batch(CHECKINS))
    backend = client.store.backend
    backend.delete([key for keys in backend.keys(client.store.shard(0).key("v")) for key in keys])
    for use in (client.ties, lambda: client.pair("u0", "u1"), lambda: client.ingest(batch(CHECKINS))):
        with pytest.raises(tieflow.DamagedStore):
            use()
