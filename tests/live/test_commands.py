"""`feed`, `status --kafka` and `watch`, and the worker's flags."""

import json
from contextlib import closing

import pytest
from confluent_kafka import Consumer, TopicPartition
from kafka.partitioner import murmur2

import tieflow
from live.rig import START_S, checkins
from servers.support import wait_for
from support import run
from tieflow_stream.live.tail import tail_files


def test_feed_creates_the_topic_and_publishes_in_time_order_keyed_as_java_would(rig):
    rig.topic += "-new"
    rows = checkins(1000, seed=1)
    path = rig.saved(rows)
    path.write_text(path.read_text() + "ann,cafe,soon\n")
    done = run("feed", path, *rig.flags(), "--partitions", 5, "--json")
    assert json.loads(done.stdout) == {
        "read": 1001,
        "published": 1000,
        "rejected": 1,
        "dropped_coordinates": 0,
    }

    messages = []
    with closing(Consumer({"bootstrap.servers": rig.broker.address, "group.id": rig.topic})) as consumer:
        consumer.assign([TopicPartition(rig.topic, partition, 0) for partition in range(5)])
        wait_for(lambda: messages.extend(consumer.consume(1000, 0.2)) or len(messages) == 1000, "messages")
    latest = {}
    for each in messages:
        checkin = json.loads(each.value())
        assert each.key().decode() == checkin["place"]
        assert each.partition() == (murmur2(each.key()) & 0x7FFFFFFF) % 5
        assert checkin["time"] >= latest.get(each.partition(), "")
        latest[each.partition()] = checkin["time"]
    rig.worker()
    rig.assert_exact()


def test_feed_counts_the_coordinates_that_it_left_out(rig):
    text = f"user,place,time,lat,lon\nann,cafe,{START_S},40.7,-74\nbob,cafe,{START_S + 60},940.7,-74\n"
    done = run("feed", "-", *rig.flags(), "--speed", "3600x", input=text)
    assert done.stdout.splitlines()[-1].split() == ["dropped", "coordinates", "1"]
    assert ["lat" in checkin for checkin in rig.read(rig.topic)] == [True, False]


def test_status_shows_the_lag_of_each_partition_while_no_worker_runs(rig):
    worker = rig.worker()
    rig.send(checkins(100, seed=1), partition=1)
    rig.wait_until_stored()
    worker.stop()
    rig.send(checkins(30, seed=2), partition=1)
    rig.send(checkins(5, seed=3), partition=2)

    status = json.loads(run("status", *rig.flags(), "--store", rig.redis.url, "--json").stdout)
    assert status["lag"] == 35
    assert [list(partition.values()) for partition in status["partitions"]] == [
        [0, 0, 0, 0, 0],
        [1, 100, 130, 30, 0],
        [2, 0, 5, 5, 0],
    ]
    lines = run("status", *rig.flags(), "--store", rig.redis.url).stdout.splitlines()
    assert lines[-4].split() == ["partition", "stored", "end", "lag", "lost"]
    missing = run("status", *rig.flags(), "--topic", "nowhere", "--store", rig.redis.url)
    assert (missing.returncode, missing.stderr) == (1, "tieflow: topic 'nowhere' does not exist\n")


def test_a_worker_maps_fields_and_gives_bare_coordinates_the_nearest_venue(rig):
    venues = rig.directory / "venues.csv"
    venues.write_text("cafe;40.7;-74.0;Café\npark;40.8;-74.0;Park\n", encoding="cp1252")
    listed = ["--venues", venues, "--venue-columns", "place,lat,lon,name", "--venue-encoding", "cp1252"]
    fields = ["--field", "user=who.id", "--field", "lon=at.0", "--field", "lat=at.1"]
    rig.worker(*listed, *fields, "--scheme", "nearest:100m")
    shapes = [{"who": {"id": user}, "at": [-74.0001, 40.7001], "time": START_S} for user in (1, 2)]
    rig.send_raw([(None, json.dumps(shape)) for shape in shapes])
    rig.expected += [("1", "cafe", START_S), ("2", "cafe", START_S)]
    rig.assert_exact()
    with tieflow.open(rig.redis.url) as store:
        assert store.place("cafe").name == "Café"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["worker"], "--kafka HOST:PORT"),
        (["worker", "--kafka", "{kafka}", "--emit-doublets", "checkins"], "a topic of their own"),
        (["worker", "--kafka", "{kafka}", "--metrics", "somewhere"], "--metrics takes"),
        (["feed", "in.csv", "--kafka", "{kafka}", "--topic", "a b"], "not a topic name"),
        (["watch", "events.jsonl"], "there is no file 'events.jsonl'"),
    ],
)
def test_a_wrong_flag_gets_one_line_and_leaves_nothing_behind(broker, tmp_path, arguments, cause):
    done = run(*(word.format(kafka=broker.address) for word in arguments), cwd=tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_watch_reads_a_replays_file_and_keeps_ids_from_acting_on_the_terminal(tmp_path):
    text = f"user,place,time\nann\x1b[2J,cafe,{START_S}\nbob,cafe,{START_S + 7200}\n"
    run("replay", "-", "--emit-doublets", "events.jsonl", input=text, cwd=tmp_path)
    with (tmp_path / "events.jsonl").open("a") as file:
        file.write('[]\n{"type":"other"}\n{"version":1,"ty')
    done = run("watch", "events.jsonl", "--once", cwd=tmp_path)
    assert done.stdout == "2023-11-15T00:13:20.000Z  added      bob followed ann\\x1b[2J to cafe\n"
    assert done.stderr == "skipping messages that are not tieflow's events\n"


def test_a_followed_file_gives_only_new_lines_and_only_whole_ones(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_bytes(b"old\nhal")
    with closing(tail_files([path], from_start=False, follow=True)) as batches, path.open("ab", 0) as file:
        assert next(batches) == []
        file.write(b"f\nnew\nmo")
        assert next(batches) == [b"half", b"new"]
