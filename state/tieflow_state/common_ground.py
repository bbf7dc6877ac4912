"""The places that each of some pairs share, and what happened there: three reads, however many pairs."""

from dataclasses import dataclass

import numpy as np

from tieflow_state import shares as kernels
from tieflow_state.archive import REMAINDER, Archive
from tieflow_state.arrays import Array, Ragged
from tieflow_state.parameters import Limits, Period, Scoring
from tieflow_state.peaks import Peaks
from tieflow_state.places import Places
from tieflow_state.scene import Scene, chain_contacts
from tieflow_state.scores import grace_ms
from tieflow_state.shard import Shard
from tieflow_state.store import View
from tieflow_state.users import ascending_set, read_users

_NO_BUCKETS = Ragged.blank(0)


@dataclass(slots=True)
class CommonGround:
    """`tieflow_state.shares` says what ends and shares are."""

    ends: Array
    """Digests."""
    known: set[str]
    """The ids of those ends that the store has."""
    scene: Scene
    shares: Array
    rows: Ragged
    """Per share, sorted (time, end, weight) rows. At a tabled place, a row may stand for many check-ins."""
    limits: Limits

    @classmethod
    def read(cls, view: View, ends: Array, period: Period, peaks: Peaks | None = None) -> "CommonGround":
        """GEOSO needs `peaks`."""
        limits, users, known = view.manifest.parameters.limits, ascending_set(ends), set()
        scenes, shares, rows = [], [], []
        for shard in view.shards:
            ids, visited = read_users(shard, users)
            known.update(ids)
            digests, found = kernels.blank_shares(ends, users, visited.offsets, visited.values)
            scenes.append(scene := Scene.read(shard, digests, period, limits, peaks))
            rows.append(_fill(found, ends, shard, scene.places, limits))
            shares.append(found)
        all_rows = rows[0] if len(rows) == 1 else Ragged.chain(rows)
        return cls(ends, known, Scene.chain(scenes), chain_contacts(shares, scenes), all_rows, limits)

    def scores(self, scoring: Scoring, tie_weights: Array) -> tuple[Array, Array]:
        """A `TIE` per pair, and per end its `INFLUENCE` on the other."""
        return kernels.score_shares(
            self.shares, len(self.ends) // 2, tie_weights, self.scene.weights, self.scene.peaks,
            float(scoring.q), grace_ms(scoring, self.limits), float(scoring.epsilon),
        )  # fmt: skip


def _fill(shares: Array, ends: Array, shard: Shard, places: Places, limits: Limits) -> Ragged:
    """Fill in blank shares, and return their rows."""
    buckets, (codes, sealed, tabled) = _NO_BUCKETS, kernels.wanted_buckets(shares, ends, places.heads)
    if len(sealed):
        archive = Archive(shard, places)
        keys = archive.keys(b"b", (codes >> 32).tolist(), (codes & 0xFFFFFFFF).tolist())
        if len(tabled):
            buckets = _read_with_tables(archive, sealed, keys, shares, ends, tabled)
        else:
            buckets = Ragged.of_bytes(archive.get(sealed, keys))
    windows = places.windows
    offsets, rows = kernels.rows_of_shares(
        shares, ends, places.heads, windows.offsets, windows.values, codes, buckets.offsets, buckets.values
    )
    kernels.fill_shares(shares, offsets, rows, *limits)
    return Ragged(offsets, rows)


def _read_with_tables(
    archive: Archive, sealed: Array, keys: list[bytes], shares: Array, ends: Array, tabled: Array
) -> Ragged:
    """Returns the buckets at `keys`, and adds to the `tabled` shares what those leave out."""
    some = shares.take(tabled)
    wanted = archive.keys(b"r", some["place"].tolist(), ends[2 * some["other"]].tolist())
    numbers: dict[bytes, int] = {}
    tables = np.array([numbers.setdefault(key, len(numbers)) for key in wanted])
    values = archive.get(sealed, [*keys, *numbers])
    stored = Ragged.of_bytes(values[len(keys) :])
    offsets, remainders = stored.offsets // REMAINDER.itemsize, stored.values.view(REMAINDER)
    kernels.add_remainders(shares, ends, tabled, tables, offsets, remainders)
    return Ragged.of_bytes(values[: len(keys)])
