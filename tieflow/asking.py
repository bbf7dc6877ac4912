"""Questions about some pairs or one user, answered from the live store in a few reads."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from tieflow import rankings, strength
from tieflow.pairs import Detail, Pair, score_pairs
from tieflow.query import Query
from tieflow.strength.prediction import predict, reasons
from tieflow_state.arrays import Array
from tieflow_state.common_ground import CommonGround
from tieflow_state.errors import UnknownUser
from tieflow_state.neighbourhood import Neighbourhood
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.peaks import Peaks
from tieflow_state.scene import Scene
from tieflow_state.store import Store, View

if TYPE_CHECKING:
    from tieflow.strength.table import Table
    from tieflow_state.network import Network

# Few enough that one read does not hold up a Redis's other clients.
PAIRS_PER_READ = 256


class Asker:
    """Holds what one client keeps between questions."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._peaks = Peaks()

    def pairs(self, ids: list[str], query: Query, detail: Detail) -> list[Pair | UnknownUser]:
        """`ids` has two for each pair."""
        network = self._network(query.period) if detail.geoso else None
        answers = []
        for start in range(0, len(ids), 2 * PAIRS_PER_READ):
            some = ids[start : start + 2 * PAIRS_PER_READ]
            answers += self.store.read(partial(self._pairs, some, query, detail, network))
        return answers

    def top(self, user: str, by: rankings.By, k: int, query: Query) -> list[rankings.RankedUser]:
        def read(view: View) -> list[rankings.RankedUser]:
            around = Neighbourhood.read(view, user, query.period, self._peaks if geoso else None)
            _add_peaks_elsewhere(around.scene, network)
            return rankings.top_of_user(
                view, around, by, k, query, partial(self._strengths, around.user, query)
            )

        geoso = by == "geoso_distance"
        network = self._network(query.period) if geoso else None
        return self.store.read(read)

    def _pairs(
        self, ids: list[str], query: Query, detail: Detail, network: "Network | None", view: View
    ) -> list[Pair | UnknownUser]:
        ground = CommonGround.read(
            view, view.digest(ids), query.period, self._peaks if detail.geoso else None
        )
        _add_peaks_elsewhere(ground.scene, network)
        pairs = score_pairs(ids, ground, query, detail)
        known, ends = ground.known, zip(ids[::2], ids[1::2], strict=True)
        unknown = [a if a not in known else b if b not in known else None for a, b in ends]
        if detail.strength and not all(unknown):
            self._add_strength(pairs, view, ground, query, detail)
        return [UnknownUser(user) if user else pair for pair, user in zip(pairs, unknown, strict=True)]

    def _add_strength(
        self, pairs: list[Pair], view: View, ground: CommonGround, query: Query, detail: Detail
    ) -> None:
        weights = query.strength_weights
        read = self.table.read_if_ready if detail.strength == "if_ready" else self.table.read
        objection = weights.objection(ground.limits.window_ms)
        if objection or not (excerpt := read(view, ground.ends, query.period)):
            for pair in pairs:
                pair.strength_note = objection or "not ready; --strength works it out"
            return
        matrix = strength.live_features(ground, excerpt)
        for at, probability in enumerate(predict(weights, matrix).tolist()):
            pairs[at].strength = probability
            pairs[at].strength_reasons = reasons(weights, matrix[at]) if detail.explain else None

    def _strengths(self, user: int, query: Query, others: Array) -> Array:
        def read(ends: Array, view: View) -> Array:
            ground = CommonGround.read(view, ends, query.period)
            excerpt = self.table.read(view, ends, query.period)
            return predict(query.strength_weights, strength.live_features(ground, excerpt))

        pairs, strengths = np.column_stack([np.full(len(others), user), others]), np.empty(len(others))
        for start in range(0, len(others), PAIRS_PER_READ):
            some = slice(start, start + PAIRS_PER_READ)
            strengths[some] = self.store.read(partial(read, pairs[some].reshape(-1)))
        return strengths

    @cached_property
    def table(self) -> "Table":
        """The profiles behind strength."""
        from tieflow.strength.table import Table

        return Table(self.store)

    def _network(self, period: Period) -> "Network | None":
        """Stored peaks are of all time, so GEOSO within a period needs every place."""
        if period == ALL_TIME:
            return None
        from tieflow_state.history import History
        from tieflow_state.network import Network

        return Network(History.load(self.store, period))


def _add_peaks_elsewhere(scene: Scene, network: "Network | None") -> None:
    if network:
        scene.peak_squares += network.peak_squares(leaving_out=scene.places.digests)
