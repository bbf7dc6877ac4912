"""The ways to score candidates. In a graph, users come first and then places."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack, vstack

from tieflow.studies.recommend.affinity import Affinity
from tieflow.studies.recommend.links import Links, closeness
from tieflow.studies.recommend.popularity import edge_weights
from tieflow.studies.recommend.walk import Walk
from tieflow_state.arrays import Array

Kind = Literal["friends", "places"]
Method = Literal["default", "weighted", "unweighted", "user-user", "user-place", "adamic-adar"]
METHODS: tuple[Method, ...] = get_args(Method)

Scorer = Callable[[Array], Array]
"""For each of some user numbers, the score of every user, or of every place."""

# Chosen on Foursquare Kuala Lumpur; see docs/recommend.md.
MEETING_WEIGHT = 0.5
VISIT_WEIGHT = 0.5
FRIEND_WEIGHT_FOR_PLACES = 0.2


def scorer(links: Links, kind: Kind, method: Method) -> Scorer:
    if method == "adamic-adar":
        return _adamic_adar(links, kind)
    walk, users = Walk(graph(links, kind, method)), links.user_count
    if kind == "places":
        return lambda starts: walk.shares(starts)[:, users:]
    if method != "default":
        return lambda starts: walk.shares(starts)[:, :users]
    affinity = Affinity(links, walk.degrees[:users])
    return lambda starts: np.stack(list(map(affinity.scores, starts, walk.shares(starts)[:, :users])))


def graph(links: Links, kind: Kind, method: Method) -> csr_array:
    """The symmetric weights that a method walks on."""
    if method == "default" and kind == "places":
        return _joined(FRIEND_WEIGHT_FOR_PLACES * links.friends, links.visits.sqrt())
    if method == "default":
        quiet = diags_array(VISIT_WEIGHT / np.maximum(links.history.heads["visitors"], 1))
        met = links.between_users(MEETING_WEIGHT * closeness(links.ties))
        return _joined(links.friends + met, links.visits.sqrt() @ quiet)
    counts, users = _joined(links.friends, links.visits), links.user_count
    if method == "unweighted":
        return counts.sign()
    weights = edge_weights(counts)
    if method == "user-user":
        return _joined(weights[:users, :users], csr_array(links.visits.shape))
    if method == "user-place":
        return _joined(csr_array(links.friends.shape), weights[:users, users:])
    return weights


def _joined(friends: csr_array, visits: csr_array) -> csr_array:
    nothing = csr_array((visits.shape[1], visits.shape[1]))
    return vstack([hstack([friends, visits.tocsr()]), hstack([visits.T.tocsr(), nothing])], "csr")


def _adamic_adar(links: Links, kind: Kind) -> Scorer:
    """Σ 1 / ln(degree) over the friends who know the candidate, or have been there."""
    degrees, onward = np.diff(links.friends.indptr), links.friends
    if kind == "places":
        degrees, onward = degrees + np.diff(links.visits.indptr), links.visits.sign()
    weighed = (diags_array(1 / np.log(np.maximum(degrees, 2))) @ onward).tocsr()
    return lambda starts: (links.friends[starts] @ weighed).toarray()
