"""What one place, and the store as a whole, looks like now."""

import math
import time
from dataclasses import dataclass
from datetime import datetime

from tieflow.query import moment
from tieflow.venues import Venue, venues_of
from tieflow_state.archive import Archive
from tieflow_state.arrays import distinct
from tieflow_state.durations import duration_text
from tieflow_state.errors import UnknownPlace
from tieflow_state.manifest import FORMAT
from tieflow_state.parameters import Period
from tieflow_state.places import Places
from tieflow_state.shard import PLACES
from tieflow_state.store import Store, View
from tieflow_state.timeline import USER
from tieflow_state.users import all_users, ids_of


@dataclass(frozen=True)
class Place(Venue):
    effective_visitors: float
    """exp(entropy): how many equally frequent visitors would give the same entropy."""
    at: datetime
    present: list[str]
    """Who checked in during the window up to `at`."""


@dataclass(frozen=True)
class Status:
    store: str
    checkins: int
    users: int
    places: int
    latest: datetime | None
    window: str
    half_life: str
    span: str
    resolution: str
    shards: int
    scheme: str
    format: int


def latest_ms(view: View) -> int | None:
    stored = [shard.get([shard.key("latest")])[0] for shard in view.shards]
    return max((int(value) for value in stored if value), default=None)


def now_ms(view: View) -> int:
    """The time of the latest check-in, so that a replay has a present too; never the future."""
    latest, clock = latest_ms(view), time.time_ns() // 1_000_000
    return clock if latest is None else min(latest, clock)


def read_place(view: View, place: str) -> Archive:
    """One place, with the means to read its check-ins."""
    digests = view.digest([place])
    shard = view.shard_of(int(digests[0]))
    places = Places.of(shard.fetch(PLACES, digests).records)
    if places.ids.to_text() != [place]:
        raise UnknownPlace(place)
    return Archive(shard, places)


def report_place(view: View, place: str, at_ms: int | None) -> Place:
    archive, at_ms = read_place(view, place), now_ms(view) if at_ms is None else at_ms
    (venue,) = venues_of(archive.places)
    recent = archive.all_rows(Period(at_ms - view.manifest.parameters.window_ms, at_ms + 1))
    present = sorted(filter(None, ids_of(view, distinct(recent.values[:, USER]))))
    effective = math.exp(venue.entropy) if venue.checkins else 0.0
    return Place(**vars(venue), effective_visitors=effective, at=moment(at_ms), present=present)


def report_status(store: Store, view: View) -> Status:
    parameters, latest = view.manifest.parameters, latest_ms(view)
    checkins, users, places = map(
        sum, zip(*(shard.counts("checkins", "users", "places") for shard in view.shards), strict=True)
    )
    if parameters.shards > 1:
        # A user is counted by every shard that has seen them.
        users = len(all_users(store, parameters.shards)[0])
    return Status(
        store.name,
        checkins,
        users,
        places,
        latest=None if latest is None else moment(latest),
        window=duration_text(parameters.window_ms),
        half_life=duration_text(parameters.half_life_ms),
        span=duration_text(parameters.span_ms),
        resolution=duration_text(parameters.resolution_ms),
        shards=parameters.shards,
        scheme=view.manifest.scheme,
        format=FORMAT,
    )
