"""The one write path: batches of check-ins through the agents into the store."""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from tieflow_state import growth
from tieflow_state.backends.interface import Commit, Write, version_of
from tieflow_state.chain import Chain
from tieflow_state.digests import new_token, token_bytes
from tieflow_state.errors import RolledBack
from tieflow_state.manifest import Manifest
from tieflow_state.parameters import Parameters
from tieflow_state.policy import Policy
from tieflow_state.shard import PLACES, TABLES, Moved, Shard
from tieflow_state.store import Store
from tieflow_stream.agents import Agents, Observer
from tieflow_stream.arrivals import Arrivals
from tieflow_stream.enrolment import index_commits, name_commits, places_by_visitor
from tieflow_stream.schemes import DEFAULT_SPEC, Scheme, full_spec, load_scheme, make_scheme

# A script blocks every reader while it runs, so these keep each commit to a few milliseconds.
MOST_PAGES_PER_COMMIT = 1024
MOST_ROWS_PER_PLACE = 1 << 19
SCHEME = "scheme"


class _PolicyChanged(Exception):
    """A user was forgotten or a period expired since the batch was filtered."""


class Writer:
    """Applies batches to a store, which it creates if need be. Writing a batch twice changes nothing.

    It keeps no places between batches. After `RolledBack` or `StoreUnavailable`, make a new one.
    """

    def __init__(
        self,
        store: Store,
        parameters: dict[str, int] | None = None,
        scheme: str | None = None,
        venues: pa.Table | None = None,
        observer: Observer | None = None,
    ) -> None:
        """`parameters` are fields of `Parameters`, and must agree with those of a store that exists."""
        self.store = store
        self.observer = observer
        self.conflicts = 0
        """How many pages were reloaded because another writer changed them first."""
        self.erased = 0
        """How many check-ins were left out because their user is forgotten or their time expired."""
        store.backend.prepare_to_write()
        spec, documents = scheme and full_spec(scheme), {}
        if (manifest := store.manifest()) is None:
            manifest = Manifest(Parameters(**parameters or {}), spec or DEFAULT_SPEC)
            documents[SCHEME] = make_scheme(manifest.scheme, venues).to_bytes()
        self.manifest = store.create(manifest, documents)
        self.manifest.require(parameters or {}, spec)
        self.chain = Chain()
        self._policy = Policy()
        self._added = 0
        self._epochs: dict[int, int] = {}
        self._pool = ThreadPoolExecutor(2, "tieflow-agents")
        if venues is not None:
            self._write(Arrivals.of_venues(venues, self.manifest))

    def write(self, batch: pa.Table) -> int:
        """Apply a batch that follows `checkins.SCHEMA`. Returns how many of its check-ins were new."""
        if batch["place"].null_count:
            batch = self._scheme.assign(batch)
        self._added = 0
        while len(batch):
            arrivals = Arrivals.of_checkins(batch, self.manifest, self._policy, self._pool)
            try:
                self._write(arrivals)
            except _PolicyChanged:
                continue
            self.erased += len(batch) - len(arrivals.rows.values)
            break
        return self._added

    def bookmarks(self, names: list[str]) -> list[dict[str, bytes]]:
        """Per shard, the stored value of each bookmark; empty if it has none."""
        found = []
        for number in range(self.manifest.parameters.shards):
            shard = self.store.shard(number)
            values = shard.backend.get([shard.key(f"bookmark:{name}") for name in names]) if names else []
            found.append({name: value[:-8] for name, value in zip(names, values, strict=True)})
        return found

    def move_bookmarks(self, expected: list[dict[str, bytes]], values: dict[str, bytes]) -> bool:
        """Replace bookmarks in every shard, if they are as expected and no earlier commit was lost."""
        for number, known in enumerate(expected):
            while True:
                shard = self.shard(number)
                keys = [shard.key(f"bookmark:{name}") for name in values]
                try:
                    stored = shard.get(keys)
                    if [value[:-8] for value in stored] != [known.get(name, b"") for name in values]:
                        return False
                    version = token_bytes(new_token())
                    writes = [
                        Write(key, value + version) for key, value in zip(keys, values.values(), strict=True)
                    ]
                    requires = dict(zip(keys, map(version_of, stored), strict=True))
                    self.chain.commit(shard, Commit(requires, writes=writes))
                    break
                except Moved:
                    continue
        return True

    def shard(self, number: int) -> Shard:
        """A shard as it is now."""
        shard = self.store.shard(number)
        if shard.guard.store_id != self.manifest.store_id:
            raise RolledBack(f"{self.store.name} was dropped or emptied during the write; run it again")
        return shard

    def close(self) -> None:
        """Raises `RolledBack` if the store has lost anything that was written."""
        self._pool.shutdown()
        for number in range(self.manifest.parameters.shards):
            self.chain.end(self.store.shard(number))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if error_type:
            self._pool.shutdown(cancel_futures=True)
        else:
            self.close()

    @cached_property
    def _scheme(self) -> Scheme:
        return load_scheme(self.store.document(SCHEME))

    def _write(self, arrivals: Arrivals) -> None:
        shards = self.manifest.parameters.shards
        for number in range(shards):
            own = arrivals.take((arrivals.places.digests % shards == number).nonzero()[0])
            for pending in own.in_turns(MOST_ROWS_PER_PLACE):
                while len(pending):
                    try:
                        pending = self._attempt(self._ready_shard(number, pending), pending)
                    except Moved:
                        continue

    def _ready_shard(self, number: int, arrivals: Arrivals) -> Shard:
        """The shard, once its policy is known and its tables have room."""
        shard = self.shard(number)
        if shard.guard.epoch != self._epochs.get(number, 0):
            self._policy |= Policy.of(shard)
            self._epochs[number] = shard.guard.epoch
            if len(arrivals.rows.values):
                raise _PolicyChanged
        places, users = shard.counts("places", "users")
        sizes = {"places": max(places, len(arrivals)), "users": max(users, len(arrivals.users.digests))}
        for table in TABLES:
            if growth.make_room(self.chain, partial(self.shard, number), shard, table, sizes[table.sized_by]):
                raise Moved
        return shard

    def _attempt(self, shard: Shard, arrivals: Arrivals) -> Arrivals:
        """Returns the arrivals at places that another writer changed meanwhile."""
        limits = self.manifest.parameters.limits

        def start_agents(bounds: tuple[int, int]) -> Agents:
            some = arrivals.slice(*bounds)
            return Agents(shard, shard.fetch(PLACES, some.places.digests), some)

        cuts = shard.cuts(PLACES, arrivals.places.digests, MOST_PAGES_PER_COMMIT, arrivals.rows.offsets)
        each = self._pool.map if len(cuts) > 2 else map
        groups = list(each(start_agents, pairwise(cuts)))
        # The agents go on in the background while the store is busy with earlier commits.
        commits = each(lambda agents: agents.commit(limits, self.observer), groups)
        self._enrol(shard, arrivals, groups)
        stale_places = [np.empty(0, np.int64)]
        for start, agents, commit in zip(cuts, groups, commits, strict=False):
            stale = self.chain.commit(shard, commit)
            added, offsets = commit.counters[shard.key("checkins")], agents.fetched.page_offsets
            self._added += sum(added) - sum(added[page] for page in stale)
            self.conflicts += len(stale)
            stale_places += [start + np.arange(*offsets[page : page + 2]) for page in stale]
        return arrivals.take(np.concatenate(stale_places))

    def _enrol(self, shard: Shard, arrivals: Arrivals, groups: list[Agents]) -> None:
        users = arrivals.users
        visitors, places = places_by_visitor(
            np.concatenate([agents.first_visitors for agents in groups]),
            np.concatenate([agents.first_visited for agents in groups]),
            len(users.digests),
        )
        while sum(len(self.chain.commit(shard, commit)) for commit in name_commits(shard, users, visitors)):
            pass
        for commit in index_commits(shard, users.digests[visitors], places):
            self.chain.commit(shard, commit)
