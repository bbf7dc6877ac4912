"""`seeds`: the users whose combined reach is largest, under the independent cascade model.

Each user who is reached has one chance, `influence_probability`, of reaching each follower. Seeds are
chosen greedily to cover the most cascades run backwards from random users (Borgs and others, SODA 2014).
Their reach is then measured on new cascades run forwards, so that choosing does not flatter it.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from tieflow.cascades import Graph, backward_cascades, cover, forward_reach
from tieflow.query import QueryOptions
from tieflow_state.arrays import Ragged, grouped
from tieflow_state.errors import BadInput
from tieflow_state.network import Network

if TYPE_CHECKING:
    from tieflow.client import Client

MOST_ROUNDS = 20_000
"""Cascades from each user, or from the seeds."""
MOST_STEPS = 8_000_000
"""Users reached over all cascades of one stage, after which no more are begun."""


@dataclass(frozen=True)
class Seed:
    user: str
    gain: float
    """The expected number of users who are reached thanks to this seed, after those before it."""
    reach: float
    """That of all seeds so far, themselves included."""


def seeds(client: "Client", k: int = 10, *, seed: int = 0, **options: Unpack[QueryOptions]) -> list[Seed]:
    """At most `k` users, each the best addition to those before. `seed` fixes the random draws."""
    if k < 1 or not 0 <= seed < 2**32:
        raise BadInput(f"k must be at least 1 and seed between 0 and {2**32 - 1}, not {k} and {seed}")
    scoring, history = client.query(options).scoring, client.history(**options)
    user_count, random = len(history.user_ids), np.random.default_rng(seed)
    forwards, backwards = Graph.both_ways(Network(history).influences(scoring), user_count, seed)
    present = np.bincount(history.users, minlength=user_count).nonzero()[0]
    k, chosen = min(k, len(present)), np.empty(0, np.int64)
    # Where influence is strong, most cascades take in a few great crowds. Those that come to a seed say
    # nothing about the next ones, so stopping them there leaves steps for the cascades that do.
    while len(chosen) < k:
        wanted = min(k - len(chosen), max(1, 3 * len(chosen)))
        roots, state = random.permutation(present), random.integers(1 << 63, size=1, dtype=np.uint64)
        cascades = Ragged(*backward_cascades(backwards, roots, chosen, MOST_ROUNDS, MOST_STEPS, state))
        joined = grouped(cascades.values, user_count)
        joined.values = cascades.owners[joined.values]
        eligible = np.setdiff1d(present, chosen)
        found = cover(cascades.offsets, cascades.values, joined.offsets, joined.values, eligible, wanted)
        chosen = np.append(chosen, found)
    state = random.integers(1 << 63, size=1, dtype=np.uint64)
    gains = forward_reach(forwards, chosen, MOST_ROUNDS, MOST_STEPS, state)
    rows = zip(chosen.tolist(), gains.tolist(), gains.cumsum().tolist(), strict=True)
    return [Seed(history.user_ids[user].as_py(), gain, reach) for user, gain, reach in rows]
