"""How far each partition is in the store. Kept in the store, so that both go back in time together."""

from collections.abc import Iterable

from tieflow_stream.writer import Writer


class StoredOffsets:
    """Every shard keeps, for each partition, the offset before which it has all check-ins."""

    def __init__(self, writer: Writer, topic_id: str, partitions: Iterable[int]) -> None:
        self._writer = writer
        # By the topic's id: another topic of the same name, later or elsewhere, has other offsets.
        self._names = {partition: f"kafka:{topic_id}:{partition}" for partition in partitions}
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
