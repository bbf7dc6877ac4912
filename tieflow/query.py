"""The options that every query takes: a period, a model, and weights that override the model's."""

from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import TypedDict

from tieflow.models import DEFAULT, Model
from tieflow.strength import Weights, shipped
from tieflow_state.errors import BadInput
from tieflow_state.parameters import ALL_TIME, Direction, Period, Scoring
from tieflow_stream.times import Time, time_ms

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class QueryOptions(TypedDict, total=False):
    """None means the default."""

    since: Time | None
    until: Time | None
    timezone: str | None
    model: str | Model | None
    q: float | None
    alpha: float | None
    beta: float | None
    gamma: float | None
    epsilon: float | None
    direction: Direction | None


@dataclass(frozen=True)
class Query:
    period: Period = ALL_TIME
    scoring: Scoring = Scoring()  # noqa: RUF009
    model: Model = DEFAULT

    @classmethod
    def of(cls, options: QueryOptions, model: Model = DEFAULT) -> "Query":
        """`Client.query` also looks up the model that the options name."""
        if not options and model is DEFAULT:
            return _PLAIN
        if unknown := options.keys() - QueryOptions.__optional_keys__:
            raise TypeError(f"unknown option {min(unknown)!r}")
        since, until, zone = options.get("since"), options.get("until"), options.get("timezone")
        period = Period(
            ALL_TIME.since_ms if since is None else time_ms(since, zone),
            ALL_TIME.until_ms if until is None else time_ms(until, zone),
        )
        if period.since_ms >= period.until_ms:
            raise BadInput(f"since ({since}) must be before until ({until})")
        weights = {field.name: options.get(field.name) for field in fields(Scoring)}
        given = {name: value for name, value in weights.items() if value is not None}
        return cls(period, model.scoring(**given), model)

    @property
    def strength_weights(self) -> Weights:
        return self.model.strength or shipped()


_PLAIN = Query()


def moment(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=int(ms))
