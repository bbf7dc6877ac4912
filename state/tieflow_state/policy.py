"""Which check-ins a store no longer takes: those of forgotten users, and expired ones."""

from dataclasses import dataclass, field

import numpy as np

from tieflow_state.arrays import EARLIEST, Array, distinct, joined
from tieflow_state.shard import Shard

POLICY = "policy"


@dataclass(frozen=True)
class Policy:
    floor_ms: int = EARLIEST
    """Check-ins before this time are expired."""
    forgotten: Array = field(default_factory=lambda: np.empty(0, np.int64))
    """Ascending digests."""

    @classmethod
    def of(cls, shard: Shard) -> "Policy":
        words = joined(shard.get([shard.key(POLICY)]))
        return cls(int(words[0]), words[1:]) if len(words) else cls()

    def pack(self) -> bytes:
        return np.int64(self.floor_ms).tobytes() + self.forgotten.tobytes()

    def __or__(self, other: "Policy") -> "Policy":
        return Policy(
            max(self.floor_ms, other.floor_ms), distinct(np.append(self.forgotten, other.forgotten))
        )

    def __bool__(self) -> bool:
        return self.floor_ms > EARLIEST or len(self.forgotten) > 0

    def admits(self, users: Array, times_ms: Array) -> Array:
        return np.asarray((times_ms >= self.floor_ms) & ~np.isin(users, self.forgotten))
