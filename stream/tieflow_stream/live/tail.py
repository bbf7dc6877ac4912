"""Following topics from outside any consumer group."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, TopicPartition

from tieflow_stream.live.admin import Admin
from tieflow_stream.live.connection import Connection
from tieflow_stream.live.errors import KafkaRefused

_MESSAGES_AT_ONCE = 1000


def tail(
    connection: Connection, topics: Sequence[str], from_start: bool, follow: bool
) -> Iterator[list[bytes]]:
    """Message values as they arrive, in order within each partition. Without `follow`, up to the end."""
    starts = []
    with Admin(connection) as admin:
        for topic in map(admin.topic, dict.fromkeys(topics)):
            offsets = admin.first_offsets if from_start else admin.end_offsets
            starts += [
                TopicPartition(topic.name, *at) for at in offsets(topic.name, range(topic.partitions)).items()
            ]
    settings = connection.for_librdkafka() | {
        "group.id": "tieflow-watch",  # Required, though it is never joined.
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        "enable.partition.eof": not follow,
        "logger": logging.getLogger("librdkafka"),
    }
    unfinished = {(start.topic, start.partition) for start in starts}
    with closing(Consumer(settings)) as consumer:
        consumer.assign(starts)
        while unfinished:
            values = []
            for message in consumer.consume(_MESSAGES_AT_ONCE, timeout=0.1):
                error = message.error()
                if error is None:
                    values.append(message.value())
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard((message.topic(), message.partition()))
                else:
                    raise KafkaRefused(f"cannot read topic {message.topic()!r}: {error.str()}")
            yield [value for value in values if value]
