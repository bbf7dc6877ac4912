"""Questions about topics and how far a store is behind one, and their creation."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import OffsetSpec

from tieflow_state.errors import BadInput
from tieflow_stream.live.connection import Connection
from tieflow_stream.live.errors import KafkaRefused, KafkaUnavailable, UnknownTopic

if TYPE_CHECKING:
    from tieflow_state.store import Store

_TIMEOUT_MS = 10_000
_BROKER_DEFAULT = -1


@dataclass(frozen=True)
class Topic:
    name: str
    id: str  # A topic that is deleted and created again gets a new one.
    partitions: int


class _LastDisconnection(logging.Handler):
    """kafka-python raises a bare timeout for a wrong password or certificate, and only logs the cause."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        cause = record.getMessage().partition("Connection lost: ")[2]
        # The last attempt is often cut short, which says nothing of why the others failed.
        if cause and not (self.cause and re.search("(?i)disconnected|time(d )?out|cancel", cause)):
            self.cause = re.sub(r"\[Error \d+\] |\w+Error: ", "", cause)


_last_disconnection = _LastDisconnection()
logging.getLogger("kafka").addHandler(_last_disconnection)
logging.getLogger("kafka").propagate = False


class Admin:
    def __init__(self, connection: Connection) -> None:
        self._servers = connection.servers
        with self._translated_errors():
            self._client = KafkaAdminClient(
                **connection.for_python_clients(),
                request_timeout_ms=_TIMEOUT_MS,
                bootstrap_timeout_ms=_TIMEOUT_MS,
                reconnect_backoff_max_ms=1000,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def topic(self, name: str) -> Topic:
        with self._translated_errors(name):
            (found,) = self._client.describe_topics([checked_topic_name(name)])
            if found["error_code"]:
                raise errors.for_code(found["error_code"])()
        return Topic(name, str(found["topic_id"]), len(found["partitions"]))

    def ensure_topic(self, name: str, partitions: int = _BROKER_DEFAULT) -> None:
        """Creates the topic if it is missing. One that exists needs no permission to create."""
        try:
            self.topic(name)
        except UnknownTopic:
            with self._translated_errors(name):
                with suppress(errors.TopicAlreadyExistsError):
                    self._client.create_topics({name: {"num_partitions": partitions}})
                self._client.wait_for_topics([name], _TIMEOUT_MS)

    def first_offsets(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        return self._offsets(topic, partitions, OffsetSpec.EARLIEST)

    def end_offsets(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        """The offset after the last one that can be read, so not past an open transaction."""
        return self._offsets(topic, partitions, OffsetSpec.LATEST)

    def _offsets(self, topic: str, partitions: Iterable[int], spec: OffsetSpec) -> dict[int, int]:
        wanted = {TopicPartition(topic, partition): spec for partition in partitions}
        with self._translated_errors(topic):
            found = self._client.list_partition_offsets(wanted, "read_committed")
        return {key.partition: value.offset for key, value in found.items()}

    @contextmanager
    def _translated_errors(self, topic: str = "") -> Iterator[None]:
        _last_disconnection.cause = ""
        try:
            yield
        except errors.UnknownTopicOrPartitionError:
            raise UnknownTopic(topic) from None
        except errors.KafkaError as error:
            if not error.retriable and not isinstance(error, errors.Cancelled):
                raise KafkaRefused(f"Kafka refused topic {topic!r}: {_cause(error)}") from None
            cause = _last_disconnection.cause or _cause(error)
            raise KafkaUnavailable(f"cannot reach Kafka at {self._servers}: {cause}") from None


class PartitionLag(NamedTuple):
    partition: int
    stored: int
    """The next offset to be stored."""
    end: int
    lag: int
    lost: int
    """Offsets that Kafka deleted before they were stored."""


def partition_lags(store: "Store", connection: Connection, topic_name: str) -> list[PartitionLag]:
    """Asks only the store and the brokers, so it works while no worker runs."""
    from tieflow_stream.live.offsets import StoredOffsets  # These load the agents, which `feed` never needs.
    from tieflow_stream.writer import Writer

    with Admin(connection) as admin:
        topic = admin.topic(topic_name)
        partitions = range(topic.partitions)
        first = admin.first_offsets(topic.name, partitions)
        stored = first
        if store.manifest():
            with Writer(store) as reader:
                offsets = StoredOffsets(reader, topic.id, partitions)
            stored = {partition: offsets.lowest(partition, first[partition]) for partition in partitions}
        end = admin.end_offsets(topic.name, partitions)
    return [
        PartitionLag(at, stored[at], end[at], max(0, end[at] - stored[at]), max(0, first[at] - stored[at]))
        for at in partitions
    ]


def checked_topic_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name):
        raise BadInput(f"{name!r} is not a topic name: use up to 249 letters, digits, '.', '_' or '-'")
    return name


def _cause(error: Exception) -> str:
    """The broker's own words where it gave any; the error's text would hold the whole request."""
    said = re.search(r"error_message=(['\"])(.+?)\1", str(error))
    return said[2] if said else type(error).__name__
