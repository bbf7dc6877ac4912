import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import httpx
import pytest

import tieflow
from servers.redis import RedisServer
from support import START
from tieflow.cli import main
from tieflow.server.requests import MOST_BODY_BYTES, MOST_PAIRS


def failure(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ("pair?a={a}&b={b}", "pair {a} {b}"),
        (
            "pair?a={a}&b={b}&strength=true&geoso=true&explain=true",
            "pair {a} {b} --strength --geoso --explain",
        ),
        (
            "pair?a={a}&b={b}&since=2024-02-01&q=1&direction=both",
            "pair {a} {b} --since 2024-02-01 --q 1 --direction both",
        ),
        ("top?user={a}&by=leaders&k=3", "top {a} --by leaders -k 3"),
        ("top?user={a}&by=strength", "top {a} --by strength"),
        ("pair?a={a}&b={b}&geoso=true&until=2024-02-01", "pair {a} {b} --geoso --until 2024-02-01"),
        ("top", "top"),
        ("place?place=p0&at=2024-02-01T12:00Z", "place p0 --at 2024-02-01T12:00Z"),
        ("status", "status"),
        ("connectedness?place=p0&every=4w&sample=5", "connectedness p0 --every 4w --sample 5"),
        ("connectedness?k=2", "connectedness -k 2"),
        ("recommend?user={a}&kind=places", "recommend {a} --kind places"),
    ],
)
def test_the_json_is_that_of_the_command_line(city, capsys, monkeypatch, request_, command):
    users = {"a": city.closest.a, "b": city.closest.b}
    words = ["tieflow", *command.format(**users).split(), "--store", city.client.store.name, "--json"]
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit, match="0"):
        main()
    assert city.get(request_.format(**users)).json() == json.loads(capsys.readouterr().out)


def test_each_of_many_pairs_gets_its_scores_or_its_own_error(city):
    a, b = city.closest.a, city.closest.b
    found = city.post("pairs", json={"pairs": [[a, b], [a, 7], [a, a]], "q": 1}).json()
    assert found[0] == city.get("pair", params={"a": a, "b": b, "q": 1}).json()
    assert [each["error"]["code"] for each in found[1:]] == ["unknown_user", "bad_input"]


@pytest.mark.parametrize(
    ("request_", "status", "code", "cause"),
    [
        ("pair?a=ada1&b=nobody", 404, "unknown_user", "nobody"),
        ("pair?a=ada1", 400, "bad_input", "b: field required"),
        ("pair?a=ada1&b=ben1&sinse=2024-01-01", 400, "bad_input", "no parameter 'sinse'"),
        ("pair?a=ada1&b=ben1&since=lately", 400, "bad_input", "not a time"),
        ("pair?a=ada1&b=ben1&alpha=nan", 400, "bad_input", "alpha"),
        ("pair?a=ada1&a=cai1&b=ben1", 400, "bad_input", "twice"),
        ("top?k=1001", 400, "bad_input", "1000"),
        ("place?place=nowhere", 404, "unknown_place", "nowhere"),
        ("nothing", 404, "not_found", "not found"),
        ("pairs", 405, "method_not_allowed", "not allowed"),
    ],
)
def test_a_failure_has_a_stable_code_and_names_its_cause(city, request_, status, code, cause):
    response = city.get(request_)
    assert failure(response) == (status, code)
    assert cause in response.json()["error"]["message"]


def test_bodies_past_their_limits_are_refused(city):
    as_json = {"Content-Type": "application/json"}
    assert failure(city.post("pairs", json={"pairs": [["a", "b"]] * (MOST_PAIRS + 1)})) == (400, "bad_input")
    assert failure(city.post("pairs", content="{", headers=as_json)) == (400, "bad_input")
    large = b" " * (MOST_BODY_BYTES + 1)
    assert failure(city.post("pairs", content=large, headers=as_json)) == (413, "too_large")
    assert failure(city.post("pairs", content=iter([large]), headers=as_json)) == (413, "too_large")


def test_a_ranking_of_the_whole_store_follows_every_write(open_store, serve):
    client = open_store()
    http = serve(open_store())
    assert failure(http.get("top")) == (409, "empty_store")
    client.ingest([("ann", "cafe", START), ("bob", "cafe", START)])
    assert len(http.get("top").json()) == 1
    client.ingest([("cai", "cafe", START)])
    assert len(http.get("top").json()) == 3


def test_status_asks_kafka_only_when_told_to(city, serve):
    http = serve(city.client, lags=lambda: [{"partition": 0, "lag": 3}, {"partition": 1, "lag": 4}])
    assert "lag" not in http.get("status").json()
    assert http.get("status?kafka=true").json()["lag"] == 7
    assert failure(city.get("status?kafka=true")) == (400, "bad_input")


def test_a_long_ranking_holds_up_no_pair(city, serve, monkeypatch):
    began, may_end = Event(), Event()
    monkeypatch.setattr(tieflow.Client, "top", lambda *_, **__: began.set() or may_end.wait())
    http = serve(city.client)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(http.get, "top")
        began.wait()
        answers = [http.get("pair?a=ada1&b=ben1").status_code for _ in range(3)]
        may_end.set()
    assert answers == [200] * 3


def test_the_server_outlives_its_redis(serve):
    with RedisServer() as redis, tieflow.open(redis.url) as client:
        client.ingest([("ann", "cafe", START), ("bob", "cafe", START)])
        redis.snapshot()
        http = serve(client)
        redis.kill()
        assert failure(http.get("pair?a=ann&b=bob")) == (503, "store_unavailable")
        assert http.get("health").json() == {"ok": True}
        redis.start()
        assert http.get("pair?a=ann&b=bob").json()["cooccurrences"] == 1


def test_a_silent_redis_is_given_up_on_long_before_the_usual_minute():
    with RedisServer() as redis, tieflow.open(redis.url) as client, ExitStack() as stack:
        client.ingest([("ann", "cafe", START), ("bob", "cafe", START)])
        words = [sys.executable, "-m", "tieflow", "serve", "--store", redis.url, "--port", "0"]
        server = stack.enter_context(subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
        stack.callback(server.kill)
        address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
        http = stack.enter_context(httpx.Client(base_url=f"{address}/v1", timeout=300, trust_env=False))
        assert [http.get("pair?a=ann&b=bob").status_code for _ in range(5)] == [200] * 5
        redis.process.send_signal(signal.SIGSTOP)
        assert failure(http.get("pair?a=ann&b=bob", timeout=30)) == (503, "store_unavailable")
        redis.process.send_signal(signal.SIGCONT)
        assert http.get("pair?a=ann&b=bob").json()["cooccurrences"] == 1
