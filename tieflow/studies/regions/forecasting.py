"""The user distribution model: in which regions the next users to join will be."""

from dataclasses import dataclass

import numpy as np

from tieflow_state.arrays import LATEST, Array
from tieflow_state.history import History

TRAINING_SHARE = 0.75
RUNS = 10
_ALPHAS_PER_REGION = np.logspace(-4, 4, 161)


@dataclass(frozen=True)
class Forecast:
    """Histogram intersections, from 0 to 1, each the mean over equal runs of the later users."""

    earlier_users: int
    later_users: int
    runs: int
    alpha: float
    dirichlet: float
    proportional: float


def dirichlet_shares(counts: Array, alpha: float | None = None) -> tuple[Array, float]:
    """The chance that the next user is in each region, (n + alpha / R) / (N + alpha), and alpha.

    Unless given, alpha is the value under which the counts are likeliest.

    >>> dirichlet_shares(np.array([5, 2, 0]), alpha=3)[0].tolist()
    [0.6, 0.3, 0.1]
    """
    alpha = _likeliest_alpha(counts) if alpha is None else alpha
    return (counts + alpha / len(counts)) / (counts.sum() + alpha), alpha


def forecast_users(joined: Array, region_count: int, earlier: int | None = None) -> Forecast | None:
    """From the regions of users in the order that they joined. None if there are too few to test on."""
    earlier = int(TRAINING_SHARE * len(joined)) if earlier is None else earlier
    if earlier < 1 or len(joined) - earlier < RUNS:
        return None
    counts = np.bincount(joined[:earlier], minlength=region_count)
    shares, alpha = dirichlet_shares(counts)
    runs = [
        np.bincount(run, minlength=region_count) / len(run) for run in np.array_split(joined[earlier:], RUNS)
    ]
    dirichlet, proportional = (
        float(np.minimum(runs, forecast).sum() / RUNS) for forecast in (shares, counts / earlier)
    )
    return Forecast(earlier, len(joined) - earlier, RUNS, alpha, dirichlet, proportional)


def joining_order(history: History, homes: Array) -> Array:
    """The regions of the users who have one, in order of their first check-ins."""
    first_ms = np.full(len(homes), LATEST)
    np.minimum.at(first_ms, history.users, history.times_ms)
    joined = homes[first_ms.argsort(kind="stable")]
    return joined[joined >= 0]


def _likeliest_alpha(counts: Array) -> float:
    from scipy.special import gammaln

    sizes, regions = np.unique(counts, return_counts=True)
    each, whole = _ALPHAS_PER_REGION[:, None], _ALPHAS_PER_REGION * len(counts)
    likelihood = (gammaln(sizes + each) - gammaln(each)) @ regions
    likelihood += gammaln(whole) - gammaln(counts.sum() + whole)
    return float(whole[likelihood.argmax()])
