"""Workers publish events; all that is added, minus all that is retracted, is the set of the definitions."""

import json

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from events.listener import Listener
from live.rig import checkins
from reference import Reference
from servers.proxy import RedisProxy
from servers.support import spawn, wait_for
from support import run, tieflow_command


def emit_flags(rig):
    return ["--emit-cooccurrences", f"{rig.topic}.met", "--emit-doublets", f"{rig.topic}.followed"]


def heard(rig):
    listener = Listener()
    listener.hear(list(set(rig.values(f"{rig.topic}.met", f"{rig.topic}.followed"))))
    return listener


def reference(rig):
    return Reference((user, place, 1000 * time) for user, place, time in rig.expected)


def few_users(count, seed):
    return [(user[:2], *rest) for user, *rest in checkins(count, seed)]


def test_events_add_up_although_workers_are_killed_before_and_after_publishing(rig):
    with RedisProxy(rig.redis) as proxy:
        # First a commit that fills the outbox, then the one that would empty it of published events.
        for seed, mark in enumerate([rb":outbox:doublets:\w+\r\n", rb":outbox:doublets:\w+:\d+\r\n"]):
            worker = rig.worker(*emit_flags(rig), store=proxy.url)
            (proxy.hold_request if seed else proxy.hold_reply)(mark)
            rig.send(few_users(150, seed))
            worker.wait_for(proxy.struck.is_set, "the chosen commit")
            worker.kill()
            proxy.release()
    last = rig.worker(*emit_flags(rig))
    rig.send(few_users(150, seed=2))
    rig.assert_exact()
    last.stop()

    listener = heard(rig)
    listener.assert_adds_up_to(reference(rig))
    assert any(b'"retracted"' in value for value in listener.values)
    assert len(rig.values(f"{rig.topic}.followed", f"{rig.topic}.met")) > len(listener.values)


def test_a_worker_stores_nothing_more_while_kafka_refuses_its_events(rig):
    met = f"{rig.topic}.met"
    rig.broker.create_topic(met, config={"max.message.bytes": 1})
    worker = rig.worker(*emit_flags(rig))
    rig.send(few_users(150, seed=1))
    worker.wait_for(lambda: f"cannot publish to {met!r}" in worker.get("/health")[1], "the cause to show")
    rewinds = worker.metric("tieflow_rewinds_total")
    rig.send(few_users(150, seed=2))
    worker.wait_for(lambda: worker.metric("tieflow_rewinds_total") >= rewinds + 2, "more attempts")
    assert sum(partition.lag for partition in rig.lags()) >= 150

    no_limit = ConfigEntry("max.message.bytes", None, incremental_operation=AlterConfigOpType.DELETE)
    topic = ConfigResource("topic", met, incremental_configs=[no_limit])
    rig.broker.admin.incremental_alter_configs([topic])[topic].result()
    rig.assert_exact()
    worker.stop()
    heard(rig).assert_adds_up_to(reference(rig))


def test_a_crowd_is_one_event_for_each_checkin_and_watch_shows_events_as_they_come(rig):
    met, shown = f"{rig.topic}.met", rig.directory / "shown"
    worker = rig.worker("--emit-cooccurrences", met, "--crowd-size", 5)
    rig.send(
        [(f"fan{number}", "stadium", 1_700_000_000) for number in range(50)], settings={"linger.ms": 5000}
    )
    worker.wait_for(lambda: worker.metric("tieflow_events_total", topic=met) >= 50, "events")
    assert {event["type"] for event in rig.read(met)} == {"crowd"}

    kafka = ["--kafka", rig.broker.address]
    watcher = spawn(tieflow_command("watch", met, *kafka, "--from-start", "--user", "bob"), shown)
    try:
        rig.send([("ann", "cafe", 1_700_000_000), ("bob", "cafe", 1_700_000_060)])
        wait_for(lambda: shown.read_text().endswith("\n"), "a line")
    finally:
        watcher.kill()
        watcher.wait()
    assert shown.read_text() == "2023-11-14T22:14:20.000Z  added      ann met bob at cafe\n"
    printed = run("watch", met, *kafka, "--once", "--json", "--place", "stadium").stdout
    assert {json.loads(line)["user"] for line in printed.splitlines()} == {f"fan{at}" for at in range(50)}
    rig.assert_exact()
