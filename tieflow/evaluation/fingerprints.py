"""Telling whether a model was trained on the check-ins that it is scored on.

A fingerprint is a few hashes, each of two successive times at a place, chosen so that the same check-ins
always give the same ones. It is found again in any data set that holds much of the original. No user goes
into it, and two times are too many guesses to work a check-in back out of a model that was passed on.
"""

import re
import zlib

import numpy as np

from tieflow_state.arrays import Array, distinct, runs
from tieflow_state.history import History

_SAMPLE_SIZE = 24
_KEPT_BITS = 40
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
    instants = _mixed(history.times_ms.astype(np.uint64) ^ places[history.places] << np.uint64(32))
    starts = runs(instants)[:-1]
    # An instant that they share with other users tells nothing about which of them a model saw.
    theirs = np.logical_and.reduceat(users[history.users], starts)
    kept = theirs[:-1] & theirs[1:] & (np.diff(history.places[starts]) == 0)
    return _mixed(_mixed(instants[starts[:-1][kept]]) ^ instants[starts[1:][kept]])


def _mixed(values: Array) -> Array:
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        values = (values ^ values >> np.uint64(31)) * np.uint64(multiplier)
    return np.asarray(values ^ values >> np.uint64(31))
