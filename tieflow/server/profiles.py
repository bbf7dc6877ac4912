"""Where one user goes, and how one place has been used over time."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tieflow.query import moment
from tieflow.reports import read_place
from tieflow.venues import Venue, read_venues
from tieflow_state.archive import WEIGHT, Archive
from tieflow_state.arrays import Array, Ragged, distinct, grouped
from tieflow_state.durations import duration_text, round_step_ms
from tieflow_state.places import Places
from tieflow_state.shard import PLACES, Shard
from tieflow_state.store import View
from tieflow_state.timeline import TIME, USER, number_users
from tieflow_state.users import ids_of, look_up


@dataclass(frozen=True)
class Haunt(Venue):
    own_checkins: int


@dataclass(frozen=True)
class UserProfile:
    user: str
    checkins: int
    places: int
    most_visited: list[Haunt]


@dataclass(frozen=True)
class Step:
    start: datetime
    checkins: int
    visitors: int
    entropy: float
    """Of all check-ins up to the end of the step."""


@dataclass(frozen=True)
class Regular:
    user: str
    checkins: int


@dataclass(frozen=True)
class Activity:
    place: str
    every: str
    steps: list[Step]
    regulars: list[Regular]


def user_profile(view: View, user: str, k: int) -> UserProfile:
    (digest,), visited = look_up(view, [user])
    per_shard = [distinct(lists[0]) for lists in visited]
    places = np.concatenate(per_shard)
    counts = np.concatenate(
        [_own_checkins(*each, digest) for each in zip(view.shards, per_shard, strict=True)]
    )
    order = (-counts).argsort(kind="stable")[: min(k, np.count_nonzero(counts))]
    own = dict(zip(places[order].tolist(), counts[order].tolist(), strict=True))
    venues = read_venues(view, places[order])
    digests = view.digest([venue.place for venue in venues]).tolist()
    haunts = [Haunt(**vars(venue), own_checkins=own[at]) for venue, at in zip(venues, digests, strict=True)]
    haunts.sort(key=lambda haunt: (-haunt.own_checkins, haunt.place))
    return UserProfile(user, int(counts.sum()), int(np.count_nonzero(counts)), haunts)


def _own_checkins(shard: Shard, digests: Array, user: int) -> Array:
    places = Places.of(shard.fetch(PLACES, digests).records)
    counts = places.windows.where(places.windows.values[:, USER] == user).lengths
    if len(sealed := places.heads["sealed"].nonzero()[0]):
        archive = Archive(shard, places)
        rows, _ = archive.bucket_rows(archive.buckets_of(sealed, np.full(len(sealed), user)))
        own = rows.where(rows.values[:, USER] == user)
        np.add.at(counts, own.owners, own.values[:, WEIGHT])
    return counts


def place_activity(view: View, place: str, k: int) -> Activity:
    rows = read_place(view, place).all_rows().values
    if not len(rows):
        return Activity(place, duration_text(round_step_ms(0)), [], [])
    times = rows[:, TIME].copy()
    users, digests = number_users(rows)
    by_user = grouped(users, len(digests))

    step_ms = round_step_ms(times[-1] - times[0])
    starts = np.arange(times[0] // step_ms * step_ms, times[-1] + 1, step_ms)
    so_far = times.searchsorted(starts + step_ms)
    checkins, visitors = np.diff(so_far, prepend=0), _visitors((times - starts[0]) // step_ms, by_user)
    columns = map(moment, starts), checkins.tolist(), visitors.tolist(), _entropies(so_far, by_user).tolist()

    most = (-by_user.lengths).argsort(kind="stable")[:k]
    regulars = map(Regular, ids_of(view, digests[most]), by_user.lengths[most].tolist())
    return Activity(
        place, duration_text(step_ms), list(map(Step, *columns)), [each for each in regulars if each.user]
    )


def _visitors(steps: Array, by_user: Ragged) -> Array:
    """Per step, how many users checked in. `steps` has the step of each check-in."""
    in_user_order = steps[by_user.values]
    is_first = np.diff(in_user_order, prepend=-1) != 0
    is_first[by_user.offsets[:-1]] = True
    return np.bincount(in_user_order[is_first])


def _entropies(counts: Array, by_user: Ragged) -> Array:
    """The entropy of the first so many check-ins, for each of `counts`."""
    nth_visit = np.empty(len(by_user.values))
    nth_visit[by_user.values] = np.arange(1, len(nth_visit) + 1) - by_user.offsets[:-1].repeat(
        by_user.lengths
    )
    log_sums = (_n_log_n(nth_visit) - _n_log_n(nth_visit - 1)).cumsum()[counts - 1]
    return np.asarray(np.maximum(0, np.log(counts) - log_sums / counts))


def _n_log_n(counts: Array) -> Array:
    return np.asarray(counts * np.log(np.maximum(counts, 1)))
