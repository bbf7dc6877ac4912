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


# Loaded on first use, so that a command waits only for the libraries that it needs.
_HOMES = {
    "Client": "client",
    "open": "client",
    "fit": "fitting",
    "evaluate": "evaluation",
    "seeds": "seeding",
    "connectedness": "studies.connectedness",
    "recommend": "studies.recommend",
    "homes": "studies.homes",
    "regions": "studies.regions",
    "forget": "erasing",
    "expire": "erasing",
    "check": "checking",
    "backup": "backups",
    "restore": "backups",
    "publish": "publishing.rounds",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"tieflow.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'tieflow' has no attribute {name!r}")
