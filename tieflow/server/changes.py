"""Telling whether a store has changed, and keeping a costly reading of it nearly current."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Lock, Thread
from typing import Generic, TypeVar

from tieflow_state.store import Store

Value = TypeVar("Value")
Stamp = tuple[tuple[bytes, bytes | None], ...]

PATIENCE_S = 0.5
_QUICK_S = 0.05
_REST_PER_SECOND_OF_READING = 20


def stamp_of(store: Store) -> Stamp:
    """Differs after any commit, erasure or rollback."""
    return tuple((shard.stored_guard, shard.last_commit) for shard in store.view().shards)


class Kept(Generic[Value]):
    """The result of `read`, renewed in the background when it is asked for and the store has changed.

    Slow readings are spaced out, so that they take a small share of the server's and the store's time.
    """

    def __init__(self, store: Store, read: Callable[[Store], Value]) -> None:
        self._store, self._read = store, read
        self._lock = Lock()
        self._value: Value | None = None
        self._stamp: Stamp = ()
        self._rests_until = 0.0
        self._reading: Future[None] | None = None

    def get(self) -> Value | None:
        """None if the first reading takes longer than a caller should wait."""
        stamp = stamp_of(self._store)
        with self._lock:
            idle = self._reading is None or self._reading.done()
            starting = idle and stamp != self._stamp and time.monotonic() >= self._rests_until
            if starting:
                self._reading = Future()
                Thread(target=self._renew, args=(stamp, self._reading), daemon=True).start()
            reading = self._reading
        if reading and (starting or self._value is None) and wait([reading], PATIENCE_S).done:
            reading.result()
        return self._value

    def _renew(self, stamp: Stamp, done: Future[None]) -> None:
        began = time.monotonic()
        try:
            self._value, self._stamp = self._read(self._store), stamp
        except Exception as error:
            return done.set_exception(error)
        ended = time.monotonic()
        self._rests_until = ended + _REST_PER_SECOND_OF_READING * (ended - began - _QUICK_S)
        return done.set_result(None)
