"""Telling whether a model was trained on the check-ins that it is scored on.

A fingerprint is a few hashes of (place, time), chosen so that the same check-ins always give the same
ones. It names no user, and is found again in any data set that holds much of the original.
"""

import re
import zlib

import numpy as np

from tieflow_state.arrays import Array, distinct, runs
from tieflow_state.history import History

_SAMPLE_SIZE = 16
_KEPT_BITS = 48
_DIGITS = _KEPT_BITS // 4


def fingerprint(history: History, users: Array) -> str:
    """Of the check-ins of the users for whom `users` is true."""
    lowest = distinct(_hashes(history, users))[:_SAMPLE_SIZE] % (1 << _KEPT_BITS)
    return "".join(f"{value:0{_DIGITS}x}" for value in lowest.tolist())


def found_in(history: History, users: Array, fingerprint: str) -> bool:
    """Whether the users' check-ins include any of those that a fingerprint stands for."""
    sample = [int(value, 16) for value in re.findall(f"[0-9a-f]{{{_DIGITS}}}", fingerprint)]
    return bool(sample) and bool(np.isin(_hashes(history, users) % (1 << _KEPT_BITS), sample).any())


def _hashes(history: History, users: Array) -> Array:
    places = np.array([zlib.crc32(place.encode()) for place in history.place_ids.to_pylist()], np.uint64)
    hashes = history.times_ms.astype(np.uint64) ^ places[history.places] << np.uint64(32)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        hashes = (hashes ^ hashes >> np.uint64(31)) * np.uint64(multiplier)
    hashes ^= hashes >> np.uint64(31)
    # An instant that they share with other users tells nothing about which of them a model saw.
    starts = runs(hashes)[:-1]
    return np.asarray(hashes[starts[np.logical_and.reduceat(users[history.users], starts)]])
