"""What `homes` gives."""

import os
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow import exporting
from tieflow.friends import Origin
from tieflow.studies.areas import Division, feature_collection
from tieflow.studies.homes.accuracy import Accuracy
from tieflow.studies.homes.snapshots import SnapshotScore
from tieflow.tables import plain
from tieflow_state.arrays import Array, Ragged
from tieflow_state.columns import to_arrow, to_strings
from tieflow_state.errors import UnknownUser
from tieflow_stream.ids import clean_id

if TYPE_CHECKING:
    from tieflow.client import Id


@dataclass(frozen=True)
class Home:
    user: str
    region: str | None
    source: Literal["checkins", "friends"] | None
    support: int | None
    """How many of the user's check-ins, or of their friends, are in the region."""


@dataclass(frozen=True)
class HomeRegion:
    region: str
    users: int
    by_checkins: int
    by_friends: int


class Placed(NamedTuple):
    users: pa.RecordBatch
    division: Division


@dataclass
class Homes:
    users: int
    by_checkins: int
    by_friends: int
    checkins_outside: int
    """Check-ins at places that are in no region."""
    friends: Origin
    friendships: int
    accuracy: Accuracy
    """Of the friends' vote, leaving one user out at a time."""
    baseline: Accuracy
    """Of always guessing the most populous region."""
    regions: list[HomeRegion]
    """The most populous first."""
    snapshots: list[SnapshotScore]
    placed: InitVar[Placed]

    def __post_init__(self, placed: Placed) -> None:
        self._placed = placed

    def home(self, user: "Id") -> Home:
        users, name = self._placed.users, clean_id(user)
        rows = pc.indices_nonzero(pc.equal(users["user"].dictionary, _texts(name)[0]))
        if not len(rows):
            raise UnknownUser(name)
        return Home(**users.take(rows).to_pylist()[0])

    def table(self) -> pa.Table:
        """Every user's `Home`."""
        return pa.Table.from_batches([plain(self._placed.users)])

    def export(self, out: str | os.PathLike[str]) -> int:
        """Write `table` to a .parquet or .csv file."""
        return exporting.write("homes", iter([self._placed.users]), Path(out))

    def geojson(self) -> dict[str, Any]:
        return feature_collection(self._placed.division, map(vars, self.regions))


def user_table(
    user_ids: pa.Array, division: Division, known: Array, checkins: Array, guessed: Array, votes: Array
) -> pa.RecordBatch:
    regions = np.maximum(known, guessed)
    sources = to_arrow((known < 0).astype(np.int32), valid=regions >= 0)
    return pa.record_batch(
        {
            "user": pa.DictionaryArray.from_arrays(to_arrow(np.arange(len(known), dtype=np.int32)), user_ids),
            "region": division.named(regions),
            "source": pa.DictionaryArray.from_arrays(sources, _texts("checkins", "friends")),
            "support": to_arrow(np.where(known < 0, votes, checkins), valid=regions >= 0),
        }
    )


def _texts(*texts: str) -> pa.Array:
    return to_strings(Ragged.of_bytes([text.encode() for text in texts]))
