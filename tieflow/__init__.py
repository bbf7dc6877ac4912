"""Who knows whom and who follows whom, from check-ins alone.

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> store.ingest([("ann", "cafe", "2024-05-01T10:00Z"), ("bob", "cafe", "2024-05-01T10:20Z")]).new
2
>>> store.pair("ann", "bob").cooccurrences
1
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tieflow_state.errors import (
    BadInput,
    EmptyStore,
    RolledBack,
    StoreRefused,
    StoreUnavailable,
    TieflowError,
    UnknownPlace,
    UnknownUser,
)

if TYPE_CHECKING:
    from tieflow.client import Client, open

__all__ = [
    "BadInput",
    "Client",
    "EmptyStore",
    "RolledBack",
    "StoreRefused",
    "StoreUnavailable",
    "TieflowError",
    "UnknownPlace",
    "UnknownUser",
    "open",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `tieflow --help` does not wait for numba.
    if name in ("Client", "open"):
        return getattr(import_module("tieflow.client"), name)
    raise AttributeError(f"module 'tieflow' has no attribute {name!r}")
