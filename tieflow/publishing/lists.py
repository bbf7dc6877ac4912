"""Every user's top k at once, and the scripts' worth of them that Redis takes at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from tieflow import strength
from tieflow.models import place_weights
from tieflow.publishing.board import Ranking
from tieflow.query import Query
from tieflow_state.arrays import EARLIEST, Array, Ragged, grouped, runs
from tieflow_state.columns import to_arrow
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.network import Network
from tieflow_state.ranking import best_per_user
from tieflow_state.scores import INFLUENCE, ebm

# A script blocks every reader while it runs.
ROWS_PER_SCRIPT = 250


@dataclass(frozen=True)
class Lists:
    history: History
    rows: Ragged
    """Per user, positions in `others` and in each field."""
    others: Array
    fields: dict[str, Array]
    """The score comes first."""

    @classmethod
    def of(cls, history: History, by: Ranking, k: int, query: Query) -> "Lists":
        if by in ("ebm", "strength"):
            score = _strength(history, query) if by == "strength" else partial(ebm, scoring=query.scoring)
            network = Network(history, place_weights(history, query.model.semantics))
            chunks = network.ties(query.scoring, both_ways=True)
            best = np.concatenate([_best(ties, score(ties), k) for ties in chunks])
            fields: dict[str, Array] = {by: score(best), "ebm": ebm(best, query.scoring)}
            fields |= {
                name: best[name] for name in ("cooccurrences", "places", "diversity", "weighted_frequency")
            }
        else:
            chunks = Network(history).influences(query.scoring)
            if by == "followers":
                best = np.concatenate([_best(pairs, pairs["influence"], k) for pairs in chunks])
            else:
                best = _best_leaders(chunks, k, len(history.user_ids))
            fields = {name: best[name] for name in ("influence", "followship", "breadth")}
        return cls(history, grouped(best["user"].copy(), len(history.user_ids)), best["other"], fields)

    def owners(self) -> Array:
        """The users who have a list, the most recently active first."""
        latest = np.full(len(self.rows), EARLIEST)
        np.maximum.at(latest, self.history.users, self.history.times_ms)
        order = (-latest).argsort(kind="stable")
        return np.asarray(order[self.rows.lengths[order] > 0])

    def portions(self, users: Array) -> Iterator[dict[str, Any]]:
        """Some users' lists as the script takes them. Numbers go as text, since Lua prints them slowly."""
        ids, rows = self.history.user_ids, self.rows.take(users)
        for start, stop in pairwise(runs(rows.offsets[:-1] // ROWS_PER_SCRIPT).tolist()):
            some = rows.slice(start, stop)
            yield {
                "users": ids.take(to_arrow(users[start:stop])).to_pylist(),
                "lengths": some.lengths.tolist(),
                "others": ids.take(to_arrow(self.others[some.values])).to_pylist(),
                "columns": [
                    to_arrow(values[some.values]).cast(pa.string()).to_pylist()
                    for values in self.fields.values()
                ],
            }


def _strength(history: History, query: Query) -> Callable[[Array], Array]:
    weights = query.strength_weights
    if objection := weights.objection(history.parameters.window_ms):
        raise BadInput(objection)
    survey = strength.Survey.of(history)
    return lambda ties: survey.strengths(weights, ties["user"], ties["other"])


def _best(pairs: Array, scores: Array, k: int) -> Array:
    return pairs.take(best_per_user(pairs["user"], scores, k, pairs["other"]))


def _best_leaders(chunks: Iterator[Array], k: int, user_count: int) -> Array:
    """Influences come by leader, so each follower's best are kept, with a bar that later ones must reach."""
    held, bars = [np.empty(0, INFLUENCE)], np.zeros(user_count)

    def thinned() -> Array:
        pairs = np.concatenate(held)
        pairs = pairs.take(grouped(pairs["user"].copy(), user_count).values)
        best = _best(pairs, pairs["influence"], k)
        offsets = runs(best["user"])
        last = best.take(offsets[1:][np.diff(offsets) == k] - 1)
        bars[last["user"]] = last["influence"] * (1 - 2e-8)
        return best

    for pairs in chunks:
        pairs = pairs[pairs["influence"] >= bars[pairs["other"]]]
        pairs["user"], pairs["other"] = pairs["other"].copy(), pairs["user"].copy()
        held.append(pairs)
        if sum(map(len, held)) > 2 * len(held[0]):
            held = [thinned()]
    return thinned()
