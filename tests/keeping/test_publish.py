"""Published scores, as `redis-cli` reads them."""

import json
import secrets
import signal
import subprocess

import pytest

import tieflow
from keeping.traces import contents, traces, write
from reference import Reference
from servers.redis import RedisCluster, RedisServer
from servers.support import wait_for
from support import MINUTE, START, close, random_checkins, tieflow_command
from tieflow.publishing.board import RANKINGS, Board
from tieflow.publishing.rounds import keep_publishing

CHECKINS = random_checkins(1, 120, users=7, places=5)


@pytest.fixture(autouse=True)
def _small_scripts(monkeypatch):
    monkeypatch.setattr("tieflow.publishing.lists.ROWS_PER_SCRIPT", 3)
    monkeypatch.setattr("tieflow.publishing.board.USERS_PER_SCRIPT", 2)
    monkeypatch.setattr("tieflow_state.network.CHUNK_ROWS", 5)


@pytest.fixture
def client(shared_redis):
    with tieflow.open(shared_redis.url, secrets.token_hex(4)) as client:
        yield client


def ask(client, command, key, *words):
    key = f"tieflow:{client.store.namespace}:{{scores}}:{key}"
    arguments = ["redis-cli", "-u", client.store.backend.name, "-c", "--json", command, key, *words]
    return json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout.splitlines()[-1])


def top(client, by, user):
    return dict(ask(client, "ZREVRANGE", f"{by}:{user}", "0", "-1", "WITHSCORES"))


def published_keys(client):
    return {key.decode().partition("{scores}:")[2] for key in contents(client)} - {"", "fence"}


@pytest.mark.parametrize("by", ["ebm", "leaders", "followers"])
def test_lists_and_pairs_have_the_reference_scores(client, by):
    write(client, CHECKINS)
    reference, done = Reference(CHECKINS), tieflow.publish(client, by, k=3)
    stamp, keys = round(done.computed_at.timestamp() * 1000), {f"computed_at:{by}"}
    for user in reference.users:
        expected = reference.top(user, by, 3)
        assert top(client, by, user) == close(dict(expected))
        keys |= {f"{by}:{user}{part}" for other, _ in expected for part in ("", f":{other}")}
        other = expected[0][0]
        fields = ask(client, "HGETALL", f"{by}:{user}:{other}")
        assert (fields.pop("model"), int(fields.pop("computed_at"))) == ("default", stamp)
        if by == "ebm":
            scores = reference.tie(user, other)
            del scores["geoso_distance"]
        else:
            scores = reference.influence(*((user, other) if by == "followers" else (other, user)))
        assert {name: float(value) for name, value in fields.items()} == close(scores)
    assert ask(client, "ZSCORE", f"computed_at:{by}", "u0") == stamp
    assert published_keys(client) == keys
    assert done.lists + done.pairs + 1 == len(keys)


def test_strength_is_what_top_gives(client):
    write(client, CHECKINS)
    tieflow.publish(client, "strength", k=3)
    for user in ("u0", "u3"):
        expected = {each.user: each.score for each in client.top(user, "strength", 3)}
        assert top(client, "strength", user) == close(expected)


def test_a_round_that_a_rollback_lost_is_run_again():
    with RedisServer() as server, tieflow.open(server.url) as client:
        write(client, CHECKINS)
        server.snapshot()
        rounds = keep_publishing(client, 0.01, ["ebm"], 3, {})
        first = next(rounds)
        server.roll_back()
        assert next(rounds).pairs == first.pairs
        assert len(top(client, "ebm", "u0")) == 3


def test_pairs_that_fall_out_are_dropped(client):
    write(client, [("ann", "bar", START), ("bob", "bar", START), ("dan", "bar", START)])
    tieflow.publish(client, k=1)
    assert list(top(client, "ebm", "ann")) == ["bob"]
    write(client, [("ann", "gym", START), ("dan", "gym", START)])
    tieflow.publish(client, k=1)
    assert list(top(client, "ebm", "ann")) == ["dan"]
    assert ask(client, "EXISTS", "ebm:ann:bob") == 0
    tieflow.publish(client, k=0)
    assert published_keys(client) == set()


def test_ids_cannot_pass_for_other_keys(client):
    write(client, [(user, "bar", START) for user in ("a", "b", "a:b", "a%3Ab", "{é} *")])
    tieflow.publish(client)
    assert set(top(client, "ebm", "a%3Ab")) == {"a", "b", "a%3Ab", "{é} *"}
    assert ask(client, "HGET", "ebm:a%253Ab:{é} *", "places") == "1"
    assert len(published_keys(client)) == 1 + 5 + 5 * 4


def test_recently_active_users_come_first(client, monkeypatch):
    write(client, [(f"u{at}", "bar", START + (at * 7 % 10) * MINUTE) for at in range(10)])
    seen, replace = [], Board.replace

    def watched(board, by, lists):
        result = replace(board, by, lists)
        seen.extend(set(ask(client, "ZRANGE", "computed_at:ebm", "0", "-1")).difference(seen))
        return result

    monkeypatch.setattr(Board, "replace", watched)
    tieflow.publish(client)
    assert seen == [f"u{minute * 3 % 10}" for minute in reversed(range(10))]


@pytest.mark.parametrize("scripts_before", [0, 3])
def test_a_forget_during_a_round_is_never_undone(client, monkeypatch, scripts_before):
    write(client, [("the-gone" if user == "u0" else user, *rest) for user, *rest in CHECKINS])
    scripts, replace = [], Board.replace

    def overtaken(board, by, lists):
        if len(scripts) == scripts_before:
            tieflow.forget(client, "the-gone")
        scripts.append(replace(board, by, lists))
        assert len(scripts) <= scripts_before or not traces(client, b"the-gone")
        return scripts[-1]

    monkeypatch.setattr(Board, "replace", overtaken)
    tieflow.publish(client)
    others = Reference([checkin for checkin in CHECKINS if checkin[0] != "u0"])
    assert top(client, "ebm", "u1") == close(dict(others.top("u1", "ebm", 10)))
    assert scripts.count(False) == 1


def test_expiring_withdraws_users_with_nothing_left_and_dropping_leaves_nothing(client):
    write(client, [("long-gone", "bar", START), *((u, "bar", START + MINUTE) for u in ("ann", "bob"))])
    tieflow.publish(client, RANKINGS)
    tieflow.expire(client, START + MINUTE)
    assert not traces(client, b"long-gone")
    assert list(top(client, "ebm", "ann")) == ["bob"]
    client.drop()
    assert contents(client) == {}


def test_a_file_store_and_an_unknown_ranking_are_refused(client):
    with pytest.raises(tieflow.BadInput, match="Redis"):
        tieflow.publish(tieflow.open(":memory:"))
    with pytest.raises(tieflow.BadInput, match="choose from"):
        tieflow.publish(client, "ties")


def test_the_command_waits_for_checkins_follows_them_and_stops_cleanly(client):
    flags = "--store", client.store.backend.name, "--namespace", client.store.namespace
    with subprocess.Popen(tieflow_command("publish", "--every", "50ms", *flags)) as publisher:
        try:
            for user in ("bob", "cat"):
                write(client, [("ann", "bar", START), (user, "bar", START)])
                wait_for(lambda user=user: user in top(client, "ebm", "ann"), "a round")
        finally:
            publisher.send_signal(signal.SIGTERM)
    assert publisher.returncode == 0


def test_a_cluster_publishes_and_forgets():
    with RedisCluster() as cluster, tieflow.open(cluster.url, shards=3) as client:
        write(client, [*CHECKINS, ("the-gone", "p0", START + 100 * MINUTE)])
        tieflow.publish(client)
        assert top(client, "ebm", "the-gone")
        tieflow.forget(client, "the-gone")
        assert not traces(client, b"the-gone")
        tieflow.publish(client)
        assert top(client, "ebm", "u1") == close(dict(Reference(CHECKINS).top("u1", "ebm", 10)))
