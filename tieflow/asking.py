"""Questions about one user or one pair, answered from the live store in a few reads."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from tieflow import rankings
from tieflow.pairs import Detail, Pair, score_pair
from tieflow.query import Query
from tieflow.strength.prediction import predict, reasons
from tieflow_state.arrays import Array
from tieflow_state.neighbourhood import Neighbourhood
from tieflow_state.parameters import ALL_TIME
from tieflow_state.peaks import Peaks
from tieflow_state.store import Store, View

if TYPE_CHECKING:
    from tieflow.strength.live import LiveFeatures


class Asker:
    """Holds what one client keeps between questions."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._peaks = Peaks()

    def pair(self, ids: list[str], query: Query, detail: Detail) -> Pair:
        def read(view: View) -> Pair:
            around = self._around(view, ids, query, detail.geoso)
            pair = score_pair(ids, around, query, detail)
            if detail.strength:
                weights = query.strength_weights
                pair.strength_note = weights.objection(around.limits.window_ms)
                if not pair.strength_note:
                    matrix = self._features.of(view, ids, around, around.asked[1:], query.period)
                    pair.strength = predict(weights, matrix).item()
                    pair.strength_reasons = reasons(weights, matrix[0]) if detail.explain else None
            return pair

        return self.store.read(read)

    def top(self, user: str, by: rankings.By, k: int, query: Query) -> list[rankings.RankedUser]:
        def read(view: View) -> list[rankings.RankedUser]:
            def strengths(others: Array) -> Array:
                matrix = self._features.of(view, [user], around, others, query.period)
                return predict(query.strength_weights, matrix)

            around = self._around(view, [user], query, by == "geoso_distance")
            return rankings.top_of_user(view, around, by, k, query, strengths)

        return self.store.read(read)

    @cached_property
    def _features(self) -> "LiveFeatures":
        from tieflow.strength.live import LiveFeatures

        return LiveFeatures(self.store)

    def _around(self, view: View, ids: list[str], query: Query, geoso: bool) -> Neighbourhood:
        around = Neighbourhood.read(view, ids, query.period, self._peaks if geoso else None)
        if geoso and query.period != ALL_TIME:
            from tieflow_state.history import History
            from tieflow_state.network import Network

            network = Network(History.load(self.store, query.period))
            elsewhere = network.peak_squares(leaving_out=around.evidence.places.digests)
            return replace(around, peak_squares=around.peak_squares + elsewhere)
        return around
