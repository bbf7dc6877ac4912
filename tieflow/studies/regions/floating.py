"""The floating population model: who lives away from home, from counts of messages between regions.

A user sends a share lambda of their messages to their home region, chi to the region that they are in, and
the rest to anyone. With c the shares of the population, and s[i, j] the share of those in i who are from j,

    P(j | i) = (1 - lambda - chi) c[j] + lambda s[i, j] + chi [i = j]
"""

from dataclasses import dataclass

import numpy as np

from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput

SWEEPS = 200
TOP_REGIONS = 10
_BURN_IN = 50
# How many messages' worth each region's patterns lean on those of all regions.
_EXPORT_SCALE = 1.0
_SELF_SCALE = 2.0
_TINY = 1e-12


@dataclass(frozen=True)
class State:
    """One stretch of time."""

    messages: Array
    """`[i, j]` went from region i to j."""
    population: Array

    @property
    def shares(self) -> Array:
        return np.asarray(self.population / self.population.sum())


@dataclass(frozen=True)
class FloatingScore:
    correlation: float | None
    """Pearson's, over all pairs of different regions. None if either side is constant."""
    immigrant_overlap: float
    """The share of the top y regions that both rankings have, averaged over y from 1 to 10."""
    emigrant_overlap: float


def message_habits(
    now: State,
    at_home: State,
    lambda_: float | None = None,
    chi: float | None = None,
    gains: Array | None = None,
) -> tuple[float, float]:
    """Lambda and chi, unless given.

    Messages sent at home tell their sum. Lambda is how far homeward messages follow `gains`, each region's
    share of the people now less its share at home. Where that says nothing, it is half of the sum.
    """
    usual = at_home.messages / at_home.messages.sum()
    by_chance = usual.sum(axis=1) @ at_home.shares
    local = float((usual.trace() - by_chance) / max(1 - by_chance, _TINY))
    if lambda_ is None and chi is None:
        gains = now.shares - at_home.shares if gains is None else gains
        homeward = _rows(now.messages) - _background(now, local, 0, at_home)
        homeward *= (now.shares * now.messages.any(axis=1))[:, None]
        slope = float((homeward.sum(axis=1) - homeward.sum(axis=0)) @ gains / max(gains @ gains, _TINY))
        lambda_ = min(slope, local) if slope > 0 else local / 2
    lambda_ = local - (chi or 0) if lambda_ is None else lambda_
    chi = local - lambda_ if chi is None else chi
    if not (lambda_ > 0 and chi >= 0 and lambda_ + chi <= 1 + _TINY):
        raise BadInput(
            f"lambda ({lambda_:.3g}) must be above 0, chi ({chi:.3g}) at least 0, and their sum at most 1; "
            f"the messages sent at home put the sum at {local:.3g}"
        )
    return lambda_, chi


def floating_population(
    now: State, lambda_: float, chi: float, at_home: State | None = None, seed: int = 0
) -> Array:
    """`[h, r]` is how many of those in region r have their home in h.

    `at_home` cancels the traffic that flows between regions whoever is in them.
    """
    background = _background(now, lambda_, chi, at_home).clip(_TINY)
    origins = _sample_origins(np.rint(now.messages).astype(np.int64), background, lambda_, seed)
    return np.asarray(origins.T * now.population)


def message_shares(now: State) -> Array:
    """The naive estimate: those in a region come from wherever its messages go."""
    return np.asarray(_rows(now.messages).T * now.population)


def estimates(now: State, at_home: State, lambda_: float, chi: float, seed: int = 0) -> dict[str, Array]:
    """The model's, and those of the paper's two baselines."""
    return {
        "state_difference": floating_population(now, lambda_, chi, at_home, seed),
        "single_state": floating_population(now, lambda_, chi, seed=seed),
        "message_shares": message_shares(now),
    }


def score_floating(estimate: Array, truth: Array) -> FloatingScore:
    """Those who are at home, on the diagonal, do not count."""
    away = ~np.eye(len(truth), dtype=bool)
    varied = np.ptp(estimate[away]) > 0 and np.ptp(truth[away]) > 0
    overlaps = (_overlap((estimate * away).sum(axis=axis), (truth * away).sum(axis=axis)) for axis in (0, 1))
    return FloatingScore(float(np.corrcoef(estimate[away], truth[away])[0, 1]) if varied else None, *overlaps)


def _background(now: State, lambda_: float, chi: float, at_home: State | None) -> Array:
    """P(j | i) without the messages that are sent home."""
    own, to_anyone = np.eye(len(now.population)), max(0.0, 1 - lambda_ - chi)
    background = to_anyone * now.shares + chi * own
    if at_home is not None:
        usual, expected = at_home.messages, to_anyone * at_home.shares + (lambda_ + chi) * own
        # Smoothing, so that a cell that was empty by chance does not count as impossible.
        observed = (usual + len(own) * expected) / (usual.sum(axis=1, keepdims=True) + len(own))
        background += observed - expected
    return np.asarray(background)


def _sample_origins(messages: Array, background: Array, lambda_: float, seed: int) -> Array:
    """The posterior mean of s, by Gibbs sampling over which messages were sent home."""
    random, count = np.random.default_rng(seed), len(messages)
    own = np.eye(count, dtype=bool)
    # The chain moves slowly where messages are many, so it starts from the plain difference.
    origins = _rows((_rows(messages) - background).clip(1e-3 * lambda_ / count))
    total = np.zeros((count, count))
    for sweep in range(SWEEPS):
        homeward = random.binomial(messages, lambda_ * origins / (lambda_ * origins + background))
        exported = np.where(own, 0, homeward)
        leaving, staying = exported.sum(axis=1), homeward[own]
        # The self message pattern: the share of each region's people who are from elsewhere.
        usual = random.beta(1 + leaving.sum(), 1 + staying.sum())
        away = random.beta(_SELF_SCALE * usual + leaving, _SELF_SCALE * (1 - usual) + staying)
        # The export message pattern: where those are from. Regions share a base measure.
        base = random.dirichlet(1 + np.count_nonzero(exported, axis=0))
        exports = _rows(np.where(own, 0, random.gamma(_EXPORT_SCALE * base + exported) + _TINY))
        origins = np.where(own, 1 - away[:, None], away[:, None] * exports)
        if sweep >= _BURN_IN:
            total += origins
    return total / (SWEEPS - _BURN_IN)


def _rows(matrix: Array) -> Array:
    return np.asarray(matrix / matrix.sum(axis=1, keepdims=True).clip(_TINY))


def _overlap(one: Array, other: Array) -> float:
    first, second = ((-values).argsort(kind="stable")[:TOP_REGIONS] for values in (one, other))
    return float(np.mean([np.isin(first[:top], second[:top]).mean() for top in range(1, len(first) + 1)]))
