"""Following topics from outside any consumer group, and files as they grow."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, TopicPartition

from tieflow_state.errors import BadInput
from tieflow_stream.live.admin import Admin
from tieflow_stream.live.connection import Connection
from tieflow_stream.live.errors import KafkaRefused

_MESSAGES_AT_ONCE = 1000
_BYTES_AT_ONCE = 1 << 20
_POLL_S = 0.1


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
            for message in consumer.consume(_MESSAGES_AT_ONCE, timeout=_POLL_S):
                error = message.error()
                if error is None:
                    values.append(message.value())
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard((message.topic(), message.partition()))
                else:
                    raise KafkaRefused(f"cannot read topic {message.topic()!r}: {error.str()}")
            yield [value for value in values if value]


def tail_files(paths: Sequence[Path], from_start: bool, follow: bool) -> Iterator[list[bytes]]:
    """As `tail`, for lines. One that is still being written waits until it is whole."""
    with ExitStack() as stack:
        try:
            files = [stack.enter_context(path.open("rb")) for path in paths]
        except OSError as error:
            raise BadInput(f"cannot read {error.filename}: {error.strerror}") from None
        for file in () if from_start else files:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _BYTES_AT_ONCE))
            file.seek(start + file.read().rfind(b"\n") + 1)
        while True:
            lines = []
            for file in files:
                # The unfinished line is read again, since a replay that crashed cuts it off.
                start, data = file.tell(), os.pread(file.fileno(), _BYTES_AT_ONCE, file.tell())
                whole = data.rfind(b"\n") + 1 or (len(data) if len(data) == _BYTES_AT_ONCE else 0)
                file.seek(start + whole)
                lines += data[:whole].splitlines()
            if not (lines or follow):
                return
            yield [line for line in lines if line]
            time.sleep(0 if lines else _POLL_S)
