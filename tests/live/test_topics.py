"""Whatever happens to the broker or the topic, and however producers use it."""

import re

from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from live.rig import DAY_S, START_S, Rig, checkins, message
from servers.support import wait_for


def test_a_worker_rides_out_a_broker_restart(rig):
    worker = rig.worker("--batch-size", 100)
    rig.send(checkins(1000, seed=1))
    rig.wait_until_stored()
    rig.send(checkins(2000, seed=2))
    rig.broker.stop()
    try:
        worker.wait_for(lambda: "cannot reach Kafka" in worker.get("/health")[1], "the outage to show")
    finally:
        rig.broker.start()
    rig.send(checkins(1000, seed=3), settings={"enable.idempotence": False})
    rig.assert_exact()
    worker.stop()


def test_added_partitions_are_read_although_places_move_to_them(rig):
    worker = rig.worker()
    rig.send(checkins(1000, seed=1))
    rig.wait_until_stored()
    rig.broker.admin.create_partitions([NewPartitions(rig.topic, 5)])[rig.topic].result()
    wait_for(lambda: rig.broker.partitions(rig.topic) == 5, "the new partitions")
    rig.send(checkins(1000, seed=2))
    assert all(partition.end for partition in rig.lags())
    rig.assert_exact()
    worker.wait_for_partitions(5)


def test_two_workers_share_an_unkeyed_topic(broker, rig, tmp_path):
    with Rig(broker, rig.redis, tmp_path, partitions=4) as rig:
        workers = [rig.worker("--batch-size", 50) for _ in range(2)]
        for worker in workers:
            worker.wait_for_partitions(2)
        rig.send(checkins(4000, seed=1), keyed=False, settings={"sticky.partitioning.linger.ms": 0})
        rig.assert_exact()
        assert all(worker.metric("tieflow_checkins_total") for worker in workers)


def test_aborted_and_open_transactions_are_not_counted(rig):
    producer = rig.producer({"transactional.id": rig.topic, "transaction.timeout.ms": 600_000})
    producer.init_transactions(120)

    def begin(rows):
        producer.begin_transaction()
        for row in rows:
            producer.produce(rig.topic, message(row), row[1])
        producer.flush(120)
        return rows

    def wait_for_markers():
        wait_for(lambda: sum(partition.end for partition in rig.lags()) == offsets, "the transaction to end")

    offsets = 0
    for seed in range(4):
        rows = begin(checkins(400, seed))
        if seed % 2:
            producer.abort_transaction(120)
        else:
            producer.commit_transaction(120)
            rig.expected += rows
        offsets += 400 + 3  # A marker ends it in each partition.
    wait_for_markers()
    undecided = begin(checkins(400, seed=9))
    rig.worker()
    rig.assert_exact()

    producer.commit_transaction(120)
    rig.expected += undecided
    offsets += 400 + 3
    wait_for_markers()
    rig.assert_exact()


def test_offsets_that_compaction_removed_are_no_loss(broker, rig, tmp_path):
    config = {"cleanup.policy": "compact", "segment.ms": 1, "min.cleanable.dirty.ratio": 0}
    with Rig(broker, rig.redis, tmp_path, partitions=1, topic_config=config) as rig:
        rig.send(checkins(1, seed=0))
        worker = rig.worker()
        rig.wait_until_stored()
        worker.stop()

        rows = checkins(600, seed=1)
        rig.send_raw([(str(number // 2), message(row)) for number, row in enumerate(rows)])
        rig.expected += rows[1::2]

        def compacted():
            rig.send_raw([("roll", None)])  # Only a segment that is no longer written to is cleaned.
            return len(rig.read(rig.topic)) == len(rig.expected)

        wait_for(compacted, "compaction")
        rig.worker()
        rig.assert_exact()


def test_tombstones_and_idle_partitions_hold_nothing_up(rig):
    worker = rig.worker()
    rig.send(checkins(500, seed=1), partition=0)
    rig.send_raw([("p1", None)] * 3, partition=0)
    rig.send_raw([("p2", None)], partition=1)
    rig.assert_exact()
    worker.wait_for(lambda: worker.metric("tieflow_tombstones_total") >= 4, "tombstones to be counted")
    assert rig.read(f"{rig.topic}.dead-letters") == []


def test_a_time_years_ahead_and_a_year_old_backfill_beside_the_live_feed_drop_nothing(rig):
    rig.worker()
    rig.send([("u1", f"p{place}", START_S + 20 * 365 * DAY_S) for place in range(60)])
    for seed in range(3):
        rig.wait_until_stored()
        rig.send(checkins(400, seed))
        rig.send(checkins(400, seed, start_s=START_S - 365 * DAY_S), keyed=False)
    rig.assert_exact()


def test_every_compression_codec_is_read(rig):
    for seed, codec in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        rig.send(checkins(300, seed), settings={"compression.type": codec, "linger.ms": 1000})
    rig.worker()
    rig.assert_exact()


def test_a_topic_deleted_and_created_again_is_read_from_its_start(rig):
    def recreate():
        rig.broker.admin.delete_topics([rig.topic])[rig.topic].result()
        wait_for(lambda: not rig.broker.partitions(rig.topic), "the topic to go")
        rig.broker.create_topic(rig.topic, 3)

    worker = rig.worker()
    rig.send(checkins(300, seed=1))
    rig.wait_until_stored()
    recreate()
    rig.send(checkins(1000, seed=2))  # More than before, so that the old offsets are valid in the new topic.
    rig.assert_exact()

    worker.stop()
    recreate()
    rig.send(checkins(2000, seed=3))
    rig.worker()
    rig.assert_exact()


def test_a_worker_stops_at_a_retention_gap_until_it_is_accepted(rig):
    rig.send(checkins(100, seed=1), partition=1)
    worker = rig.worker()
    rig.wait_until_stored()
    worker.stop()
    rig.send_raw([(None, message(row)) for row in checkins(50, seed=2)], partition=1)
    rig.send(checkins(500, seed=3), partition=1)
    for deletion in rig.broker.admin.delete_records([TopicPartition(rig.topic, 1, 150)]).values():
        deletion.result()
    assert [partition.lost for partition in rig.lags()] == [0, 50, 0]

    worker = rig.worker()
    assert worker.exit_code() == 1
    assert re.search(r"offsets 100 to 149 of partition 1 .* --accept-gap", worker.log.splitlines()[-1])
    assert "Traceback" not in worker.log

    rig.worker("--accept-gap")
    rig.assert_exact()


def test_a_new_store_starts_where_the_topic_now_starts(rig):
    rig.send_raw([(None, message(row)) for row in checkins(50, seed=1)], partition=0)
    for deletion in rig.broker.admin.delete_records([TopicPartition(rig.topic, 0, 50)]).values():
        deletion.result()
    rig.send(checkins(500, seed=2))
    rig.worker()
    rig.assert_exact()
