"""Events as JSON Lines, for a replay."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_state.store import Store
from tieflow_stream.events.messages import OPENING, Events
from tieflow_stream.events.recorder import CROWD_SIZE, Recorder
from tieflow_stream.events.relay import Relay
from tieflow_stream.files import explained
from tieflow_stream.reading import CheckinSource

_CHECKINS_PER_BATCH = 1 << 16
_LONGEST_LINE_BYTES = 1 << 16


class SmallBatches(CheckinSource):
    """Time order leaves little to retract, and a small batch has few enough events to hold at once."""

    def batches(self, rows: int = _CHECKINS_PER_BATCH, in_time_order: bool = True) -> Iterator[pa.Table]:
        return super().batches(rows, in_time_order)


class EventFiles:
    """Appends to a file for each kind. Leaving the `with` block waits for the last events."""

    def __init__(self, store: Store, paths: Mapping[str, Path], crowd_size: int | None = None) -> None:
        self._paths = paths
        destinations = {kind: str(path.resolve()) for kind, path in paths.items()}
        self.recorder = Recorder(store, destinations, crowd_size or CROWD_SIZE)
        self._relay = Relay(store, destinations)
        for path in paths.values():
            with explained("write events to", path):
                _make_ready(path)

    def catch_up(self) -> bool:
        return self._relay.drain(self._append)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if not error_type and not self.catch_up():
            logging.getLogger("tieflow").info("waiting for the events that another run has in hand")
            while not self.catch_up():
                time.sleep(0.2)

    def _append(self, events: Events) -> None:
        path = self._paths[events.kind]
        with explained("write events to", path), path.open("ab") as file:
            file.write(b"\n".join([*events.values, b""]))
            file.flush()
            os.fsync(file.fileno())


def _make_ready(path: Path) -> None:
    """Create the file, or cut off a line that a crash left unfinished. Its event is still in the outbox."""
    if not path.exists():
        path.touch(mode=0o600)
    if not path.is_file():
        raise BadInput(f"cannot write events to {str(path)!r}: it is not a regular file")
    with path.open("r+b") as file:
        if not OPENING.encode().startswith(file.read(len(OPENING))):
            raise BadInput(f"{str(path)!r} holds something other than events; name a new file")
        start = file.seek(max(0, path.stat().st_size - _LONGEST_LINE_BYTES))
        file.truncate(start + file.read().rfind(b"\n") + 1)
