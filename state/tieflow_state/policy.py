"""Which check-ins a store no longer takes: those of forgotten users, and expired ones."""

import time
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

import numpy as np

from tieflow_state.arrays import EARLIEST, LATEST, Array, distinct, joined
from tieflow_state.shard import Shard
from tieflow_state.store import Store

if TYPE_CHECKING:
    from tieflow_state.history import History

POLICY = "policy"
HOLD = "hold"
"""Until when, in epoch milliseconds, an erasure that was outrun asks writers to stand back."""
_POLL_S = 0.01


@dataclass(frozen=True)
class Policy:
    floor_ms: int = EARLIEST
    """Check-ins before this time are expired."""
    forgotten: Array = field(default_factory=lambda: np.empty(0, np.int64))
    """Ascending digests."""

    @classmethod
    def of(cls, shard: Shard) -> "Policy":
        """Waits out a hold. Writers come here at every new epoch, so a hold that brings one stops them."""
        while shard.counts(HOLD)[0] > time.time_ns() // 1_000_000:
            time.sleep(_POLL_S)
        return cls.at_once(shard)

    @classmethod
    def at_once(cls, shard: Shard) -> "Policy":
        words = joined(shard.get([shard.key(POLICY)]))
        return cls(int(words[0]), words[1:]) if len(words) else cls()

    @classmethod
    def of_store(cls, store: Store) -> "Policy":
        """All that any shard refuses. They differ only while an erasure begins, or after a rollback."""
        return store.read(lambda view: reduce(or_, map(cls.at_once, view.shards)))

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

    def applied_to(self, history: "History") -> "History":
        """Less what an erasure that is under way has yet to sweep."""
        if not self:
            return history
        kept = self.admits(history.user_digests, np.array(LATEST))[history.users]
        kept &= history.times_ms >= self.floor_ms
        return history if kept.all() else history.where(kept)
