"""New co-occurrences, found by following the notes that commits leave. Under load they are a sample."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tieflow.query import moment
from tieflow.server.timelines import doublet_rows
from tieflow.venues import venues_of
from tieflow_state.archive import Archive
from tieflow_state.arrays import Array, Ragged, distinct
from tieflow_state.parameters import Period
from tieflow_state.places import Places
from tieflow_state.shard import PLACES, Shard
from tieflow_state.store import View
from tieflow_state.timeline import TIME, USER
from tieflow_state.users import ids_of
from tieflow_stream.company import MARK, noted_rows, read_notes

MOST_CHECKINS_PER_LOOK = 128
MOST_MEETINGS_PER_LOOK = 256
NEIGHBOURS_EACH_WAY = 16
_MOST_REMEMBERED = 1 << 14


@dataclass(frozen=True)
class Meeting:
    """`a` came first or, at the same instant, has the lesser id."""

    a: str
    b: str
    place: str
    name: str | None
    a_time: datetime
    b_time: datetime


class Lookout:
    """Each look gives the co-occurrences that were stored since the one before."""

    def __init__(self) -> None:
        self._notes: set[bytes] | None = None
        # Both check-ins of a co-occurrence may be noted, and in different looks.
        self._reported: dict[Meeting, None] = {}

    def saw_empty_store(self) -> None:
        self._notes, self._reported = set(), {}

    def look(self, view: View) -> list[Meeting]:
        notes = set().union(*map(read_notes, view.shards))
        noted = noted_rows(set() if self._notes is None else notes - self._notes)
        noted = noted[noted[:, 1].argsort()[-MOST_CHECKINS_PER_LOOK:]]
        owners, found = noted[:, 0] % len(view.shards), set()
        for number in distinct(owners).tolist():
            found |= _meetings(view, view.shards[number], noted[owners == number])
        new = sorted(found - self._reported.keys(), key=lambda each: (each.b_time, each.a, each.b))
        self._notes = notes
        self._reported.update(dict.fromkeys(new))
        if len(self._reported) > 2 * _MOST_REMEMBERED:
            self._reported = dict.fromkeys(list(self._reported)[-_MOST_REMEMBERED:])
        return new


def _meetings(view: View, shard: Shard, noted: Array) -> set[Meeting]:
    limits = view.manifest.parameters.limits
    places = Places.of(shard.fetch(PLACES, distinct(noted[:, 0])).records)
    positions = places.digests.searchsorted(noted[:, 0])
    rows = _surroundings(shard, places, positions, noted[:, 1], limits.window_ms)
    times, users, owners = rows.values[:, TIME], rows.values[:, USER], rows.owners
    is_noted = (times == noted[owners, 1]) & (users & MARK == noted[owners, 2])
    ends = doublet_rows(rows, limits, limits.window_ms)
    ends = ends[is_noted[ends].any(axis=1)]
    ends = ends[:: 1 + len(ends) // MOST_MEETINGS_PER_LOOK]
    ids, venues, found = ids_of(view, users[ends.reshape(-1)]), venues_of(places), set()
    for at, (led, followed) in enumerate(ends.tolist()):
        (a_time, a), (b_time, b) = sorted([(times[led], ids[2 * at]), (times[followed], ids[2 * at + 1])])
        if a and b:
            venue = venues[positions[owners[led]]]
            found.add(Meeting(a, b, venue.place, venue.name, moment(a_time), moment(b_time)))
    return found


def _surroundings(shard: Shard, places: Places, positions: Array, times: Array, window_ms: int) -> Ragged:
    """For each noted check-in, the rows next to it. They are consecutive, so their doublets are true ones."""
    parts = []
    for position in range(len(places)):
        own, rows = times[positions == position], places.windows[position]
        head = places.heads[position]
        if head["sealed"] and own.min() - window_ms <= head["sealed_until"]:
            period = Period(int(own.min()) - window_ms, int(own.max()) + window_ms + 1)
            rows = Archive(shard, places.take(np.array([position]))).all_rows(period).values
        parts.append(rows)
    spans = []
    for position, time in zip(positions.tolist(), times.tolist(), strict=True):
        at = int(parts[position][:, TIME].searchsorted(time))
        spans.append(parts[position][max(0, at - NEIGHBOURS_EACH_WAY) : at + NEIGHBOURS_EACH_WAY + 1])
    return Ragged.of_lengths(np.array([len(span) for span in spans]), np.concatenate(spans))
