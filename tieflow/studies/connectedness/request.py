"""What a question about one place and a ranking of places have in common."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tieflow.query import Query
from tieflow.studies.connectedness.encounters import Encounters, Scorer
from tieflow.studies.connectedness.regressor import Fit
from tieflow.studies.connectedness.results import Figures
from tieflow.studies.connectedness.visits import Visits
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.parameters import Parameters

if TYPE_CHECKING:
    import pyarrow as pa

    from tieflow.query import QueryOptions
    from tieflow.studies.connectedness.labels import Labels


@dataclass(frozen=True)
class Request:
    options: "QueryOptions"
    query: Query
    at_ms: int | None
    chosen_gap_ms: int | None
    sample: int
    labels: "Labels | None"

    def gap_ms(self, parameters: Parameters) -> int:
        gap_ms = parameters.window_ms if self.chosen_gap_ms is None else self.chosen_gap_ms
        if not 0 < gap_ms <= 1 << 40:
            raise BadInput("the gap, which is the store's window unless given, must be from 1ms to 30 years")
        return gap_ms

    def learnt(self, visits: Visits, user_ids: "pa.Array") -> tuple[Scorer, Fit]:
        from tieflow.studies.connectedness.labels import predicting

        assert self.labels
        regressor = self.labels.teach(visits, user_ids)
        return predicting(regressor, visits), regressor.fit


def measure(encounters: Encounters, people: Array, sizes: Array, score: Scorer) -> Figures:
    sample = encounters.sample(sizes)
    return Figures(people, encounters.counts, sample.sizes, *sample.averages(score))
