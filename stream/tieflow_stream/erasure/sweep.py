"""Rebuilding places from the check-ins that the policy still admits."""

from contextlib import nullcontext, suppress
from itertools import pairwise

import numpy as np

from tieflow_state.archive import SEALED_PLACES, Archive, portions
from tieflow_state.arrays import EARLIEST, LATEST, Array, Ragged, distinct, joined
from tieflow_state.backends.interface import Commit, Write
from tieflow_state.digests import new_token, token_bytes
from tieflow_state.pages import Records
from tieflow_state.parameters import Period
from tieflow_state.places import Places
from tieflow_state.policy import Policy
from tieflow_state.shard import INDEX, PLACES, Moved, Shard
from tieflow_state.timeline import TIME, USER
from tieflow_stream.agents import Agents
from tieflow_stream.arrivals import Arrivals, Ids
from tieflow_stream.erasure.details import disowned
from tieflow_stream.erasure.eraser import Eraser

MOST_PAGES_PER_COMMIT = 1024
_TRIES_BEFORE_HOLDING = 2
_FIRST_HOLD_S = 2.0


def places_of(eraser: Eraser, users: Array) -> Array:
    """The ascending digests of the places that some ascending users have been at."""
    return distinct(eraser.attempt(lambda shard: shard.fetch(INDEX, users)).records.rows.values.reshape(-1))


def places_before(eraser: Eraser, floor_ms: int) -> Array:
    """The ascending digests of the places that have a check-in before a time."""

    def old(shard: Shard, records: Records) -> list[Array]:
        return [
            some.digests[Archive(shard, some).all_rows(Period(until_ms=floor_ms)).lengths > 0]
            for some in portions(Places.of(records))
        ]

    found = eraser.store.scan(PLACES, eraser.number, old)
    return np.concatenate([np.empty(0, np.int64), *(part for parts in found for part in parts)])


def sweep(eraser: Eraser, digests: Array) -> int:
    """Erase from some places, in ascending order. Returns how many check-ins went."""
    run = _Sweep(eraser)
    cuts = eraser.shard().cuts(PLACES, digests, MOST_PAGES_PER_COMMIT) if len(digests) else []
    for start, stop in pairwise(cuts):
        for some in portions(_stored(eraser, digests[start:stop])):
            run.finish(some.digests)
    _tidy_sealed_list(eraser)
    return run.erased


class _Sweep:
    def __init__(self, eraser: Eraser) -> None:
        self._eraser = eraser
        self._has_reset_latest = False
        self.erased = 0

    def finish(self, pending: Array) -> None:
        """A busy place can change faster than it is rebuilt, so in the end its writers have to wait."""
        failures = -_TRIES_BEFORE_HOLDING
        while len(pending):
            hold = self._eraser.holding(_FIRST_HOLD_S * 2 ** min(failures, 5))
            with hold if failures >= 0 else nullcontext(), suppress(Moved):
                pending = self._rebuild(self._eraser.shard(), pending)
            failures += 1

    def _rebuild(self, shard: Shard, digests: Array) -> Array:
        """Returns the places that a writer changed meanwhile."""
        policy, fetched = Policy.at_once(shard), shard.fetch(PLACES, digests)
        places = Places.of(fetched.records)
        rows = Archive(shard, places).all_rows()
        admitted = policy.admits(rows.values[:, USER], rows.values[:, TIME])
        kept = rows.where(admitted)
        lost = rows.lengths - kept.lengths
        if not lost.all():
            return self._rebuild(shard, digests[lost > 0]) if lost.any() else digests[:0]
        if not self._has_reset_latest and rows.values[~admitted, TIME].max() >= shard.counts("latest")[0]:
            # Ahead of the rebuilding, because afterwards nothing would show that it is due.
            _reset_latest(self._eraser)
            self._has_reset_latest = True
            return digests

        fetched.records.text = disowned(places, kept, rows.where(~admitted))
        users = Ids(kept.values[:, USER].copy(), Ragged.blank(0))
        kept.values[:, USER] = np.arange(len(kept.values))
        agents = Agents(
            shard, fetched, Arrivals(Ids(digests, places.ids), kept, users, None, None), afresh=True
        )
        stale = self._eraser.commit(shard, agents.commit(self._eraser.manifest.parameters.limits))
        undone = np.isin(np.arange(len(fetched.keys)), stale).repeat(np.diff(fetched.page_offsets))
        self.erased += int(lost[~undone].sum())
        return np.asarray(digests[undone])


def _stored(eraser: Eraser, digests: Array) -> Places:
    return Places.of(eraser.attempt(lambda shard: shard.fetch(PLACES, digests)).records)


def _reset_latest(eraser: Eraser) -> None:
    """Clearing comes before the scan, so that what writers add meanwhile counts either way."""
    eraser.write(lambda shard: [Write(shard.key("latest"), b"")])
    policy, latest_ms = eraser.attempt(Policy.at_once), EARLIEST

    def look(shard: Shard, records: Records) -> None:
        nonlocal latest_ms
        for some in portions(Places.of(records)):
            rows = Archive(shard, some).all_rows(Period(latest_ms + 1, LATEST)).values
            times = rows[policy.admits(rows[:, USER], rows[:, TIME]), TIME]
            latest_ms = int(times.max(initial=latest_ms))

    list(eraser.store.scan(PLACES, eraser.number, look))
    if latest_ms > EARLIEST:
        eraser.attempt(lambda shard: eraser.commit(shard, Commit(maxima={shard.key("latest"): latest_ms})))


def _tidy_sealed_list(eraser: Eraser) -> None:
    """Each rebuilding lists a sealed place again. Strays are harmless, so a writer may spoil this."""
    # The list has no version of its own, so it gets a stray to end with.
    mark = token_bytes(new_token())
    eraser.write(lambda shard: [Write(shard.key(SEALED_PLACES), mark, appends=True)])
    with suppress(Moved):
        shard = eraser.shard()
        key = shard.key(SEALED_PLACES)
        places = _stored(eraser, distinct(joined(shard.get([key]))))
        sealed = places.digests[places.heads["sealed"] > 0]
        eraser.commit(shard, Commit({key: mark}, writes=[Write(key, sealed.tobytes())]))
