"""Where and when the latest check-ins found company, so that a reader can follow a live store.

Each commit leaves one note of (place digest, time, mark) rows in a small ring of keys. Notes name no
user, and are only hints: what happened is read from the place itself.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from tieflow_state.arrays import Array, Ragged, joined, precedes
from tieflow_state.backends.interface import Write
from tieflow_state.compiler import kernel
from tieflow_state.digests import new_token, token_bytes
from tieflow_state.parameters import Limits
from tieflow_state.places import Places
from tieflow_state.shard import Shard
from tieflow_state.timeline import TIME, USER

RING_NOTES = 128
MOST_ROWS_PER_NOTE = 128
MARK = 0xFF
"""The bits of a user's digest that a row keeps, to tell it from older check-ins of the same instant."""

# Writers start at different points of the ring, so that they seldom overwrite each other's latest notes.
_turns: defaultdict[bytes, Iterator[int]] = defaultdict(lambda: count(secrets.randbelow(RING_NOTES)))


def note_company(shard: Shard, places: Places, windows: Ragged, fresh: Ragged, limits: Limits) -> list[Write]:
    """The note for a commit that adds `fresh` rows, which `windows` already hold."""
    found = np.empty((MOST_ROWS_PER_NOTE, 3), np.int64)
    rows = windows.offsets, windows.values, fresh.offsets, fresh.values
    note = found[: _find(places.digests, places.heads, *rows, limits.window_ms, found)].tobytes()
    if not note:
        return []
    return [Write(_key(shard, next(_turns[shard.prefix]) % RING_NOTES), note + token_bytes(new_token()))]


def erase_notes(shard: Shard) -> list[Write]:
    """For a commit that takes check-ins away, so that not even their times stay behind."""
    return [Write(_key(shard, slot), b"") for slot in range(RING_NOTES)]


def read_notes(shard: Shard) -> set[bytes]:
    """No two notes are equal, so those that an earlier read lacked are new."""
    return set(shard.get([_key(shard, slot) for slot in range(RING_NOTES)])) - {b""}


def noted_rows(notes: set[bytes]) -> Array:
    return joined([note[:-8] for note in notes]).reshape(-1, 3)


def _key(shard: Shard, slot: int) -> bytes:
    return shard.key(f"company:{slot}")


@kernel
def _find(
    digests: Array,
    heads: Array,
    window_offsets: Array,
    window: Array,
    offsets: Array,
    fresh: Array,
    window_ms: int,
    found: Array,
) -> int:
    filled = 0
    for place, head in enumerate(heads):
        start, stop = window_offsets[place], window_offsets[place + 1]
        at = stop - 1
        for row in range(offsets[place + 1] - 1, offsets[place] - 1, -1):
            while precedes(fresh, row, window, at):
                at -= 1
            time = fresh[row, TIME]
            accompanied = head.sealed > 0 and time <= head.sealed_until + window_ms
            # Two rows each way, since the user's own next check-in may share its instant with another's.
            for near in range(max(start, at - 2), min(stop, at + 3)):
                if window[near, USER] != fresh[row, USER] and abs(window[near, TIME] - time) <= window_ms:
                    accompanied = True
            if accompanied:
                found[filled, 0], found[filled, 1] = digests[place], time
                found[filled, 2] = fresh[row, USER] & MARK
                filled += 1
                if filled == len(found):
                    return filled
    return filled
