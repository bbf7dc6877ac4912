"""How well each method predicts later friendships, and later visits to new places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from tieflow.friends import friend_graph, inferred
from tieflow.query import Query
from tieflow.studies.recommend.links import Links
from tieflow.studies.recommend.methods import METHODS, Kind, Method
from tieflow.studies.recommend.recommender import Recommender, check_request
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.parameters import Period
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


def evaluate(
    client: "Client",
    *,
    later_friends: "Source | None" = None,
    split: Time | None = None,
    friends: "Source | None" = None,
    k: int = 10,
    methods: Sequence[Method] = METHODS,
    sample: int | None = None,
    since: Time | None = None,
    until: Time | None = None,
    timezone: str | None = None,
) -> Evaluation:
    """Predict the friendships that only `later_friends` has, or the places first visited from `split` on.

    `sample` is the most users to predict for; the same ones are drawn on every run.
    """
    if (later_friends is None) == (split is None):
        raise BadInput("give a later friend list, or a time at which to split the check-ins, but not both")
    kind: Kind = "friends" if split is None else "places"
    for method in methods:
        check_request(kind, k, method)
    if sample is not None and sample < 1:
        raise BadInput(f"the sample must be at least 1, not {sample}")
    period = Query.of({"since": since, "until": until, "timezone": timezone}).period
    if split is None:
        links = Links.load(client, friends, period)
        new = friend_graph(client, links.history, later_friends).matrix > links.friends
    else:
        whole = Links.load(client, friends, period)
        earlier = whole.history.during(Period(until_ms=time_ms(split, timezone)))
        links = replace(whole, history=earlier)
        if whole.origin == "inferred":
            links = replace(links, friends=inferred(earlier))
        if not len(earlier.users):
            raise BadInput(f"there are no check-ins before {split} to predict from")
        new = whole.visits.sign() > links.visits
    users = np.diff(new.indptr).nonzero()[0]
    if not len(users):
        raise BadInput(f"no user has new {kind}, so there is nothing to predict")
    return _evaluate(
        links, kind, np.sort(np.random.default_rng(0).permutation(users)[:sample]), new, k, methods
    )


def _evaluate(
    links: Links, kind: Kind, users: Array, new: csr_array, k: int, methods: Sequence[Method]
) -> Evaluation:
    onward = links.friends if kind == "friends" else links.visits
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
    # A place that nobody had been to cannot be suggested, and so ranks below all.
    halves = others.searchsorted(scores[positives], "left") + others.searchsorted(scores[positives], "right")
    return float(halves.mean() / (2 * len(others))) if len(others) else 0.5
