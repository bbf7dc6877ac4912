"""A generated country in which it is known who lives away from home."""

from dataclasses import dataclass

import numpy as np

from tieflow.studies.regions.floating import State
from tieflow_state.arrays import Array


@dataclass(frozen=True)
class PlantedMigration:
    people: Array
    """`[h, r]` is how many from region h live in r."""
    now: State
    at_home: State


def plant_migration(
    regions: int = 34,
    people: int = 100_000,
    messages_each: int = 10,
    lambda_: float = 0.25,
    chi: float = 0.35,
    affinity: float = 1.0,
    seed: int = 0,
) -> PlantedMigration:
    """About one in seven leaves home, mostly for a few attractive regions.

    Messages to "anyone" favour some pairs of regions at all times, by a factor whose logarithm has the
    deviation `affinity`. At 0 they follow the model exactly.
    """
    random, own = np.random.default_rng(seed), np.eye(regions)
    natives = random.multinomial(people, random.dirichlet(np.full(regions, 3)))
    pull = random.lognormal(0, 1.2, regions) * random.lognormal(0, 1, (regions, regions)) * (1 - own)
    leaving = random.beta(2, 12, (regions, 1))
    moved = random.multinomial(
        natives, leaving * pull / pull.sum(axis=1, keepdims=True) + (1 - leaving) * own
    )
    closeness = random.lognormal(0, affinity, (regions, regions))

    def send(living: Array) -> State:
        present = living.sum(axis=0)
        anyone = closeness * present / (closeness @ present)[:, None]
        origins = np.where(present[:, None] > 0, living.T / present.clip(1)[:, None], own)
        chances = (1 - lambda_ - chi) * anyone + lambda_ * origins + chi * own
        return State(random.multinomial(messages_each * present, chances), present)

    return PlantedMigration(moved, send(moved), send(np.diag(natives)))
