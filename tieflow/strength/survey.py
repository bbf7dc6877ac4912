"""Everyone's profile, worked out from a history, and with it the strength of any of its pairs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from tieflow.strength.circles import link, nominate
from tieflow.strength.haunts import Haunts
from tieflow.strength.measures import SHARPNESS, Extent, measure
from tieflow.strength.prediction import ALONE, HEAD, predict
from tieflow.strength.profiles import LINK, PROFILE, Profiles, surround
from tieflow.strength.surroundings import measure_surroundings
from tieflow.strength.weights import Weights, shipped
from tieflow_state.arrays import Array
from tieflow_state.history import History
from tieflow_state.network import Network
from tieflow_state.parameters import Scoring

_PAIRS_PER_TASK = 1 << 15


@dataclass(frozen=True)
class Survey:
    """Pairs are given as two arrays of the history's user numbers."""

    haunts: Haunts
    profiles: Profiles
    extent: Extent
    sketch: Weights
    nominees: tuple[Array, Array]

    @classmethod
    def of(cls, history: History, sketch: Weights | None = None) -> "Survey":
        """The `alone` head of `sketch` infers the graph. Queries use the shipped one under every model."""
        user_count, times_ms = len(history.user_ids), history.times_ms
        haunts, rows = Haunts.of(history.offsets, times_ms, history.users, user_count, history.heads)
        with ThreadPoolExecutor(1) as background:
            nominees = background.submit(nominate, history, haunts, rows)
            surroundings = measure_surroundings(history, haunts, rows)
            heads = np.zeros(user_count, PROFILE)
            heads["checkins"] = np.bincount(history.users, minlength=user_count)
            heads["places"], heads["number"] = np.diff(haunts.offsets), np.arange(user_count)
            no_links = np.zeros(user_count + 1, np.int64), np.empty(0, LINK)
            profiles = Profiles(heads, *no_links, surroundings.offsets, surroundings.values)
            surround(haunts, history.place_digests, profiles)
        duration_ms = int(np.ptp(times_ms)) if len(times_ms) else 0
        extent = Extent(history.parameters.window_ms, int(np.count_nonzero(heads["checkins"])), duration_ms)
        return cls(haunts, profiles, extent, sketch or shipped(), nominees.result())._linked()

    def features(self, first: Array, second: Array) -> Array:
        return self._measured(first, second, lambda matrix: matrix)

    def strengths(self, weights: Weights, first: Array, second: Array) -> Array:
        return self._measured(first, second, lambda matrix: predict(weights, matrix))

    def _linked(self) -> "Survey":
        def tie_weights(matrix: Array) -> Array:
            matrix[:, HEAD] = ALONE
            return np.asarray(predict(self.sketch, matrix) ** SHARPNESS)

        heads = self.profiles.heads.copy()
        links, heads["ties"] = link(len(heads), *self.nominees, self._measured(*self.nominees, tie_weights))
        profiles = self.profiles._replace(heads=heads, link_offsets=links.offsets, links=links.values)
        return replace(self, profiles=profiles)

    def _measured(self, first: Array, second: Array, finish: Callable[[Array], Array]) -> Array:
        def task(start: int) -> Array:
            ends = (np.array(users[start : start + _PAIRS_PER_TASK], np.int32) for users in (first, second))
            return finish(measure(self.haunts, self.profiles, self.extent, self.sketch.packed[ALONE], *ends))

        with ThreadPoolExecutor(4) as pool:
            return np.concatenate(list(pool.map(task, range(0, max(1, len(first)), _PAIRS_PER_TASK))))


def features(history: History, pairs: Array | None = None) -> tuple[Array, Array]:
    """The pairs, as rows of two user numbers, and the matrix that `train` and `predict` take.

    By default these are all pairs that met, in the order of `Network.ties`. Any others may be given.
    """
    if pairs is None:
        ties = np.concatenate(list(Network(history).ties(Scoring())))
        pairs = np.column_stack([ties["user"], ties["other"]])
    return pairs, Survey.of(history).features(pairs[:, 0], pairs[:, 1])
