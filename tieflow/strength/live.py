"""The features of pairs on demand: their own evidence from the live store, the rest from stored profiles."""

import numpy as np

from tieflow.strength.haunts import Haunts
from tieflow.strength.measures import Extent, measure
from tieflow.strength.prediction import ALONE
from tieflow.strength.profiles import surround
from tieflow.strength.table import Excerpt
from tieflow.strength.weights import shipped
from tieflow_state.archive import WEIGHT
from tieflow_state.arrays import Array, find
from tieflow_state.common_ground import CommonGround
from tieflow_state.compiler import kernel
from tieflow_state.timeline import TIME, USER


def live_features(ground: CommonGround, excerpt: Excerpt) -> Array:
    """A row per pair. The excerpt has a profile per end."""
    rows, ends, at = ground.rows, np.arange(len(ground.ends), dtype=np.int32), ground.shares["place"]
    heads, (profiles, header) = ground.scene.places.heads.take(at), excerpt
    times_ms, users = rows.values[:, TIME].copy(), rows.values[:, USER].astype(np.int32)
    haunts, _ = Haunts.of(rows.offsets, times_ms, users, len(ends), heads)
    if heads["tabled"].any():
        _add_tabled(haunts, heads, ground.shares, rows.offsets, rows.values)
    surround(haunts, ground.scene.places.digests[at], profiles)
    extent = Extent(ground.limits.window_ms, header.users, header.latest_ms - header.earliest_ms)
    return measure(haunts, profiles, extent, shipped().packed[ALONE], ends[::2].copy(), ends[1::2].copy())


@kernel
def _add_tabled(haunts: Haunts, heads: Array, shares: Array, offsets: Array, rows: Array) -> None:
    """Tell the haunts at tabled places of the visits and co-occurrences that their rows leave out."""
    for at, share in enumerate(shares):
        if heads[at].tabled:
            for row in rows[offsets[at] : offsets[at + 1]]:
                start, stop = haunts.offsets[row[USER]], haunts.offsets[row[USER] + 1]
                haunt = haunts.records[start + find(haunts.places[start:stop], at)]
                haunt.untold += row[WEIGHT] - 1
                haunt.told = share.halves // 2
