"""A fresh writer after each failure of the store."""

from dataclasses import asdict, dataclass

import pyarrow as pa

from tieflow_state.manifest import Manifest
from tieflow_state.store import Store
from tieflow_stream.agents import Observer
from tieflow_stream.writer import Writer


@dataclass(frozen=True)
class Writers:
    """A store that comes back empty is created again as it was, not with the default parameters."""

    store: Store
    manifest: Manifest
    venues: pa.Table | None = None
    observer: Observer | None = None

    def new(self) -> Writer:
        venues = None if self.store.manifest() else self.venues
        parameters = asdict(self.manifest.parameters)
        return Writer(self.store, parameters, self.manifest.scheme, venues, self.observer)
