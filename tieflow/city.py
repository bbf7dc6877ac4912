"""A generated city in which it is known who is whose friend, and who follows whom."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tieflow_state.columns import to_numpy
from tieflow_state.durations import DAY_MS, HOUR_MS, MINUTE_MS
from tieflow_state.errors import BadInput
from tieflow_stream.checkins import SCHEMA

_START_MS = 1_704_067_200_000  # 2024-01-01
_DAYS = 90
_FIRST_NAMES = "ada ben cai dev eli fay gus hana ivo june kit lena milo nia omar pia quin rosa sam tess"
_KINDS = {"Cafe": 5, "Bar": 4, "Restaurant": 5, "Park": 1, "Gym": 1, "Gallery": 1, "Shop": 3}
_STREETS = "Alder Birch Cedar Elm Fern Hazel Ivy Juniper Larch Maple Oak Pine Rowan Spruce Willow Yew"
_HUBS = ["Central Station", "Market Hall", "University", "Stadium"]


@dataclass(frozen=True)
class City:
    checkins: pa.Table
    """In time order."""
    friends: set[tuple[str, str]]
    """Each pair once, the lesser id first."""
    followers: dict[str, list[str]]
    """Per leader."""

    def halves(self) -> tuple[pa.Table, pa.Table]:
        """The check-ins before and after the morning of the middle day."""
        morning_ms = _START_MS + _DAYS // 2 * DAY_MS + 8 * HOUR_MS
        middle = int(to_numpy(self.checkins["time"], np.int64).searchsorted(morning_ms))
        return self.checkins[:middle], self.checkins[middle:]

    def save(self, folder: Path) -> list[Path]:
        """Write checkins.csv, friends.csv and venues.csv, unless one of them is there already."""
        a, b = zip(*sorted(self.friends), strict=True)
        venues = self.checkins.group_by(["place", "name", "category", "lat", "lon"], use_threads=False)
        tables = {
            folder / "checkins.csv": self.checkins.select(["user", "place", "time", "lat", "lon"]),
            folder / "friends.csv": pa.table({"a": a, "b": b}),
            folder / "venues.csv": venues.aggregate([]),
        }
        if taken := [path for path in tables if path.exists()]:
            raise BadInput(f"{taken[0]} exists already; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for path, table in tables.items():
            pyarrow.csv.write_csv(table, path)
        return list(tables)


def generate_city(people: int = 400, seed: int = 0) -> City:
    """Everyone passes through a few hubs and has favourite places. Friends also go out together, and
    followers try, a day or so later, the places that their leader has found."""
    random = np.random.default_rng(seed)
    names = _FIRST_NAMES.split()
    users = [f"{names[number % len(names)]}{number // len(names) + 1}" for number in range(people)]
    places = _places(random, 2 * people)
    small = np.arange(len(_HUBS), len(places))
    visits: list[tuple[int, int, int]] = []

    def daytime() -> int:
        return int(random.integers(_DAYS)) * DAY_MS + int(random.integers(8 * HOUR_MS, 22 * HOUR_MS))

    for user in range(people):
        favourites = [int(random.integers(len(_HUBS)))] * 4 + random.choice(small, 6).tolist()
        visits += [(user, place, daytime()) for place in random.choice(favourites, random.integers(15, 60))]

    friends = set()
    for circle in np.array_split(random.permutation(people), max(1, people // 4)):
        friends |= {(users[a], users[b]) for a in circle for b in circle if users[a] < users[b]}
        for place in random.choice(small, random.integers(3, 10)):
            time_ms = daytime()
            coming = circle[random.random(len(circle)) < 0.75]
            visits += [(user, place, time_ms + int(random.integers(20 * MINUTE_MS))) for user in coming]

    followers = {}
    for leader, *fans in random.choice(people, (max(1, people // 80), min(7, people)), replace=False):
        followers[users[leader]] = [users[fan] for fan in fans]
        for place in random.choice(small, 40, replace=len(small) < 40):
            visits.append((leader, place, time_ms := daytime()))
            later = [time_ms + 3 * HOUR_MS + int(random.exponential(DAY_MS)) for _ in fans]
            visits += [
                (fan, place, when) for fan, when in zip(fans, later, strict=True) if random.random() < 0.6
            ]

    who, where, when = np.array(sorted(visits, key=lambda visit: visit[2])).T
    checkins = places.take(where).append_column("user", pa.array(users).take(who))
    checkins = checkins.append_column(
        "time", pa.array((_START_MS + when) // 1000 * 1000, SCHEMA.field("time").type)
    )
    return City(checkins.select(SCHEMA.names), friends, followers)


def _places(random: np.random.Generator, count: int) -> pa.Table:
    shares = np.array(list(_KINDS.values())) / sum(_KINDS.values())
    kinds, streets = (
        random.choice(list(_KINDS), count, p=shares).tolist(),
        random.choice(_STREETS.split(), count),
    )
    total = len(_HUBS) + count
    return pa.table(
        {
            "place": [f"p{number}" for number in range(total)],
            "lat": (52.37 + random.normal(0, 0.015, total)).round(6),
            "lon": (4.90 + random.normal(0, 0.025, total)).round(6),
            "category": ["Hub"] * len(_HUBS) + kinds,
            "name": _HUBS + [f"{street} {kind}" for street, kind in zip(streets, kinds, strict=True)],
        }
    )
