"""What `regions` gives."""

import os
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from scipy.sparse import csr_array

from tieflow import exporting
from tieflow.studies.areas import Division, feature_collection
from tieflow.studies.regions.forecasting import Forecast
from tieflow.studies.regions.homophily import Stability, modularity_terms
from tieflow.studies.regions.interactions import Origin
from tieflow.studies.regions.migration import Migration
from tieflow.studies.regions.tally import Shuffled
from tieflow.tables import plain
from tieflow_state.arrays import Array
from tieflow_state.columns import to_arrow


@dataclass(frozen=True)
class Flow:
    sender: str
    receiver: str
    weight: float


@dataclass(frozen=True)
class Region:
    region: str
    users: int
    sent: float
    received: float
    inside: float
    modularity: float
    """Its part of the whole."""
    forecast_share: float
    """The chance that the next user to join is here."""


class Mapped(NamedTuple):
    matrix: csr_array
    division: Division


@dataclass
class Regions:
    interactions: Origin
    users: int
    checkins_outside: int
    """Check-ins at places that are in no region."""
    weight: float
    weight_left_out: float
    """Of interactions with oneself, or with a user who has no region."""
    inside_share: float
    modularity: float
    shuffled: Shuffled
    social_entropy: float
    matrix_entropy: float
    """Social entropy without pooling the cells inside regions."""
    stability: list[Stability]
    forecast: Forecast | None
    migration: Migration | None
    flows: list[Flow]
    """The heaviest between different regions."""
    regions: list[Region]
    """The most populous first."""
    mapped: InitVar[Mapped]

    def __post_init__(self, mapped: Mapped) -> None:
        self._mapped = mapped

    def matrix(self) -> tuple[csr_array, list[str]]:
        """The weight from each region to each, and the regions' names."""
        return self._mapped.matrix, self._mapped.division.names

    def table(self) -> pa.Table:
        """Every `Flow`, those inside a region too."""
        return pa.Table.from_batches([plain(self._flows())])

    def export(self, out: str | os.PathLike[str]) -> int:
        """Write `table` to a .parquet or .csv file."""
        return exporting.write("regions", iter([self._flows()]), Path(out))

    def geojson(self) -> dict[str, Any]:
        rows = [vars(row) for row in self.regions]
        if self.migration is not None:
            movers = {row.region: vars(row) for row in self.migration.regions}
            rows = [row | movers.get(row["region"], {"immigrants": 0.0, "emigrants": 0.0}) for row in rows]
        return feature_collection(self._mapped.division, rows)

    def _flows(self) -> pa.RecordBatch:
        cells, named = self._mapped.matrix.tocoo(), self._mapped.division.named
        return pa.record_batch(
            {"sender": named(cells.row), "receiver": named(cells.col), "weight": to_arrow(cells.data)}
        )


def heaviest_flows(matrix: csr_array, division: Division, k: int) -> list[Flow]:
    cells = matrix.tocoo()
    across = (cells.row != cells.col).nonzero()[0]
    if len(across) > k:
        weights = cells.data[across]
        across = across[weights >= weights[weights.argpartition(-k)[-k]]]
    return [
        Flow(division.names[cells.row[at]], division.names[cells.col[at]], float(cells.data[at]))
        for at in across[(-cells.data[across]).argsort(kind="stable")[:k]]
    ]


def region_rows(matrix: csr_array, division: Division, sizes: Array, forecast: Array) -> list[Region]:
    columns = (
        sizes,
        matrix.sum(axis=1),
        matrix.sum(axis=0),
        matrix.diagonal(),
        modularity_terms(matrix),
        forecast,
    )
    rows = map(Region, division.names, *(column.tolist() for column in columns))
    return sorted(rows, key=lambda row: -row.users)
