"""The hand-over between the Faust side, which fetches and decodes, and the thread that commits."""

import threading
from collections import deque
from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Plan:
    """Where to start reading each partition. What was fetched under an earlier plan is thrown away."""

    offsets: dict[int, int]


@dataclass(frozen=True)
class Run:
    """All that one partition holds in [start, end). Transactions and compaction leave offsets unused."""

    partition: int
    start: int
    end: int
    offsets: list[int]
    values: list[bytes | None]


@dataclass(frozen=True)
class Fetch:
    plan: Plan
    runs: list[Run]
    oldest_timestamp_ms: int | None

    @property
    def messages(self) -> int:
        return sum(len(run.values) for run in self.runs)


@dataclass(frozen=True)
class DeadLetter:
    partition: int
    offset: int
    cause: str
    size: int
    value: bytes  # The start of the message, if `size` is more.


@dataclass(frozen=True)
class Parcel:
    """A decoded fetch."""

    plan: Plan
    ranges: dict[int, range]
    checkins: pa.Table
    dead_letters: list[DeadLetter] = field(default_factory=list)
    tombstones: int = 0
    oldest_timestamp_ms: int | None = None


class Inbox:
    """Holds the next batch while the last one is written. Safe to use from any thread."""

    def __init__(self, batch_size: int) -> None:
        self.batch_size = batch_size
        self.plan: Plan | None = None
        self.partitions: frozenset[int] = frozenset()
        self.closed = False
        self._parcels: deque[Parcel] = deque()
        self._weight = 0
        self._is_awaited = False
        self._changed = threading.Condition()

    @property
    def room(self) -> int:
        """How many more messages to fetch."""
        is_reading = self.plan and self.partitions and not self.closed
        return max(0, self.batch_size - self._weight) if is_reading else 0

    @property
    def is_empty(self) -> bool:
        return not self._parcels

    def assign(self, partitions: frozenset[int]) -> None:
        with self._changed:
            self.partitions = partitions
            self.start_over()

    def start_over(self) -> None:
        """Drops what waits here. Nothing more is fetched until the committer has made a new plan."""
        with self._changed:
            self.plan = None
            self._parcels.clear()
            self._weight = 0
            self._changed.notify_all()

    def follow(self, plan: Plan) -> None:
        """Sets the plan, unless the partitions changed while it was being made."""
        with self._changed:
            if plan.offsets.keys() == self.partitions:
                self.plan = plan
                self._changed.notify_all()

    def put(self, parcel: Parcel) -> None:
        with self._changed:
            if parcel.plan is self.plan and not self.closed:
                self._parcels.append(parcel)
                self._weight += len(parcel.checkins) + sum(map(_weight, parcel.dead_letters))
                self._changed.notify_all()

    def take(self, timeout_s: float) -> list[Parcel]:
        """Everything that waits: little while the worker keeps up, a full batch while it is behind."""
        with self._changed:
            self._is_awaited = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._parcels or self.closed or not self.plan, timeout_s)
            self._is_awaited = False
            parcels = list(self._parcels)
            self._parcels.clear()
            self._weight = 0
            self._changed.notify_all()
            return parcels

    def wants_more(self, ahead: bool) -> bool:
        """Whether there is room and, unless reading `ahead` of the committer, it has nothing to do."""
        return bool(self.room) and (ahead or (self._is_awaited and self.is_empty))

    def wait_until_wanted(self, ahead: bool, timeout_s: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.wants_more(ahead), timeout_s)

    def wait_until_closed(self, timeout_s: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.closed, timeout_s)

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()


def _weight(letter: DeadLetter) -> int:
    """In check-ins of the same size in memory."""
    return 3 + len(letter.value) // 100
