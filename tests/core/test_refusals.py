"""What cannot be done gets one clear line and a non-zero exit."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from servers.redis import RedisServer
from servers.support import HOST, free_ports


@pytest.fixture
def refusal(cli):
    Path("in.csv").write_text("user,place,time\nann,cafe,2024-05-01T10:00Z\nbob,cafe,2024-05-01T10:20Z\n")

    def line(*arguments):
        result = cli(*arguments)
        assert (result.code, result.out) == (1, "")
        (message,) = [each for each in result.err.splitlines() if not each.startswith("adding to")]
        return message

    return line


def test_a_missing_file_creates_no_store(refusal):
    assert "nowhere.csv" in refusal("replay", "nowhere.csv")
    assert not Path("tieflow.db").exists()


def test_a_query_of_a_missing_store_creates_none(refusal):
    assert refusal("pair", "ann", "bob") == "tieflow: tieflow.db holds no check-ins yet"
    assert not Path("tieflow.db").exists()


@pytest.mark.parametrize("password", ["hunter2", "hun/ter2", "hun#ter2", "hun?ter2", "12/hunter2"])
def test_an_unreachable_redis_is_named_without_its_password(refusal, password):
    message = refusal("replay", "in.csv", "--store", f"redis://me:{password}@{HOST}:{free_ports(1)[0]}")
    assert "ter2" not in message
    assert "hun" not in message
    assert "cannot use redis://127.0.0.1" in message or "percent-encode" in message


def test_a_wrong_password_is_not_shown(refusal):
    with RedisServer("--requirepass", "right") as server:
        message = refusal("status", "--store", f"{server.url}?password=hunter2")
    assert "refused access" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (["--maxmemory", "1"], "is full"),
        (["--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru"], "allkeys-lru to noeviction"),
    ],
)
def test_a_redis_that_could_lose_check_ins_gets_none(refusal, config, cause):
    with RedisServer(*config) as server:
        assert cause in refusal("replay", "in.csv", "--store", server.url)
        assert server.client.dbsize() == 0


def test_a_newer_format_is_neither_read_nor_written(refusal, cli, shared_redis):
    flags, key = ["--store", shared_redis.url, "--namespace", "newer"], "tieflow:{newer:0}:manifest"
    cli("replay", "in.csv", *flags)
    shared_redis.client.set(key, json.dumps(json.loads(shared_redis.client.get(key)) | {"format": 2}))
    for command in (["replay", "in.csv"], ["pair", "ann", "bob"], ["drop", "--yes"]):
        assert "has format 2 and this tieflow reads format 1" in refusal(*command, *flags)


def test_other_parameters_are_refused_with_both_values(refusal, cli):
    cli("replay", "in.csv", "--window", "15m")
    assert "window 15m, not 2h" in refusal("replay", "in.csv", "--window", "2h")
    assert cli("replay", "in.csv").code == 0


def test_a_file_that_is_no_store_is_left_alone(refusal):
    with closing(sqlite3.connect("other.db")) as database:
        database.execute("CREATE TABLE theirs (x)")
    for path in map(Path, ("other.db", "in.csv")):
        before = path.read_bytes()
        assert "is not a tieflow store" in refusal("replay", "in.csv", "--store", path)
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pair", "ann", "zoe"], "unknown user 'zoe'"),
        (["pair", "ann", "ann"], "two different users"),
        (["pair", "ann", "bob", "--since", "soon"], "soon"),
        (["pair", "ann", "bob", "--since", "2025-01-01", "--until", "2024-01-01"], "must be before"),
        (["top", "ann", "-k", "0"], "at least 1"),
        (["place", "cafe", "--at", "0001-01-01T00:00+05:00"], "outside the years 1 to 9999"),
        (["place", "moon"], "unknown place 'moon'"),
        (["export", "ties", "out.txt"], "end its name with"),
        (["export", "ties", "no/out.csv"], "there is no folder"),
        (["export", "places", "out.graphml"], "GraphML holds ties or influence"),
        (["replay", "in.csv", "--window", "15"], "is not a duration"),
        (["replay", "in.csv", "--speed", "fast"], "is not a speed"),
        (["replay", "in.csv", "--store", "new.db", "--span", "10m"], "must be at least the window"),
        (["status", "--namespace", "a*"], "a namespace is"),
        (["drop"], "give --yes"),
    ],
)
def test_a_bad_argument_is_named(refusal, cli, arguments, cause):
    cli("replay", "in.csv")
    assert cause in refusal(*arguments)
