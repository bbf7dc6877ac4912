"""How well each method predicts later friendships, and later visits to new places."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from tieflow.friends import friend_graph
from tieflow.studies.recommend.links import Links
from tieflow.studies.recommend.methods import METHODS, Kind, Method
from tieflow.studies.recommend.recommender import Recommender, check_request
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_stream.times import Time, time_ms

if TYPE_CHECKING:
    from tieflow.client import Client
    from tieflow_stream.reading import Source

_SCORES_PER_BATCH = 1 << 19


@dataclass(frozen=True)
class Accuracy:
    """Each recall is the mean, over users who have such new links, of the share found in their top k."""

    method: Method
    recall: float
    recall_within_two_hops: float | None
    recall_beyond_two_hops: float | None
    pooled_recall: float
    """The share of all new links, in which users who have many count for more."""
    auc: float
    """The mean, over users, of the chance that a new link scores above a candidate that is none."""


@dataclass(frozen=True)
class Evaluation:
    kind: Kind
    k: int
    users: int
    new_links: int
    """A friendship counts for both its users."""
    new_links_within_two_hops: int
    """To the friend of a friend, or to the place of a friend."""
    accuracies: list[Accuracy]


def evaluate_friends(
    client: "Client", earlier: "Source", later: "Source", k: int = 10, methods: Sequence[Method] = METHODS
) -> Evaluation:
    """Predict the friendships that only the later list has, from the earlier list and all check-ins."""
    links = Links.load(client, earlier)
    new = friend_graph(client, links.history, later).matrix > links.friends
    return _evaluate(links, "friends", new, k, methods)


def evaluate_places(
    client: "Client",
    split: Time,
    friends: "Source | None" = None,
    k: int = 10,
    methods: Sequence[Method] = METHODS,
) -> Evaluation:
    """Predict the places that users first visit from `split` on, from the check-ins before it."""
    links = Links.load(client, friends, Period(until_ms=time_ms(split)))
    whole = Links.load(client, friends, ALL_TIME)
    if whole.history.user_ids != links.history.user_ids or whole.history.place_ids != links.history.place_ids:
        raise BadInput("the store gained users or places while it was read; evaluate one that is at rest")
    return _evaluate(links, "places", whole.visits.sign() > links.visits, k, methods)


def _evaluate(links: Links, kind: Kind, new: csr_array, k: int, methods: Sequence[Method]) -> Evaluation:
    for method in methods:
        check_request(kind, k, method)
    users, onward = np.diff(new.indptr).nonzero()[0], links.friends if kind == "friends" else links.visits
    if not len(users):
        raise BadInput(f"no user has new {kind}, so there is nothing to predict")
    recommender, new = Recommender(links), new[users]
    batch_size = max(1, _SCORES_PER_BATCH // sum(links.visits.shape))
    batches = [slice(start, start + batch_size) for start in range(0, len(users), batch_size)]
    owners, targets = new.nonzero()
    near = np.concatenate(
        [(links.friends[users[rows]] @ onward).toarray()[new[rows].nonzero()] > 0 for rows in batches]
    )

    def recall(found: Array, among: Array) -> float | None:
        wanted = np.bincount(owners, among)
        shares = np.bincount(owners, found & among)[wanted > 0] / wanted[wanted > 0]
        return float(shares.mean()) if len(shares) else None

    accuracies = []
    for method in methods:
        hits, aucs = [], []
        for rows in batches:
            for row, scores in enumerate(recommender.scores(users[rows], kind, method), rows.start):
                own = targets[new.indptr[row] : new.indptr[row + 1]]
                hits.append(np.isin(own, recommender.ranked(scores, kind, k)))
                aucs.append(_auc(scores, own))
        found = np.concatenate(hits)
        overall, parts = recall(found, near | ~near) or 0.0, (recall(found, near), recall(found, ~near))
        accuracies.append(Accuracy(method, overall, *parts, float(found.mean()), float(np.mean(aucs))))
    return Evaluation(kind, k, len(users), len(targets), int(near.sum()), accuracies)


def _auc(scores: Array, positives: Array) -> float:
    others = np.delete(scores, positives)
    others = np.sort(others[others >= 0])
    halves = others.searchsorted(scores[positives], "left") + others.searchsorted(scores[positives], "right")
    return float(halves.mean() / (2 * len(others))) if len(others) else 0.5
