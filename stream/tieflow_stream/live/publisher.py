"""Sending messages, and knowing that they arrived."""

import logging
from collections.abc import Iterable

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from tieflow_stream.live.connection import Connection
from tieflow_stream.live.errors import KafkaUnavailable

_DELIVERY_TIMEOUT_MS = 30_000


class Publisher:
    def __init__(self, connection: Connection) -> None:
        self._failure: str | None = None
        self._producer = Producer(
            connection.for_librdkafka()
            | {
                "partitioner": "murmur2_random",  # As the Java client, so that keys land where its would.
                "enable.idempotence": True,  # Keeps each key's messages in order across retries.
                "compression.type": "lz4",
                "message.timeout.ms": _DELIVERY_TIMEOUT_MS,
                "topic.metadata.refresh.interval.ms": 5000,
                "delivery.report.only.error": True,
                "on_delivery": self._note_failure,
                "logger": logging.getLogger("librdkafka"),
            }
        )

    def send(self, topic: str, keys: Iterable[str | bytes | None], values: Iterable[bytes]) -> None:
        """Queues messages, waiting while the queue is full. Only `flush` confirms them."""
        produce = self._producer.produce
        for key, value in zip(keys, values, strict=True):
            while True:
                try:
                    produce(topic, value, key)
                    break
                except BufferError:
                    self._producer.poll(0.005)
                    self._raise_failure()
                except KafkaException as error:
                    raise KafkaUnavailable(f"cannot publish to {topic!r}: {error.args[0].str()}") from None
        self._producer.poll(0)
        self._raise_failure()

    def flush(self) -> None:
        while self._producer.flush(0.2):  # In short waits, so that Ctrl-C is heard.
            pass
        self._raise_failure()

    def _note_failure(self, error: KafkaError, message: Message) -> None:
        self._failure = f"cannot publish to {message.topic()!r}: {error.str()}"

    def _raise_failure(self) -> None:
        if self._failure:
            self._producer.purge()
            self._producer.flush(0)
            failure, self._failure = self._failure, None
            raise KafkaUnavailable(failure)
