"""How far each partition is in the store. Kept in the store, so that both go back in time together."""

from collections.abc import Iterable
from typing import NamedTuple

from tieflow_state.store import Store
from tieflow_stream.live.admin import Admin, Topic
from tieflow_stream.live.connection import Connection
from tieflow_stream.writer import Writer


class StoredOffsets:
    """Every shard keeps, for each partition, the offset before which it has all check-ins."""

    def __init__(self, writer: Writer, topic: Topic, partitions: Iterable[int]) -> None:
        self._writer = writer
        # By the topic's id: another topic of the same name, later or elsewhere, has other offsets.
        self._names = {partition: f"kafka:{topic.id}:{partition}" for partition in partitions}
        self._known = self._read()

    def lowest(self, partition: int, if_missing: int) -> int:
        return min(int(shard[self._names[partition]] or if_missing) for shard in self._known)

    def are_current(self) -> bool:
        """False once the store has fallen back, or another worker has taken over."""
        return self._read() == self._known

    def move(self, offsets: dict[int, int]) -> bool:
        """Changes them only if they are current and the writer's commits are all still there."""
        values = {self._names[partition]: b"%d" % offset for partition, offset in offsets.items()}
        if all(values.items() <= shard.items() for shard in self._known):
            return True
        if not self._writer.move_bookmarks(self._known, values):
            return False
        self._known = [shard | values for shard in self._known]
        return True

    def _read(self) -> list[dict[str, bytes]]:
        return self._writer.bookmarks(list(self._names.values()))


class PartitionLag(NamedTuple):
    partition: int
    stored: int
    """The next offset to be stored."""
    end: int
    lag: int
    lost: int
    """Offsets that Kafka deleted before they were stored."""


def partition_lags(store: Store, connection: Connection, topic_name: str) -> list[PartitionLag]:
    """Asks only the store and the brokers, so it works while no worker runs."""
    with Admin(connection) as admin:
        topic = admin.topic(topic_name)
        partitions = range(topic.partitions)
        first = admin.first_offsets(topic.name, partitions)
        stored = first
        if store.manifest():
            with Writer(store) as reader:
                offsets = StoredOffsets(reader, topic, partitions)
            stored = {partition: offsets.lowest(partition, first[partition]) for partition in partitions}
        end = admin.end_offsets(topic.name, partitions)
    return [
        PartitionLag(at, stored[at], end[at], max(0, end[at] - stored[at]), max(0, first[at] - stored[at]))
        for at in partitions
    ]
