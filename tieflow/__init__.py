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
    DamagedStore,
    EmptyStore,
    RolledBack,
    StoreRefused,
    StoreUnavailable,
    TieflowError,
    UnknownPlace,
    UnknownUser,
)

if TYPE_CHECKING:
    from tieflow.backups import backup, restore
    from tieflow.checking import check
    from tieflow.client import Client, open
    from tieflow.erasing import expire, forget
    from tieflow.evaluation import evaluate
    from tieflow.fitting import fit
    from tieflow.publishing.rounds import publish
    from tieflow.seeding import seeds
    from tieflow.studies.connectedness import connectedness
    from tieflow.studies.homes import homes
    from tieflow.studies.recommend import recommend
    from tieflow.studies.regions import regions

__all__ = [
    "BadInput",
    "Client",
    "DamagedStore",
    "EmptyStore",
    "RolledBack",
    "StoreRefused",
    "StoreUnavailable",
    "TieflowError",
    "UnknownPlace",
    "UnknownUser",
    "backup",
    "check",
    "connectedness",
    "evaluate",
    "expire",
    "fit",
    "forget",
    "homes",
    "open",
    "publish",
    "recommend",
    "regions",
    "restore",
    "seeds",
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


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name in ("friends", "models", "strength"):
        return import_module(f"tieflow.{name}")
    if name in _HOMES:
        return getattr(import_module(f"tieflow.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'tieflow' has no attribute {name!r}")
