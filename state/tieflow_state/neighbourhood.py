"""One user's scores with one other user, or with everyone, computed on demand from the live store."""

from dataclasses import dataclass

import numpy as np

from tieflow_state.archive import Archive
from tieflow_state.arrays import Array, distinct
from tieflow_state.evidence import Evidence
from tieflow_state.parameters import ALL_TIME, Limits, Period, Scoring
from tieflow_state.peaks import Peaks
from tieflow_state.places import Places, entropies
from tieflow_state.scores import INFLUENCE, TIE, grace_ms, sum_influences, sum_ties
from tieflow_state.shard import PLACES
from tieflow_state.store import View
from tieflow_state.timeline import peaks_of
from tieflow_state.users import in_both, look_up


@dataclass(slots=True)
class Neighbourhood:
    asked: Array
    """The digests of the one or two users that were asked about."""
    evidence: Evidence
    contacts: Array
    digests: Array
    """The user that each `other` stands for."""
    entropies: Array
    weights: Array
    """Per place, what a co-occurrence or a doublet there is worth."""
    peaks: Array
    peak_squares: int
    """Over all places of the store; within a period, only over those of `evidence`."""
    limits: Limits

    @classmethod
    def read(cls, view: View, ids: list[str], period: Period, peaks: Peaks | None = None) -> "Neighbourhood":
        """Of the first of one or two users. GEOSO needs `peaks`."""
        limits = view.manifest.parameters.limits
        asked, visited = look_up(view, ids)
        user, other = int(asked[0]), int(asked[1]) if len(ids) > 1 else None
        parts, place_peaks, peak_squares = [], [], 0
        for shard, lists in zip(view.shards, visited, strict=True):
            digests = distinct(lists[0]) if other is None else in_both(*lists)
            if peaks and period == ALL_TIME:
                places, found, squares = peaks.read(shard, digests, limits)
            else:
                places = Places.of(shard.fetch(PLACES, digests).records)
                found, squares = np.zeros(len(places), np.int64), 0
                if peaks:
                    found = peaks_of(Archive(shard, places).all_rows(period), limits)
                    squares = int(found @ found)
            parts.append(Evidence.read(shard, places, user, other, period))
            place_peaks.append(found)
            peak_squares += squares
        evidence = Evidence.chain(parts)
        contacts, others = evidence.contacts(user, limits)
        entropy = entropies(evidence.places.heads)
        all_peaks = np.concatenate(place_peaks)
        return cls(
            asked, evidence, contacts, others, entropy, np.exp(-entropy), all_peaks, peak_squares, limits
        )

    def ties(self, scoring: Scoring, weights: Array | None = None) -> Array:
        """A `TIE` with each user who was met. `weights` are per place, in place of exp(-entropy)."""
        weights = self.weights if weights is None else weights
        slots, ties = np.empty(len(self.digests), np.int64), np.empty(len(self.digests), TIE)
        return ties[: sum_ties(0, self.contacts, -1, weights, self.peaks, float(scoring.q), slots, ties)]

    def influences(self, scoring: Scoring, outgoing: bool) -> Array:
        """An `INFLUENCE` on each follower, or of each leader."""
        slots, found = np.empty(len(self.digests), np.int64), np.empty(len(self.digests), INFLUENCE)
        grace, epsilon = grace_ms(scoring, self.limits), float(scoring.epsilon)
        return found[: sum_influences(0, self.contacts, outgoing, self.weights, grace, epsilon, slots, found)]
