"""One test for each change to Faust's behaviour, so that an upgrade cannot undo one unnoticed.

`_create_worker_consumer` also has the test of aborted transactions, in test_topics.py.
"""

import asyncio
import inspect
from unittest.mock import Mock

import psutil
import pytest
from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka import TopicPartition as KafkaPartition
from aiokafka.consumer.fetcher import Fetcher
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from live.rig import checkins, message
from servers.proxy import ANY_COMMIT, RedisProxy
from servers.support import HOST
from tieflow_stream.live.consumer import BareRecords, BatchConsumerThread

OVERRIDES = ["_create_worker_consumer", "seek_to_committed", "getmany", "commit", "verify_event_path"]


@pytest.mark.parametrize("name", OVERRIDES)
def test_each_override_still_replaces_a_method_with_the_same_parameters(name):
    ours, theirs = vars(BatchConsumerThread)[name], getattr(driver.AIOKafkaConsumerThread, name)
    assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)


def test_the_groups_offsets_are_ignored_at_the_start_and_then_follow_the_stores(rig):
    """`seek_to_committed` and `commit`."""

    def group_offsets():
        asked = ConsumerGroupTopicPartitions(rig.topic)
        found = rig.broker.admin.list_consumer_group_offsets([asked])[rig.topic].result()
        return {each.partition: each.offset for each in found.topic_partitions}

    rig.send(checkins(500, seed=1), partition=0)
    ahead = ConsumerGroupTopicPartitions(rig.topic, [TopicPartition(rig.topic, 0, 400)])
    rig.broker.admin.alter_consumer_group_offsets([ahead])[rig.topic].result()
    assert group_offsets() == {0: 400}
    worker = rig.worker("--group", rig.topic)
    rig.assert_exact()
    worker.wait_for(lambda: group_offsets() == {0: 500, 1: 0, 2: 0}, "the group's offsets")


def test_a_fetch_is_one_event_and_one_commit(rig):
    """`getmany`."""
    rig.send(checkins(2000, seed=1), settings={"linger.ms": 5000}, partition=0)
    worker = rig.worker()
    worker.wait_for(lambda: worker.metric("tieflow_commit_seconds_count"), "a commit")
    assert worker.metric("tieflow_checkins_total") == 2000
    rig.assert_exact()


def test_aiokafka_still_builds_its_records_where_bare_ones_replace_them():
    batch = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1000)
    batch.append(0, 1234, b"key", b"value", [])
    stored = bytes(batch.build())
    theirs, ours = (
        next(kind(KafkaPartition("checkins", 0), MemoryRecords(stored), None, 0, None, None, True, 1))
        for kind in (BareRecords.__base__, BareRecords)
    )
    assert isinstance(theirs, ConsumerRecord)
    assert not isinstance(ours, ConsumerRecord)
    assert (ours.offset, ours.timestamp, ours.value) == (theirs.offset, theirs.timestamp, theirs.value)


def test_aiokafka_still_has_the_setting_that_stops_it_reading_ahead():
    assert "_prefetch_backoff" in Fetcher.__init__.__code__.co_names


def test_messages_deleted_under_a_running_worker_stop_it(rig):
    """`_create_worker_consumer`: Faust would jump to the first offset that is left."""
    rig.send(checkins(10, seed=1), partition=0)
    with RedisProxy(rig.redis) as proxy:
        worker = rig.worker("--batch-size", 10, store=proxy.url)
        rig.wait_until_stored()
        proxy.hold_reply(ANY_COMMIT)
        rig.send(checkins(10, seed=2), partition=0)
        worker.wait_for(proxy.struck.is_set, "a commit")
        padded = [(None, message(row) + b" " * 100_000) for row in checkins(150, seed=3)]  # Many fetches.
        rig.send_raw(padded, partition=0)
        for deletion in rig.broker.admin.delete_records([TopicPartition(rig.topic, 0, 169)]).values():
            deletion.result()
        proxy.release()
        assert worker.exit_code() == 1
    assert "to 168 of partition 0" in worker.log.splitlines()[-1]


def test_the_watchdog_leaves_alone_a_partition_that_has_no_position_yet(rig):
    """`verify_event_path`. Faust's own raises, which would stop the worker."""

    async def look():
        consumer = AIOKafkaConsumer(bootstrap_servers=rig.broker.address)
        consumer.assign([KafkaPartition(rig.topic, 0)])
        thread = Mock(time_started=0, _verify_aiokafka_event_path=lambda *_: False)
        thread._ensure_consumer.return_value._fetcher._subscriptions = consumer._subscription
        try:
            with pytest.raises(AssertionError):
                driver.AIOKafkaConsumerThread.verify_event_path(thread, 1e6, TP(rig.topic, 0))
            BatchConsumerThread.verify_event_path(thread, 1e6, TP(rig.topic, 0))
        finally:
            await consumer.stop()

    asyncio.run(look())


def test_a_worker_that_the_group_refuses_stops_with_the_cause(rig):
    """`raise_if_refused`."""
    worker = rig.worker(env={"TIEFLOW_KAFKA_SESSION_TIMEOUT_MS": "500"})
    assert worker.exit_code() == 1
    assert "InvalidSessionTimeout" in worker.log.splitlines()[-1]
    assert "Traceback" not in worker.log


def test_a_worker_has_no_faust_web_server_and_no_faust_topics(rig):
    """The boot strategy."""
    worker = rig.worker("--group", rig.topic)
    worker.wait_for_partitions(3)
    sockets = psutil.Process(worker.process.pid).net_connections()
    assert [tuple(each.laddr) for each in sockets if each.status == "LISTEN"] == [(HOST, worker.port)]
    topics = rig.broker.admin.list_topics(timeout=60).topics
    assert {name for name in topics if rig.topic in name} == {rig.topic, f"{rig.topic}.dead-letters"}
