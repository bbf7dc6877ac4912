"""Flags that several commands share. A parameter whose type is a dataclass stands for all its fields."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

if TYPE_CHECKING:
    from tieflow.client import Client

AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


def flag(panel: str, help: str, metavar: str | None = None, **settings: Any) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=panel, **settings)


_CREATION = "Fixed when the store is created"


@dataclass(frozen=True)
class CreationFlags:
    window: Annotated[str | None, flag(_CREATION, "How near in time two check-ins co-occur.", "1h")] = None
    half_life: Annotated[str | None, flag(_CREATION, "How fast influence fades.", "130h")] = None
    span: Annotated[str | None, flag(_CREATION, "The longest delay that counts as following.", "900h")] = None
    resolution: Annotated[str | None, flag(_CREATION, "Times are rounded down to this.", "1ms")] = None
    shards: Annotated[int | None, flag(_CREATION, "Parts to spread over a Redis Cluster.", "1")] = None
    scheme: Annotated[
        str | None, flag(_CREATION, "Places for bare coordinates: h3, nearest:100m or quadtree:4.", "h3:11")
    ] = None


@dataclass(frozen=True)
class StoreFlags:
    store: Annotated[
        str,
        flag("Store", "A redis://, rediss:// or unix:// URL, or a file.", "URL|FILE", envvar="TIEFLOW_STORE"),
    ] = "tieflow.db"
    namespace: Annotated[
        str, flag("Store", "One of several data sets in the store.", "NAME", envvar="TIEFLOW_NAMESPACE")
    ] = "default"

    def open(self, creation: CreationFlags | None = None) -> "Client":
        from tieflow.client import open

        return open(self.store, self.namespace, **asdict(creation) if creation else {})


@dataclass(frozen=True)
class PeriodFlags:
    since: Annotated[str | None, flag("Period", "Use only check-ins from this time on.", "TIME")] = None
    until: Annotated[str | None, flag("Period", "Use only check-ins before this time.", "TIME")] = None
    timezone: Annotated[str | None, flag("Period", "The zone of times that name none.", "UTC")] = None

    def options(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class QueryFlags(PeriodFlags):
    model: Annotated[str | None, flag("Scores", "A saved model, instead of the one in use.", "NAME")] = None
    q: Annotated[float | None, flag("Scores", "The order of diversity.", "0.1")] = None
    alpha: Annotated[float | None, flag("Scores", "EBM's weight on diversity.", "0.483")] = None
    beta: Annotated[float | None, flag("Scores", "EBM's weight on weighted frequency.", "0.52")] = None
    gamma: Annotated[float | None, flag("Scores", "EBM's constant.", "0")] = None
    epsilon: Annotated[float | None, flag("Scores", "Added to breadth in influence.", "0.01")] = None
    direction: Annotated[
        Literal["first", "both"] | None, flag("Scores", "Whether only who came first can lead at a place.")
    ] = None


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer should see it, with each dataclass parameter spread into flags."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [each for name in own for each in (members[name].values() if name in groups else [own[name]])]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        made = {
            name: groups[name](**{field: values.pop(field) for field in members[name]}) for name in groups
        }
        command(**values, **made)

    run.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run
