"""The evidence behind a pair's scores: both users' check-ins at a place, and the doublets they form."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tieflow.query import moment
from tieflow.reports import read_place
from tieflow_state.archive import Archive, within
from tieflow_state.arrays import Array, Ragged
from tieflow_state.doublets import list_doublets
from tieflow_state.parameters import Limits, Period
from tieflow_state.store import View
from tieflow_state.timeline import TIME, USER, Timeline
from tieflow_state.users import look_up

MOST_CHECKINS_SHOWN = 200


@dataclass(frozen=True)
class Doublet:
    leader: str
    led_at: datetime
    followed_at: datetime
    cooccurrence: bool


@dataclass(frozen=True)
class PlaceTimeline:
    place: str
    a: list[datetime]
    b: list[datetime]
    doublets: list[Doublet]
    earlier_checkins: int
    """How many are left out, to keep the answer small."""


def pair_timelines(view: View, ids: list[str], places: list[str], period: Period) -> list[PlaceTimeline]:
    limits, (a, b) = view.manifest.parameters.limits, look_up(view, ids)[0].tolist()
    timelines = []
    for place in places:
        everything = _checkins_of_two(read_place(view, place), a, b, period)
        rows = everything[-MOST_CHECKINS_SHOWN:]
        times, of_b = [moment(ms) for ms in rows[:, TIME].tolist()], (rows[:, USER] == b).tolist()
        doublets = [
            Doublet(
                ids[of_b[led]],
                times[led],
                times[then],
                bool(rows[then, TIME] - rows[led, TIME] <= limits.window_ms),
            )
            for led, then in doublet_rows(
                Ragged(np.array([0, len(rows)]), rows), limits, limits.span_ms
            ).tolist()
        ]
        each = [[time for time, who in zip(times, of_b, strict=True) if who == user] for user in (0, 1)]
        timelines.append(PlaceTimeline(place, each[0], each[1], doublets, len(everything) - len(rows)))
    return timelines


def doublet_rows(rows: Ragged, limits: Limits, reach_ms: int) -> Array:
    """(leader's row, follower's row) of each doublet of at most `reach_ms`. For places with few rows."""
    found = np.empty((int(rows.lengths @ rows.lengths), 2), np.int64)
    count, _ = list_doublets(Timeline.of_rows(rows, limits)[0].checkins, 0, reach_ms, found)
    return found[:count]


def _checkins_of_two(archive: Archive, a: int, b: int, period: Period) -> Array:
    # A crowded place keeps each user's check-ins apart. A tabled one keeps only a few of them that way.
    head = archive.places.heads[0]
    if head["tabled"] or not head["sealed"]:
        rows = archive.all_rows(period).values
    else:
        sealed, _ = archive.bucket_rows(archive.buckets_of(np.zeros(2, np.int64), np.array([a, b])))
        rows = archive.places.windows.merge(Ragged(sealed.offsets, sealed.values[:, :2].copy())).values
    return np.asarray(rows[((rows[:, USER] == a) | (rows[:, USER] == b)) & within(rows, period)])
