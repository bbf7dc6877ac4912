"""GEOSO's master vector: each place's peak, the most co-occurrences that any pair has there.

Agents keep the peak of a place that fits its window, and a shard's sum of their squares. The peak of a
sealed place can be quadratic in its crowd, so it is found only when asked for, and kept by version.
"""

import numpy as np

from tieflow_state.archive import SEALED_PLACES, Archive, portions
from tieflow_state.arrays import Array, distinct, joined
from tieflow_state.parameters import Limits
from tieflow_state.places import Places
from tieflow_state.shard import PLACES, Moved, Shard
from tieflow_state.timeline import peaks_of


class Peaks:
    def __init__(self) -> None:
        self._known: dict[int, tuple[int, int]] = {}
        """Per sealed place, its version and peak."""

    def read(self, shard: Shard, digests: Array, limits: Limits) -> tuple[Places, Array, int]:
        """Some places, their peaks, and the sum of squared peaks over the shard, all of one moment."""
        keys = [shard.key(SEALED_PLACES), shard.key("peak_squares")]
        listed = shard.get(keys)[0]
        fetched = shard.fetch(PLACES, distinct(np.append(digests, joined([listed]))), also=keys)
        if fetched.also[0] != listed:
            raise Moved
        places = Places.of(fetched.records)
        sealed = places.heads["sealed"].nonzero()[0]
        peaks = places.heads["peak"].astype(np.int64)
        peaks[sealed] = self._of_sealed(shard, places.take(sealed), limits)
        wanted = places.digests.searchsorted(digests)
        return (
            places.take(wanted),
            peaks[wanted],
            int(fetched.also[1] or 0) + int(peaks[sealed] @ peaks[sealed]),
        )

    def _of_sealed(self, shard: Shard, places: Places, limits: Limits) -> list[int]:
        digests, versions = places.digests.tolist(), places.versions.tolist()
        known = {digest: self._known.get(digest, (0, 0)) for digest in digests}
        changed = [at for at, digest in enumerate(digests) if known[digest][0] != versions[at]]
        for some in portions(places.take(np.array(changed, np.int64))):
            peaks = peaks_of(Archive(shard, some).all_rows(), limits).tolist()
            found = dict(
                zip(some.digests.tolist(), zip(some.versions.tolist(), peaks, strict=True), strict=True)
            )
            known |= found
            self._known |= found
        return [peak for _, peak in known.values()]
