"""What `connectedness` gives."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from tieflow.studies.connectedness.regressor import Fit
from tieflow_state.arrays import Array


class Figures(NamedTuple):
    """The fields of `Reading`, for many groups at once."""

    people: Array
    encounters: Array
    sampled: Array
    means: Array
    errors: Array

    def of(self, group: int) -> tuple[int, int, int, float | None, float | None]:
        mean, error = (
            None if np.isnan(self.means[group]) else float(each[group]) for each in (self.means, self.errors)
        )
        return int(self.people[group]), int(self.encounters[group]), int(self.sampled[group]), mean, error


@dataclass(frozen=True)
class Reading:
    people: int
    encounters: int
    """Pairs of visits that overlap. At one moment, these are the pairs of the people present."""
    sampled: int
    """How many of the encounters were scored."""
    connectedness: float | None
    """The mean tie strength over the encounters; None if there are none."""
    error: float | None
    """The standard error due to sampling; 0 if every encounter was scored."""


@dataclass(frozen=True)
class Step(Reading):
    since: datetime


@dataclass(frozen=True)
class RankedPlace(Reading):
    place: str
    name: str | None


@dataclass(frozen=True)
class Connectedness(Reading):
    """Of one place: `at` a moment or, if there is a `series`, over all of its steps."""

    place: str
    name: str | None
    at: datetime | None
    every: str | None
    series: list[Step] | None
    fit: Fit | None
    """None if there were no labels, so that strength was averaged."""


@dataclass(frozen=True)
class Ranking:
    """Best first: `at` a moment, or else over the whole period."""

    at: datetime | None
    places: list[RankedPlace]
    fit: Fit | None
