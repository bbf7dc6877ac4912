"""Known tie strengths, and the regressor that they teach."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow.pair_keys import ends_of, pair_keys
from tieflow.studies.connectedness.encounters import Encounters, Scorer
from tieflow.studies.connectedness.features import FEATURES, features
from tieflow.studies.connectedness.regressor import FOLDS, Regressor, learn
from tieflow.studies.connectedness.visits import Visits
from tieflow_state.arrays import Array, distinct, grouped, runs
from tieflow_state.columns import to_numpy
from tieflow_state.errors import BadInput
from tieflow_stream.reading import ReadOptions, Role, read_friends, read_table
from tieflow_stream.reading.options import DEFAULTS
from tieflow_stream.reading.roles import FRIEND_ROLES

if TYPE_CHECKING:
    from tieflow_stream.reading import Source

LEAST_PAIRS = 2 * FOLDS
MOST_PAIRS = 100_000
_GREATEST_STRENGTH = 1e12
_PAIRS_PER_BATCH = 1 << 20
_STRENGTH = Role("strength", "number", ("tiestrength", "closeness"), ("weight", "score", "label", "value"))


def read_labels(source: "Source", options: ReadOptions = DEFAULTS) -> pa.Table:
    """Columns `a`, `b` and `strength`, as listed."""
    return read_table(source, (*FRIEND_ROLES, _STRENGTH), options)


@dataclass(frozen=True)
class Labels:
    """A table of tie strengths, or a friend list, in which a pair is 1 if listed and else 0."""

    table: pa.Table

    @classmethod
    def read(cls, labels: "Source | None", friends: "Source | None") -> "Labels":
        return cls(read_labels(labels) if friends is None else read_friends(friends))

    @property
    def is_friend_list(self) -> bool:
        return "strength" not in self.table.column_names

    def teach(self, visits: Visits, user_ids: pa.Array, among: tuple[str, ...] = FEATURES) -> Regressor:
        """Learn from the labelled pairs that had an encounter, once for each place where they had one."""
        listed, strengths = self._numbered(user_ids)
        pairs = _met(visits) if self.is_friend_list else _met_among(visits, listed)
        users = pair_keys(*(visits.users[end] for end in ends_of(pairs)))
        known = np.isin(users, listed) * 1.0 if self.is_friend_list else strengths[listed.searchsorted(users)]
        ties = distinct(users)
        if len(ties) < LEAST_PAIRS:
            raise BadInput(
                f"learning takes {LEAST_PAIRS} labelled pairs whose visits overlap, and there are "
                f"{len(ties)}; without labels, strength is averaged instead"
            )
        if known.min() == known.max():
            raise BadInput(
                f"all {len(ties):,} labelled pairs whose visits overlap have tie strength {known[0]:g}, so "
                "there is nothing to learn; do the labels use the ids of the check-ins?"
            )
        # A pair stays in one fold wherever it met, so that no fold is tested on a tie that it was taught.
        folds = np.random.default_rng(0).permutation(len(ties))[ties.searchsorted(users)] % FOLDS
        return learn(features(visits, *ends_of(pairs)), known, folds, among)

    def _numbered(self, user_ids: pa.Array) -> tuple[Array, Array]:
        """Ascending pairs of known users. A pair that is listed more than once gets its mean."""
        found = (pc.index_in(self.table[end].cast(pa.large_string()), user_ids) for end in "ab")
        a, b = (to_numpy(numbers, np.int32, null=-1) for numbers in found)
        strengths = np.ones(len(a)) if self.is_friend_list else to_numpy(self.table["strength"], np.float64)
        if not (np.abs(strengths) <= _GREATEST_STRENGTH).all():
            raise BadInput(f"a tie strength must lie within ±{_GREATEST_STRENGTH:g}")
        kept = (a >= 0) & (b >= 0) & (a != b)
        pairs, rows = np.unique(pair_keys(a, b)[kept], return_inverse=True)
        return pairs, np.bincount(rows, strengths[kept]) / np.bincount(rows)


def predicting(regressor: Regressor, visits: Visits) -> Scorer:
    def score(first: Array, second: Array) -> Array:
        batches = (slice(at, at + _PAIRS_PER_BATCH) for at in range(0, len(first) + 1, _PAIRS_PER_BATCH))
        return np.concatenate([regressor.predict(features(visits, first[at], second[at])) for at in batches])

    return score


def _met(visits: Visits) -> Array:
    """The pairs of visitors in a sample of all encounters."""
    encounters = Encounters.by_place(visits, int(visits.places.max(initial=0)) + 1).merged()
    return distinct(encounters.sample(np.array([MOST_PAIRS])).pairs)


def _met_among(visits: Visits, listed: Array) -> Array:
    """The pairs of visitors who met and whose users are listed. In a crowd, a sample would miss them."""
    user_count = 1 + max(int(visits.users.max(initial=0)), int((listed & 0xFFFFFFFF).max(initial=0)))
    haunts, codes = grouped(visits.users, user_count), visits.places << 32 | visits.users
    found = [np.empty(0, np.int64)]
    listed = np.random.default_rng(0).permutation(listed)
    for some in np.split(listed, runs(haunts.lengths[listed >> 32].cumsum() // _PAIRS_PER_BATCH)[1:-1]):
        first = haunts.take(some >> 32)
        wanted = visits.places[first.values] << 32 | some[first.owners] & 0xFFFFFFFF
        second = np.minimum(codes.searchsorted(wanted), len(codes) - 1)
        a, b = (end[codes[second] == wanted] for end in (first.values, second))
        found.append((a << 32 | b)[features(visits, a, b)[:, FEATURES.index("encounters")] > 0])
        if sum(map(len, found)) >= MOST_PAIRS:
            break
    return np.concatenate(found)[:MOST_PAIRS]
