"""Comparing each place's head with its check-ins, at one committed version of the place."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from tieflow.checking.archives import archive_flaws
from tieflow_state.archive import Archive, portions
from tieflow_state.arrays import EARLIEST, Array, distinct
from tieflow_state.digests import digest
from tieflow_state.errors import DamagedStore
from tieflow_state.manifest import Manifest
from tieflow_state.pages import Records
from tieflow_state.places import Places, recount
from tieflow_state.policy import Policy
from tieflow_state.shard import PLACES, Moved, Shard
from tieflow_state.timeline import TIME, USER, number_users, peaks_of
from tieflow_stream.agents import tallies

# A busy place may be sealed anew during every reading of its buckets. Its check-ins can still be read.
_THOROUGH_TRIES = 5
_NONE = np.empty(0, np.int64)
_COUNTERS = {"checkins": "checkins", "visitors": "visitors", "log_sum": "entropy counter", "peak": "peak"}


@dataclass(frozen=True)
class Difference:
    where: str
    what: str
    stored: float
    expected: float


@dataclass
class Findings:
    """What some places showed, and what the rest of their shard has to agree with."""

    differences: list[Difference] = field(default_factory=list)
    totals: dict[str, int] = field(default_factory=lambda: {"checkins": 0, "places": 0, "peak_squares": 0})
    latest_ms: int = EARLIEST
    visitors: Array = field(default_factory=_NONE.copy)
    visits: Array = field(default_factory=_NONE.copy)
    sealed: Array = field(default_factory=_NONE.copy)

    @classmethod
    def chain(cls, parts: list["Findings"]) -> "Findings":
        parts, totals = [cls(), *parts], Counter[str]()
        for part in parts:
            totals.update(part.totals)
        return cls(
            [difference for part in parts for difference in part.differences],
            dict(totals),
            max(part.latest_ms for part in parts),
            *(
                np.concatenate([vars(part)[name] for part in parts])
                for name in ("visitors", "visits", "sealed")
            ),
        )


def visit_codes(users: Array, places: Array) -> Array:
    """One number per user and place. Digests are random, so different visits as good as never share one."""
    return np.asarray(users ^ (places * 0x5851F42D4C957F2D))


def examine(shard: Shard, records: Records, manifest: Manifest, policy: Policy) -> list[Findings]:
    return [_settled(shard, some, manifest, policy) for some in portions(Places.of(records))]


def _settled(shard: Shard, places: Places, manifest: Manifest, policy: Policy, tries: int = 1) -> Findings:
    """An archive that does not match its head was either just written to, or is damaged."""
    try:
        return _compare(Archive(shard, places), manifest, policy, is_thorough=tries <= _THOROUGH_TRIES)
    except (Moved, DamagedStore):
        now = Places.of(shard.fetch(PLACES, places.digests).records)
    if len(places) > 1:
        halves = [now.take(half) for half in np.array_split(now.versions.nonzero()[0], 2) if len(half)]
        return Findings.chain([_settled(shard, half, manifest, policy) for half in halves])
    if now.versions[0] != places.versions[0]:
        return _settled(shard, now, manifest, policy, tries + 1) if now.versions[0] else Findings()
    unreadable = Difference(_names(places, [0])[0], "unreadable check-ins", int(places.heads["sealed"][0]), 0)
    return Findings([unreadable], {name: int(tally[0]) for name, tally in tallies(places.heads).items()})


def _compare(archive: Archive, manifest: Manifest, policy: Policy, is_thorough: bool) -> Findings:
    places, limits, rows = archive.places, manifest.parameters.limits, archive.all_rows()
    users, times, owners = rows.values[:, USER].copy(), rows.values[:, TIME], rows.owners
    heads = places.heads.copy()
    numbers, visitors = number_users(rows.values)
    recount(rows.offsets, numbers, len(visitors), heads)
    unsealed, sealed = (heads["sealed"] == 0).nonzero()[0], heads["sealed"].nonzero()[0]
    heads["peak"] = 0
    heads["peak"][unsealed] = peaks_of(rows.take(unsealed), limits)

    repeats = (owners[1:] == owners[:-1]) & (times[1:] == times[:-1]) & (users[1:] == users[:-1])
    flaws = {
        "repeated check-ins": np.bincount(owners[1:][repeats], minlength=len(places)),
        "check-ins still to erase": np.bincount(owners[~policy.admits(users, times)], minlength=len(places)),
        "ids under a wrong digest": (digest(manifest.key, places.ids) != places.digests).astype(np.int64),
    }
    for place in sealed.tolist() if is_thorough else ():
        for what, count in archive_flaws(Archive(archive.shard, places.take(np.array([place]))), limits):
            flaws.setdefault(what, np.zeros(len(places), np.int64))[place] = count
    compared = {what: (places.heads[name], heads[name]) for name, what in _COUNTERS.items()}
    compared |= {what: (counts, np.zeros_like(counts)) for what, counts in flaws.items()}
    differences = []
    for what, (stored, expected) in compared.items():
        wrong = (~np.isclose(stored, expected, 1e-9, 1e-9)).nonzero()[0].tolist()
        for place, name in zip(wrong, _names(places, wrong), strict=True):
            differences.append(Difference(name, what, stored[place].item(), expected[place].item()))
    return Findings(
        differences,
        {name: int(tally.sum()) for name, tally in tallies(heads).items()},
        int(times.max(initial=EARLIEST)),
        visitors,
        distinct(visit_codes(users, places.digests[owners])),
        places.digests[sealed],
    )


def _names(places: Places, positions: list[int]) -> list[str]:
    ids = places.take(np.array(positions, np.int64)).ids
    return [f"place {name.decode(errors='replace')}" for name in ids.to_bytes()]
