"""Who ranks highest: among one user's ties, leaders or followers, or in the whole store."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from tieflow import strength
from tieflow.models.semantics import nearby_weights
from tieflow.query import Query
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.neighbourhood import Neighbourhood
from tieflow_state.parameters import Scoring
from tieflow_state.ranking import best, contenders, rounded
from tieflow_state.scores import TIE, ebm, geoso_distance
from tieflow_state.store import View
from tieflow_state.users import ids_of

if TYPE_CHECKING:
    from tieflow_state.network import Network

By = Literal["ebm", "strength", "geoso_distance", "leaders", "followers"]


@dataclass(frozen=True)
class RankedUser:
    user: str
    score: float
    model: str = "default"


@dataclass(frozen=True)
class RankedPair:
    a: str
    b: str
    score: float
    model: str = "default"


def check_ranking(by: str, k: int) -> None:
    if by not in get_args(By):
        raise BadInput(f"cannot rank by {by!r}; choose one of {', '.join(get_args(By))}")
    if k < 1:
        raise BadInput(f"k must be at least 1, not {k}")


def top_of_user(
    view: View, around: Neighbourhood, by: By, k: int, query: Query, strengths: Callable[[Array], Array]
) -> list[RankedUser]:
    """`strengths` gives the user's strength with each of some digests."""
    scoring = query.scoring
    if by in ("leaders", "followers"):
        found = around.influences(scoring, outgoing=by == "followers")
        scores = found["influence"]
    else:
        found = around.ties(scoring, nearby_weights(around.scene, query.model.semantics))
        if by == "strength":
            scores = strengths(around.digests[found["other"]])
        else:
            scores = _tie_scores(found, by, scoring, around.scene.peak_squares)
    among = contenders(scores, k)
    ids = ids_of(view, around.digests[found["other"][among]])
    ranked = sorted(zip((-rounded(scores[among])).tolist(), ids, scores[among].tolist(), strict=True))
    return [RankedUser(user, _sign(by) * score, query.model.name) for _, user, score in ranked if user][:k]


def top_pairs(network: "Network", by: By, k: int, query: Query) -> list[RankedPair]:
    scoring, geoso = query.scoring, by == "geoso_distance"
    peak_squares = network.peak_squares() if geoso else 0
    leading, scores = np.empty(0, TIE), np.empty(0)
    survey = strength.Survey.of(network.history) if by == "strength" else None
    for ties in network.ties(scoring, geoso=geoso):
        if survey:
            scores = np.append(scores, survey.strengths(query.strength_weights, ties["user"], ties["other"]))
        else:
            scores = np.append(scores, _tie_scores(ties, by, scoring, peak_squares))
        leading = np.concatenate([leading, ties])
        order = best(scores, k, leading["user"], leading["other"])
        leading, scores = leading[order], scores[order]
    ids = network.history.user_ids
    return [
        RankedPair(ids[tie["user"]].as_py(), ids[tie["other"]].as_py(), _sign(by) * score, query.model.name)
        for tie, score in zip(leading, scores.tolist(), strict=True)
    ]


def top_users(network: "Network", by: By, k: int, query: Query) -> list[RankedUser]:
    """By the sum of their influence on others (leaders), or of others' on them (followers)."""
    ids = network.history.user_ids
    totals = np.zeros(len(ids))
    for influences in network.influences(query.scoring):
        totals += np.bincount(
            influences["user" if by == "leaders" else "other"], influences["influence"], len(ids)
        )
    order = best(totals, k, np.arange(len(ids))).tolist()
    return [
        RankedUser(ids[user].as_py(), float(totals[user]), query.model.name)
        for user in order
        if totals[user] > 0
    ]


def _tie_scores(ties: Array, by: By, scoring: Scoring, peak_squares: int) -> Array:
    """Signed so that higher is closer."""
    return ebm(ties, scoring) if by == "ebm" else -geoso_distance(ties, peak_squares)


def _sign(by: By) -> int:
    return -1 if by == "geoso_distance" else 1
