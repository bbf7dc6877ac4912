"""What strength knows of a user that no query could read quickly. A profile holds no id."""

from typing import NamedTuple

import numpy as np

from tieflow.strength.haunts import Haunts
from tieflow_state.arrays import Array, Ragged
from tieflow_state.compiler import kernel
from tieflow_state.pages import Records, Table

# The head as counters, ties and then circle as text, surroundings as rows. Its pages never split.
PROFILES = Table(b"t", counter_words=3, row_words=3, records_per_page=4, sized_by="users")

PROFILE = np.dtype(
    [
        ("checkins", "<i8"),  # 0 for a user that the table has not seen
        ("places", "<i8"),
        ("number", "<i4"),  # what links call this user
        ("ties", "<i4"),  # how many of the links are ties; the rest are the circle
    ]
)

LINK = np.dtype([("user", "<i4"), ("weight", "<f4")])

# Means over a user's visits to a place where they met someone. Bounds are inclusive.
SURROUNDINGS = np.dtype(
    [
        ("place", "<i8"),  # a digest
        ("company", "<f4"),  # distinct other users there within the window, either side
        ("calm", "<f4"),  # 1 / other check-ins there within a week, either side; at most 1
        ("rush", "<f8"),  # the user's own check-ins anywhere within the window, this one included
    ]
)


class Profiles(NamedTuple):
    """By user. Ties and circles ascend by `user`, surroundings by `place`."""

    heads: Array
    link_offsets: Array
    links: Array
    surrounding_offsets: Array
    surroundings: Array

    @classmethod
    def of(cls, records: Records, positions: Array) -> "Profiles":
        links, surroundings = records.text.take(positions), records.rows.take(positions)
        return cls(
            records.counters.take(positions, axis=0).reshape(-1).view(PROFILE),
            links.offsets // LINK.itemsize,
            links.values.view(LINK),
            surroundings.offsets,
            surroundings.values.reshape(-1).view(SURROUNDINGS),
        )

    def records(self, digests: Array, version: int) -> Records:
        """Given each user's digest."""
        order = digests.argsort()
        return Records(
            digests[order],
            self.heads[order].view(np.int64).reshape(-1, PROFILES.counter_words),
            Ragged(self.link_offsets * LINK.itemsize, self.links.view(np.uint8)).take(order),
            Ragged(self.surrounding_offsets, self.surroundings.view(np.int64).reshape(-1, 3)).take(order),
            np.full(len(order), version),
            np.ones(len(order), np.int64),
        )


@kernel
def surround(haunts: Haunts, place_digests: Array, profiles: Profiles) -> None:
    """Copy to each haunt the surroundings that its user's profile has for it."""
    for user in range(len(haunts.offsets) - 1):
        stop = profiles.surrounding_offsets[user + 1]
        for at in range(haunts.offsets[user], haunts.offsets[user + 1]):
            place, low, high = place_digests[haunts.places[at]], profiles.surrounding_offsets[user], stop
            while low < high:
                middle = (low + high) // 2
                low, high = (
                    (middle + 1, high) if profiles.surroundings[middle].place < place else (low, middle)
                )
            if low < stop and profiles.surroundings[low].place == place:
                haunt, known = haunts.records[at], profiles.surroundings[low]
                haunt.company, haunt.calm, haunt.rush = known.company, known.calm, known.rush
