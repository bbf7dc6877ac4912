"""The places that a query is about, as they are in its period, with what the scores weigh them by."""

from dataclasses import dataclass

import numpy as np

from tieflow_state.archive import Archive
from tieflow_state.arrays import Array
from tieflow_state.parameters import ALL_TIME, Limits, Period
from tieflow_state.peaks import Peaks
from tieflow_state.places import Places, entropies, recount
from tieflow_state.shard import PLACES, Shard
from tieflow_state.timeline import number_users, peaks_of


@dataclass(slots=True)
class Scene:
    places: Places
    """Within a period, nothing is sealed: the windows hold all its check-ins, and the heads count them."""
    entropies: Array
    weights: Array
    """What a co-occurrence or a doublet at each place is worth."""
    peaks: Array
    peak_squares: int
    """Over all places of the store; within a period, only over these."""

    @classmethod
    def read(
        cls, shard: Shard, digests: Array, period: Period, limits: Limits, peaks: Peaks | None
    ) -> "Scene":
        """Of ascending digests. GEOSO needs `peaks`."""
        if peaks and period == ALL_TIME:
            places, found, squares = peaks.read(shard, digests, limits)
        else:
            places = Places.of(shard.fetch(PLACES, digests).records)
            if period != ALL_TIME:
                _narrow(shard, places, period)
            found = peaks_of(places.windows, limits) if peaks else np.zeros(len(digests), np.int64)
            squares = int(found @ found) if peaks else 0
        entropy = entropies(places.heads)
        return cls(places, entropy, np.exp(-entropy), found, squares)

    @classmethod
    def chain(cls, parts: list["Scene"]) -> "Scene":
        """The places of several shards, one shard after another."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            Places.chain([part.places for part in parts]),
            np.concatenate([part.entropies for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.peaks for part in parts]),
            sum(part.peak_squares for part in parts),
        )


def chain_contacts(parts: list[Array], scenes: list[Scene]) -> Array:
    """The contacts of several scenes, with their places numbered as in `Scene.chain`."""
    if len(parts) == 1:
        return parts[0]
    contacts = np.concatenate(parts, dtype=parts[0].dtype)
    starts = np.cumsum([0, *(len(scene.places) for scene in scenes[:-1])])
    contacts["place"] += np.repeat(starts, [len(part) for part in parts])
    return contacts


def _narrow(shard: Shard, places: Places, period: Period) -> None:
    places.windows = rows = Archive(shard, places).all_rows(period)
    numbers, digests = number_users(rows.values)
    recount(rows.offsets, numbers, len(digests), places.heads)
    places.heads["sealed"] = places.heads["tabled"] = 0
