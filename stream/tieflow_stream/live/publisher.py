"""Sending messages, and knowing that they arrived."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from tieflow_stream.live.connection import Connection
from tieflow_stream.live.errors import KafkaUnavailable

_DELIVERY_TIMEOUT_MS = 30_000


class Publisher:
    """Connects at the first message. After `KafkaUnavailable`, what was not flushed may be lost."""

    def __init__(self, connection: Connection) -> None:
        self._settings = connection.for_librdkafka() | {
            "partitioner": "murmur2_random",  # As the Java client, so that keys land where its would.
            "enable.idempotence": True,  # Keeps each key's messages in order across retries.
            "compression.type": "lz4",
            "message.timeout.ms": _DELIVERY_TIMEOUT_MS,
            "topic.metadata.refresh.interval.ms": 5000,
            "delivery.report.only.error": True,
            "on_delivery": self._note_failure,
            "logger": logging.getLogger("librdkafka"),
        }
        self._producer: Producer | None = None
        self._failure: KafkaError | None = None
        self._topic = ""

    def send(self, topic: str, keys: Iterable[str | bytes | None], values: Iterable[bytes]) -> None:
        """Queues messages, waiting while the queue is full. Only `flush` confirms them."""
        self._topic = topic
        with self._connected() as producer:
            produce = producer.produce
            for key, value in zip(keys, values, strict=True):
                while not self._failure:
                    try:
                        produce(topic, value, key)
                        break
                    except BufferError:
                        producer.poll(0.005)
            producer.poll(0)

    def flush(self) -> None:
        with self._connected() as producer:
            while producer.flush(0.2) and not self._failure:  # In short waits, so that Ctrl-C is heard.
                pass

    def _note_failure(self, error: KafkaError, _: Message) -> None:
        self._failure = self._failure or error

    @contextmanager
    def _connected(self) -> Iterator[Producer]:
        if self._producer is None:
            self._producer = Producer(self._settings)
        producer = self._producer
        try:
            yield producer
        except KafkaException as error:
            self._failure = self._failure or error.args[0]
        if failure := self._failure:
            with suppress(KafkaException):
                producer.purge()
                producer.flush(0)
            # Some failures leave an idempotent producer useless for good.
            self._producer = self._failure = None
            raise KafkaUnavailable(f"cannot publish to {self._topic!r}: {failure.str()}")
