"""Making and storing the table of profiles.

A header names the table in force. Its pages are written first, under keys of their own, and the header is
replaced only if it has not changed since before the check-ins were read. So a reader never mixes two
tables, and a table that was begun before `invalidate` is never stored.
"""

import logging
import struct
import time
import zlib
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tieflow.strength.profiles import PROFILES
from tieflow.strength.weights import shipped
from tieflow_state.backends.interface import Commit, Write, version_of
from tieflow_state.digests import new_token, token_bytes
from tieflow_state.errors import EmptyStore
from tieflow_state.pages import encode, paged
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.shard import Shard
from tieflow_state.store import Store, View

ALWAYS_FRESH_CHECKINS = 10_000
MOST_LAG = 0.05
HEADER_KEY = "strength"
_PAGES_PER_COMMIT = 128
_ANNOUNCED_CHECKINS = 500_000
# A page with no users holds a blank record, so that it is told from a page that has gone.
_BLANK = bytes(8 * (3 + PROFILES.counter_words))


class Header(NamedTuple):
    basis: int
    """Changes with the store's identity, its erasure policy and the shipped weights."""
    checkins: int
    users: int
    earliest_ms: int
    latest_ms: int
    made_at_ms: int
    page_count: int
    version: int

    @classmethod
    def unpack(cls, stored: bytes) -> "Header | None":
        return cls(*struct.unpack("<8q", stored)) if len(stored) == 64 else None

    def pack(self) -> bytes:
        return struct.pack("<8q", *self)

    def is_due(self, checkins: int, surveyed: int) -> bool:
        """A larger table costs more to make, so it may lag for longer: a second per thousand check-ins."""
        lag, age_ms = abs(checkins - self.checkins), time.time_ns() // 1_000_000 - self.made_at_ms
        is_cheap = checkins <= ALWAYS_FRESH_CHECKINS or age_ms > checkins
        return lag > (0 if is_cheap else MOST_LAG * surveyed)


class Made(NamedTuple):
    header: Header
    pages: dict[int, bytes]
    period: Period
    surveyed: int
    """The check-ins in the period."""
    in_place_of: bytes
    """The header that was stored when this was begun."""


def make(store: Store, period: Period = ALL_TIME) -> Made:
    from tieflow.strength.survey import Survey
    from tieflow_state.history import History

    stored, basis, checkins = store.read(
        lambda view: (
            view.shards[0].get([view.shards[0].key(HEADER_KEY)])[0],
            basis_of(view),
            count_checkins(view.shards),
        )
    )
    if checkins >= _ANNOUNCED_CHECKINS:
        logging.getLogger("tieflow").info(f"surveying {checkins:,} check-ins for strength")
    history = History.load(store, period)
    survey, version = Survey.of(history), new_token()
    earliest_ms = int(history.times_ms.min()) if len(history.times_ms) else 0
    page_count = 1 + len(history.user_digests) // PROFILES.records_per_page
    times_ms = earliest_ms, earliest_ms + survey.extent.duration_ms, time.time_ns() // 1_000_000
    header = Header(basis, checkins, survey.extent.users, *times_ms, page_count, version)

    records = survey.profiles.records(history.user_digests, version)
    numbers, offsets = paged(records.digests, page_count)
    pages = dict.fromkeys(range(page_count, 2 * page_count), _BLANK)
    pages.update(zip(numbers, encode(records, np.ones(len(records.digests), np.bool_), offsets), strict=True))
    return Made(header, pages, period, len(history.users), stored)


def save(store: Store, made: Made) -> bool:
    """False if the store has had another table, an erasure or a drop since `made` was begun."""
    view, is_saved = store.view(), False
    shard, numbers = view.shards[0], list(made.pages)
    if basis_of(view) != made.header.basis:
        return False
    requires = {shard.key(HEADER_KEY): version_of(made.in_place_of)}
    requires[shard.key("manifest")] = version_of(view.manifest.pack())
    try:
        for start in range(0, len(numbers), _PAGES_PER_COMMIT):
            some = numbers[start : start + _PAGES_PER_COMMIT]
            keys, values = page_keys(shard, made.header, some), [made.pages[number] for number in some]
            if store.backend.commit(Commit(requires, keys, values, bytes(len(some)))).refused_by:
                return False
        writes = [Write(shard.key(HEADER_KEY), made.header.pack())]
        is_saved = not store.backend.commit(Commit(requires, writes=writes)).refused_by
    finally:
        if not is_saved:
            store.backend.delete(page_keys(shard, made.header, numbers))
    if is_saved:
        _remove_pages(store, shard, but=made.header)
    return is_saved


def invalidate(store: Store) -> None:
    """Remove the table, and stop any that is being made from being stored."""
    with suppress(EmptyStore):
        shard = store.view().shards[0]
        store.backend.commit(
            Commit(writes=[Write(shard.key(HEADER_KEY), token_bytes(new_token()))], frees_space=True)
        )
        _remove_pages(store, shard, but=None)


def _remove_pages(store: Store, shard: Shard, but: Header | None) -> None:
    for batch in store.backend.keys(shard.key(f"{HEADER_KEY}:")):
        if doomed := [key for key in batch if not (but and key.startswith(_prefix(shard, but)))]:
            store.backend.delete(doomed)


def _prefix(shard: Shard, header: Header) -> bytes:
    return shard.key(f"{HEADER_KEY}:{header.version:x}:")


def page_keys(shard: Shard, header: Header, numbers: list[int]) -> list[bytes]:
    pattern = _prefix(shard, header) + b"%d"
    return [pattern % number for number in numbers]


def count_checkins(shards: list[Shard]) -> int:
    return sum(shard.counts("checkins")[0] for shard in shards)


def basis_of(view: View) -> int:
    epochs = sum(shard.guard.epoch for shard in view.shards)
    return (view.manifest.store_id + epochs + zlib.crc32(shipped().packed.data)) % (1 << 63)
