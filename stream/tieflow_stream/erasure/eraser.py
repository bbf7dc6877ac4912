"""The commits of one erasure to one shard."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from tieflow_state.backends.interface import Commit, Write
from tieflow_state.chain import Chain
from tieflow_state.digests import new_token
from tieflow_state.errors import RolledBack
from tieflow_state.manifest import Manifest
from tieflow_state.policy import HOLD, POLICY, Policy
from tieflow_state.shard import Guard, Moved, Shard
from tieflow_state.store import Store

Result = TypeVar("Result")


class Eraser:
    """Its commits go ahead in a full store, and notice a rollback."""

    def __init__(self, store: Store, manifest: Manifest, number: int) -> None:
        self.store, self.manifest, self.number = store, manifest, number
        self._chain = Chain()

    def shard(self) -> Shard:
        shard = self.store.shard(self.number)
        if shard.guard.store_id != self.manifest.store_id:
            raise RolledBack(f"{self.store.name} was dropped or emptied during the erasure")
        return shard

    def attempt(self, step: Callable[[Shard], Result]) -> Result:
        """Take a step, and again for as long as the shard changes under it."""
        while True:
            with suppress(Moved):
                return step(self.shard())

    def commit(self, shard: Shard, commit: Commit, new_guard: Guard | None = None) -> list[int]:
        commit.frees_space = True
        return self._chain.commit(shard, commit, new_guard)

    def enact(self, policy: Policy) -> int:
        """Add to the shard's policy. Returns the new epoch."""
        return self._new_epoch(
            lambda shard: Write(shard.key(POLICY), (Policy.at_once(shard) | policy).pack())
        )

    def write(self, writes: Callable[[Shard], list[Write]]) -> None:
        self.attempt(lambda shard: self.commit(shard, Commit(writes=writes(shard))))

    @contextmanager
    def holding(self, seconds: float) -> Iterator[None]:
        """Keep writers off the shard during the block, or for `seconds` if this process dies."""
        until_ms = round(1000 * (time.time() + seconds))
        self._new_epoch(lambda shard: Write(shard.key(HOLD), b"%d" % until_ms))
        yield
        self.write(lambda shard: [Write(shard.key(HOLD), b"")])

    def end(self) -> None:
        """Raises `RolledBack` if the shard has lost any of the commits."""
        self._chain.end(self.shard())

    def _new_epoch(self, write: Callable[[Shard], Write]) -> int:
        epoch = new_token()
        self.attempt(
            lambda shard: self.commit(shard, Commit(writes=[write(shard)]), shard.guard._replace(epoch=epoch))
        )
        return epoch
