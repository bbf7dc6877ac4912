"""Recomputing what a store keeps from its check-ins, and reporting what differs. It writes nothing.

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> _ = store.ingest([("ann", "cafe", "2024-05-01T10:00Z"), ("bob", "cafe", "2024-05-01T10:20Z")])
>>> check(store)
Checked(checkins=2, places=1, totals_compared=True, differences=[])
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tieflow.checking.places import Difference, Findings, examine, visit_codes
from tieflow_state import friend_list
from tieflow_state.arrays import EARLIEST, Array, Ragged, distinct, joined
from tieflow_state.digests import digest
from tieflow_state.manifest import Manifest
from tieflow_state.pages import Records, Table
from tieflow_state.policy import Policy
from tieflow_state.shard import INDEX, NAMES, PLACES
from tieflow_state.store import Store

if TYPE_CHECKING:
    from tieflow.client import Client

__all__ = ["Checked", "Difference", "check"]


@dataclass(frozen=True)
class Checked:
    checkins: int
    places: int
    totals_compared: bool
    """False if the store was written to meanwhile. Each place is compared all the same."""
    differences: list[Difference]


def check(client: "Client") -> Checked:
    """Safe beside writers. It starts again if an erasure begins meanwhile."""
    store = client.store
    while True:
        before, policy = store.view(), Policy.of_store(store)
        parts = [_check_shard(store, before.manifest, number, policy) for number in range(len(before.shards))]
        listed = int(friend_list.forgotten(store, friend_list.read(store).ids).sum())
        if [shard.guard.epoch for shard in store.view().shards] == [
            each.guard.epoch for each in before.shards
        ]:
            return Checked(
                sum(part.checkins for part in parts),
                sum(part.places for part in parts),
                all(part.totals_compared for part in parts),
                [difference for part in parts for difference in part.differences]
                + [Difference("friend list", "forgotten users", listed, 0)] * (listed > 0),
            )


def _check_shard(store: Store, manifest: Manifest, number: int, policy: Policy) -> Checked:
    where, last_commit = f"shard {number}", store.shard(number).last_commit
    scan = store.scan(PLACES, number, lambda shard, records: examine(shard, records, manifest, policy))
    found = Findings.chain([part for parts in scan for part in parts])
    # Users are enrolled ahead of their check-ins, so tables read after the places must cover them.
    names, index = _whole(store, NAMES, number), _whole(store, INDEX, number)
    flaws = {
        "users without an id": (~np.isin(distinct(found.visitors), names.digests)).sum(),
        "ids under a wrong digest": (digest(manifest.key, names.text) != names.digests).sum(),
        "visits missing from the index": _unindexed(found, index),
        "forgotten users": np.isin(policy.forgotten, np.append(names.digests, index.digests)).sum(),
    }
    shard = store.shard(number)
    totals = found.totals | {"users": len(names.digests)}
    keys = [shard.key(name) for name in ("sealed", "last", "latest", *totals)]
    sealed, last_commit_now, latest, *stored = store.backend.get(keys)
    flaws["sealed places missing from their list"] = (~np.isin(found.sealed, joined([sealed]))).sum()

    differences = found.differences
    differences += [Difference(where, what, int(count), 0) for what, count in flaws.items() if count]
    if is_quiet := last_commit_now == last_commit:
        differences += _unequal(where, totals, [int(value or 0) for value in stored])
        # A commit that lost a race has raised it even so, and its writer may have died before trying again.
        if int(latest or EARLIEST) < found.latest_ms:
            differences.append(Difference(where, "latest", int(latest or 0), found.latest_ms))
    return Checked(totals["checkins"], totals["places"], is_quiet, differences)


def _unequal(where: str, expected: dict[str, int], stored: list[int]) -> Iterator[Difference]:
    for (what, total), value in zip(expected.items(), stored, strict=True):
        if value != total:
            yield Difference(where, what.replace("_", " "), value, total)


def _whole(store: Store, table: Table, number: int) -> Records:
    parts = list(store.scan(table, number, lambda _, records: records))
    nothing = np.empty(0, np.int64)
    text, rows = (Ragged.chain([getattr(part, name) for part in parts]) for name in ("text", "rows"))
    return Records(np.concatenate([part.digests for part in parts]), nothing, text, rows, nothing, nothing)


def _unindexed(found: Findings, index: Records) -> int:
    indexed = np.append(-1, visit_codes(index.digests.repeat(index.rows.lengths), index.rows.values[:, 0]))
    indexed.sort()
    wanted: Array = np.sort(found.visits)
    return int((indexed.take(indexed.searchsorted(wanted), mode="clip") != wanted).sum())
