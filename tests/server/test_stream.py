import json
import re
import signal
import subprocess
from contextlib import contextmanager

import httpx
import pytest

import tieflow
from support import MINUTE, START, random_checkins, run, tieflow_command
from tieflow.server.meetings import MOST_MEETINGS_PER_LOOK, Lookout


@contextmanager
def listening(http):
    """Gives a function that waits for the next event of a name."""
    with http.stream("GET", "stream") as response:
        lines = response.iter_lines()

        def next_event(name):
            next(line for line in lines if line == f"event: {name}")
            return json.loads(next(lines).removeprefix("data: "))

        yield next_event


def cooccurrences(client):
    rows = client.cooccurrences().to_pylist()
    return {tuple(row[name] for name in ("a", "b", "place", "a_time", "b_time")) for row in rows}


def look(client, lookout):
    return [
        (each.a, each.b, each.place, each.a_time, each.b_time) for each in client.store.read(lookout.look)
    ]


@pytest.mark.parametrize("in_order", [True, False])
def test_each_look_gives_just_the_cooccurrences_that_are_new(open_store, tiny_layout, in_order):
    client, lookout = open_store(shards=2), Lookout()
    checkins = random_checkins(3, 240, minutes=2000)
    if in_order:
        checkins.sort(key=lambda checkin: checkin[2])
    client.ingest(checkins[:80])
    assert look(client, lookout) == []
    for start in range(80, 240, 20):
        before = cooccurrences(client)
        client.ingest(checkins[start : start + 20])
        assert sorted(look(client, lookout)) == sorted(cooccurrences(client) - before) != []
    client.ingest(checkins)
    assert look(client, lookout) == []


def test_a_crowd_gives_a_bounded_sample_of_true_cooccurrences():
    client, lookout = tieflow.open(":memory:"), Lookout()
    lookout.saw_empty_store()
    client.ingest([(f"u{at % 150}", "arena", START + at * 1000) for at in range(400)])
    found = look(client, lookout)
    assert 0 < len(found) <= MOST_MEETINGS_PER_LOOK
    assert set(found) <= cooccurrences(client)


def test_the_stream_follows_a_store_from_before_it_exists(open_store, serve):
    lags = [{"partition": 0, "lag": 7}]
    with listening(serve(open_store(), lags=lambda: lags)) as next_event:
        assert next_event("failure")["error"]["code"] == "empty_store"
        open_store().ingest([("bob", "cafe", START), ("a\nnn", "cafe", START + MINUTE)])
        assert next_event("cooccurrence") == {
            "a": "bob",
            "b": "a\nnn",
            "place": "cafe",
            "name": None,
            "a_time": "2023-11-14T22:13:20Z",
            "b_time": "2023-11-14T22:14:20Z",
        }
        pulse = next_event("pulse")
    assert (pulse["checkins"], pulse["latest"], pulse["partitions"]) == (2, "2023-11-14T22:14:20Z", lags)


def test_the_demo_plays_live_in_memory_and_stops_cleanly_with_a_listener(tmp_path, monkeypatch):
    monkeypatch.setenv("TIEFLOW_STORE", str(tmp_path / "real.db"))
    command = tieflow_command("demo", "--serve", "--port", 0)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as demo:
        try:
            address = next(found[0] for line in demo.stderr if (found := re.search(r"http://\S+", line)))
            with (
                httpx.Client(base_url=f"{address}/v1", timeout=300, trust_env=False) as http,
                listening(http) as next_event,
            ):
                before = next_event("pulse")["checkins"]
                assert next_event("cooccurrence")["name"]
                assert next_event("pulse")["checkins"] > before
                demo.send_signal(signal.SIGINT)
                assert demo.wait(120) == 0
            assert "Traceback" not in demo.stderr.read()
        finally:
            demo.kill()
    assert list(tmp_path.iterdir()) == []


def test_the_demo_will_not_mix_its_people_with_others(tmp_path):
    with tieflow.open(tmp_path / "real.db") as client:
        client.ingest([("someone real", "cafe", START)])
        assert "holds other people's check-ins" in run("demo", "--store", tmp_path / "real.db").stderr
        assert client.status().checkins == 1
