"""Ranking candidates on one reading of a store."""

from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import get_args

import numpy as np
import pyarrow.compute as pc

from tieflow.friends import Origin
from tieflow.studies.recommend.links import Links
from tieflow.studies.recommend.methods import METHODS, Kind, Method, Scorer, scorer
from tieflow.studies.recommend.reasons import Suggestion, suggested_places, suggested_users
from tieflow_state.arrays import Array
from tieflow_state.columns import to_numpy
from tieflow_state.errors import BadInput, UnknownUser
from tieflow_state.ranking import best


@dataclass(frozen=True)
class Recommendations:
    user: str
    kind: Kind
    method: Method
    friends: Origin
    """Where the friend list came from."""
    users_without_checkins: int
    """How many users only the friend list knows. Very many suggest that its ids are of another kind."""
    suggestions: list[Suggestion]
    """Best first. Fewer than k only if there are no more users or places to suggest."""


def check_request(kind: str, k: int, method: str) -> None:
    if kind not in get_args(Kind):
        raise BadInput(f"cannot recommend {kind!r}; choose friends or places")
    if method not in METHODS:
        raise BadInput(f"no method is called {method!r}; choose one of {', '.join(METHODS)}")
    if k < 1:
        raise BadInput(f"k must be at least 1, not {k}")


class Recommender:
    """Builds each method's graph when first asked. Several threads may share one."""

    def __init__(self, links: Links) -> None:
        self.links = links
        self.scorers: dict[tuple[Kind, Method], Scorer] = {}
        self._building = Lock()

    def recommend(
        self, user: str, kind: Kind = "friends", k: int = 10, method: Method = "default"
    ) -> Recommendations:
        check_request(kind, k, method)
        if (number := self.links.number_of(user)) is None:
            raise UnknownUser(user)
        return self._answer(user, number, kind, k, method, self.scores(np.array([number]), kind, method)[0])

    def for_newcomer(self, user: str, kind: Kind, k: int, method: Method) -> Recommendations:
        """The most popular, for a user who is not in the graph."""
        return self._answer(user, None, kind, k, method, self._blank(kind))

    def scores(self, users: Array, kind: Kind, method: Method) -> Array:
        """A row for each user number, with -1 for what must not be suggested."""
        scores = self.scorer(kind, method)(users) + self._blank(kind)
        scores[(self.links.friends if kind == "friends" else self.links.visits)[users].nonzero()] = -1
        if kind == "friends":
            scores[np.arange(len(users)), users] = -1
        return np.asarray(scores)

    def ranked(self, scores: Array, kind: Kind, k: int) -> Array:
        """The best k of a row of scores. Equal ones go by id, but those of 0 by popularity."""
        scored, by_id = (
            (scores > 0).nonzero()[0],
            self._user_ranks if kind == "friends" else self._place_ranks,
        )
        chosen = scored[best(scores[scored], k, by_id[scored])]
        if len(chosen) < k:
            rest = (scores == 0).nonzero()[0]
            chosen = np.append(chosen, rest[best(self._popularity(kind)[rest], k - len(chosen), by_id[rest])])
        return np.asarray(chosen)

    def scorer(self, kind: Kind, method: Method) -> Scorer:
        if (kind, method) not in self.scorers:
            with self._building:
                if (kind, method) not in self.scorers:
                    self.scorers[kind, method] = scorer(self.links, kind, method)
        return self.scorers[kind, method]

    def _answer(
        self, user: str, number: int | None, kind: Kind, k: int, method: Method, scores: Array
    ) -> Recommendations:
        chosen = self.ranked(scores, kind, k)
        explain = suggested_users if kind == "friends" else suggested_places
        suggestions = explain(self.links, number, chosen, scores[chosen])
        return Recommendations(
            user, kind, method, self.links.origin, self.links.users_without_checkins, suggestions
        )

    def _blank(self, kind: Kind) -> Array:
        """Scores of 0, but for places that nobody has been to."""
        if kind == "friends":
            return np.zeros(self.links.user_count)
        return np.where(self.links.history.heads["visitors"] > 0, 0.0, -1.0)

    def _popularity(self, kind: Kind) -> Array:
        if kind == "places":
            return np.asarray(self.links.history.heads["visitors"], np.float64)
        places = np.diff(self.links.visits.indptr)
        return np.asarray(np.diff(self.links.friends.indptr) + places / (places.max(initial=0) + 1))

    @cached_property
    def _user_ranks(self) -> Array:
        return np.arange(self.links.user_count)

    @cached_property
    def _place_ranks(self) -> Array:
        return to_numpy(pc.rank(self.links.history.place_ids), np.int64)
