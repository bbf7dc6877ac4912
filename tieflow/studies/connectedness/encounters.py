"""Counting, sampling and averaging over encounters, without listing those of a crowd.

An encounter is two visits that overlap. At one moment, each pair of the people present has exactly one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tieflow.pair_keys import ends_of, pair_keys
from tieflow.studies.connectedness.visits import Visits
from tieflow_state.arrays import Array, Ragged, distinct
from tieflow_state.compiler import kernel
from tieflow_state.errors import BadInput

Scorer = Callable[[Array, Array], Array]
"""The tie strength of each pair of visitors; NaN for a pair that has just left the store."""

MOST_VISITS_OVER_STEPS = 20_000_000


@dataclass(frozen=True)
class Encounters:
    """Visits in groups, such as places or steps of time. Each group is in order of arrival."""

    offsets: Array
    visitors: Array
    before: Array
    """Visit i meets the next `before[i + 1] - before[i]` visits, which numbers all encounters."""

    @classmethod
    def of(cls, visits: Visits, members: Array, groups: Array, group_count: int) -> "Encounters":
        """Visit `members[i]` belongs to `groups[i]`."""
        order = np.lexsort([visits.starts_ms[members], groups])
        members, offsets = members[order], groups[order].searchsorted(np.arange(group_count + 1))
        before = _count(offsets, visits.starts_ms[members], visits.ends_ms[members])
        return cls(offsets, visits.visitors[members], before)

    @classmethod
    def by_place(cls, visits: Visits, place_count: int, at_ms: int | None = None) -> "Encounters":
        members = np.arange(len(visits.visitors))
        if at_ms is not None:
            members = members[(visits.starts_ms <= at_ms) & (at_ms <= visits.ends_ms)]
        return cls.of(visits, members, visits.places[visits.visitors[members]], place_count)

    @classmethod
    def by_step(cls, visits: Visits, start_ms: int, step_ms: int, step_count: int) -> "Encounters":
        """Of one place. An encounter counts in every step that it reaches into."""
        first = (visits.starts_ms - start_ms) // step_ms
        lengths = np.minimum((visits.ends_ms - start_ms) // step_ms + 1, step_count) - first
        if lengths.sum() > MOST_VISITS_OVER_STEPS:
            raise BadInput("the steps are too short for so many visits; choose longer ones, or a period")
        members, nth = _spread(lengths)
        return cls.of(visits, members, first[members] + nth, step_count)

    @property
    def counts(self) -> Array:
        return np.diff(self.before[self.offsets])

    def people(self, in_company: bool = False) -> Array:
        """Per group, how many different users came, or how many of them met someone."""
        kept = _in_company(self.before) if in_company else slice(None)
        codes = (Ragged(self.offsets, self.visitors).owners << 32 | self.visitors)[kept]
        return np.bincount(distinct(codes) >> 32, minlength=len(self.offsets) - 1)

    def merged(self) -> "Encounters":
        """The same encounters as one group."""
        return replace(self, offsets=self.offsets[[0, -1]])

    def sample(self, sizes: Array) -> "Sample":
        """Each group's encounters are cut into so many even stretches, and one is drawn from each."""
        counts = self.counts
        sizes = np.minimum(sizes, counts)
        groups, nth = _spread(sizes)
        counts, parts = counts[groups], sizes[groups]
        low, high = nth * counts // parts, (nth + 1) * counts // parts
        # The same draws for every group and run, so that an answer depends on its own check-ins alone.
        draws = np.random.default_rng(0).random(sizes.max(initial=0))[nth]
        numbers = self.before[self.offsets[groups]] + low + (draws * (high - low)).astype(np.int64)
        earlier = self.before.searchsorted(numbers, "right") - 1
        a, b = self.visitors[earlier], self.visitors[earlier + 1 + numbers - self.before[earlier]]
        return Sample(sizes, groups, pair_keys(a, b), high - low)


@dataclass(frozen=True)
class Sample:
    sizes: Array
    """Per group."""
    groups: Array
    pairs: Array
    """The `pair_keys` of visitors."""
    weights: Array
    """How many encounters each stands for."""

    def averages(self, score: Scorer) -> tuple[Array, Array]:
        """Per group, the mean tie strength and its standard error. NaN where nobody met."""
        pairs = distinct(self.pairs)
        scores = score(*ends_of(pairs))[pairs.searchsorted(self.pairs)]
        weights, scores = np.where(np.isnan(scores), 0.0, self.weights), np.nan_to_num(scores)

        def summed(values: Array) -> Array:
            return np.bincount(self.groups, values, len(self.sizes))

        with np.errstate(invalid="ignore", divide="ignore"):
            totals = summed(weights)
            means = summed(weights * scores) / totals
            variances = summed((scores - means[self.groups]) ** 2) / np.maximum(self.sizes - 1, 1)
            return means, np.sqrt(variances * summed(weights * (weights - 1))) / totals


def _spread(lengths: Array) -> tuple[Array, Array]:
    """Each position as often as its length says, and which of its repeats each is."""
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - (lengths.cumsum() - lengths)[owners]


def _in_company(before: Array) -> Array:
    positions, met = np.arange(len(before) - 1), np.diff(before)
    reach = np.maximum.accumulate(np.where(met > 0, positions + met, -1))
    return np.asarray(reach >= positions)


@kernel
def _count(offsets: Array, starts_ms: Array, ends_ms: Array) -> Array:
    before = np.zeros(len(starts_ms) + 1, np.int64)
    for group in range(len(offsets) - 1):
        for visit in range(offsets[group], offsets[group + 1]):
            low, high = visit + 1, offsets[group + 1]
            while low < high:
                middle = (low + high) // 2
                if starts_ms[middle] <= ends_ms[visit]:
                    low = middle + 1
                else:
                    high = middle
            before[visit + 1] = before[visit] + low - visit - 1
    return before
