"""Reading the table of profiles, and making it anew when it is due."""

import threading
from contextlib import suppress
from typing import NamedTuple

from tieflow.strength.profiles import PROFILES, Profiles
from tieflow.strength.storage import HEADER_KEY, Header, Made, basis_of, count_checkins, make, page_keys, save
from tieflow_state.arrays import Array
from tieflow_state.errors import StoreRefused, StoreUnavailable
from tieflow_state.pages import decode, paged
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.store import Store, View
from tieflow_state.users import ascending_set


class Excerpt(NamedTuple):
    profiles: Profiles
    header: Header


class Table:
    """One client's way to the table. What cannot be stored is kept in memory."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._stored = b""
        self._held: dict[bool, Made] = {}
        """The last table of all time, and of a period."""
        self._making = threading.Lock()

    def read(self, view: View, digests: Array, period: Period) -> Excerpt:
        """The profile of each digest, from a table that is made now if it is due."""
        found, is_due = self._look(view, digests, period)
        # While another thread makes the next table, the last one serves.
        if found and (not is_due or self._making.locked()):
            return found
        with self._making:
            if found := self.read_if_ready(view, digests, period):
                return found
            self._held[period == ALL_TIME] = made = make(self.store, period)
            with suppress(StoreRefused, StoreUnavailable):
                if period == ALL_TIME and save(self.store, made):
                    self._held.pop(True, None)
            return _of_held(made, digests)

    def read_if_ready(self, view: View, digests: Array, period: Period) -> Excerpt | None:
        found, is_due = self._look(view, digests, period)
        return None if is_due else found

    def _look(self, view: View, digests: Array, period: Period) -> tuple[Excerpt | None, bool]:
        shard, stored, ascending = view.shards[0], self._stored, ascending_set(digests)
        header = Header.unpack(stored) if period == ALL_TIME else None
        keys = page_keys(shard, header, paged(ascending, header.page_count)[0]) if header else []
        self._stored, count, *pages = now = shard.get([shard.key(HEADER_KEY), shard.key("checkins"), *keys])
        if now[0] != stored:
            return self._look(view, digests, period)
        checkins, basis = int(count or 0) + count_checkins(view.shards[1:]), basis_of(view)
        held = self._held.get(period == ALL_TIME)
        if held and (held.in_place_of, held.header.basis) != (stored, basis):
            self._held = {}
        elif held and held.period == period:
            return _of_held(held, digests), held.header.is_due(checkins, held.surveyed)
        if header and header.basis == basis and all(pages):
            return _excerpt(header, pages, ascending, digests), header.is_due(checkins, header.checkins)
        return None, True


def _of_held(made: Made, digests: Array) -> Excerpt:
    ascending = ascending_set(digests)
    pages = [made.pages[number] for number in paged(ascending, made.header.page_count)[0]]
    return _excerpt(made.header, pages, ascending, digests)


def _excerpt(header: Header, pages: list[bytes], ascending: Array, digests: Array) -> Excerpt:
    return Excerpt(Profiles.of(decode(PROFILES, pages, ascending), ascending.searchsorted(digests)), header)
