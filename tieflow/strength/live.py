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
    heads, digests = ground.scene.places.heads.take(at), ground.scene.places.digests[at]
    times_ms, users = rows.values[:, TIME].copy(), rows.values[:, USER].astype(np.int32)
    haunts, _ = Haunts.of(rows.offsets, times_ms, users, len(ends), heads)
    if heads["tabled"].any():
        _add_tabled(haunts, heads, ground.shares, rows.offsets, rows.values)
    window_ms = ground.limits.window_ms
    return excerpt_features(haunts, digests, excerpt, window_ms, ends[::2].copy(), ends[1::2].copy())


def excerpt_features(
    haunts: Haunts, place_digests: Array, excerpt: Excerpt, window_ms: int, first: Array, second: Array
) -> Array:
    """Of pairs of users who have the same numbers in the haunts as in the excerpt."""
    profiles, header = excerpt
    surround(haunts, place_digests, profiles)
    extent = Extent(window_ms, header.users, header.latest_ms - header.earliest_ms)
    return measure(haunts, profiles, extent, shipped().packed[ALONE], first, second)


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
