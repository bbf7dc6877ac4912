"""The default's second look at the people that the walk reaches most. docs/recommend.md has the formula."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from tieflow.studies.recommend.links import Links
from tieflow_state.arrays import Array, runs
from tieflow_state.durations import DAY_MS
from tieflow_state.ranking import best

SHORTLIST = 100
SEASON_MS = 30 * DAY_MS
DEGREE_POWER = -0.25

# Fitted on half the users of Foursquare New York. No measure is below 0, so none pushes a user off the list.
WEIGHTS = {"overlap": 4.4, "strangers": 0.8, "paths": 0.5, "contrast": 0.48, "tastes": 0.43, "seasons": 0.42}


class Affinity:
    def __init__(self, links: Links, degrees: Array) -> None:
        """`degrees` are the users' in the walk's graph."""
        self._friends, self._friend_counts = links.friends, np.diff(links.friends.indptr)
        # Every walk drifts towards the well connected, whoever it starts from.
        self._discounts = np.where(degrees > 0, degrees, 1) ** DEGREE_POWER
        self._tastes, self._seasons = _tastes(links), _seasons(links)
        self._season_weights = 1 / np.maximum(self._seasons.sum(axis=0) - 1, 1)

    def scores(self, user: int, shares: Array) -> Array:
        """Of all users, from the share of its time that a walk from `user` spends with each."""
        scores = shares * self._discounts
        scores[self._friends[[user]].indices] = scores[user] = 0
        reached = scores.nonzero()[0]
        shortlist = reached[best(scores[reached], SHORTLIST, reached)]
        measures = self.measures(user, shortlist)
        scores[shortlist] *= np.exp(sum(weight * measures[name] for name, weight in WEIGHTS.items()))
        return np.asarray(scores)

    def measures(self, user: int, others: Array) -> dict[str, Array]:
        own, theirs = self._friends[[user]].indices, self._friends[others]
        own_count, counts = len(own), self._friend_counts[others]
        mutual = _summed(self._friends, own)
        tastes = self._tastes[others] @ _summed(self._tastes, own) / max(own_count, 1)
        tastes += self._tastes_of_friends(theirs, _summed(self._tastes, [user])) / np.maximum(counts, 1)
        seasons = self._seasons[others] @ (_summed(self._seasons, [user]) * self._season_weights)
        return {
            "overlap": mutual[others] / (own_count + counts - mutual[others] + 1),
            "strangers": mutual[others] == 0,
            "paths": np.log1p(theirs @ mutual),
            "contrast": np.abs(np.log((1 + own_count) / (1 + counts))),
            "tastes": np.log1p(50 * tastes),
            "seasons": np.log1p(10 * seasons),
        }

    def _tastes_of_friends(self, friends: csr_array, taste: Array) -> Array:
        """For each row of friends, the sum of their tastes' cosines with one taste."""
        likeness = np.zeros(friends.shape[1])
        likeness[friends.indices] = self._tastes[friends.indices] @ taste
        return np.asarray(friends @ likeness)


def _summed(matrix: csr_array, rows: Array | list[int]) -> Array:
    chosen = matrix[rows]
    return np.bincount(chosen.indices, chosen.data, matrix.shape[1])


def _tastes(links: Links) -> csr_array:
    """Each user's places as a row of length 1, in which a place weighs more the fewer have been there."""
    rarity = np.log(links.user_count / np.maximum(links.history.heads["visitors"], 1))
    weighed = links.visits.sqrt() @ diags_array(rarity)
    lengths = np.sqrt(weighed.power(2).sum(axis=1))
    return (diags_array(1 / np.where(lengths > 0, lengths, 1)) @ weighed).tocsr()


def _seasons(links: Links) -> csr_array:
    """A column for each place and season in which several users came, with 1 for each of them."""
    history = links.history
    offsets = runs(history.places.astype(np.int64) << 32 | history.times_ms // SEASON_MS & 0xFFFFFFFF)
    checkins = np.ones(len(history.users)), history.users, offsets
    seasons = csr_array(checkins, shape=(len(offsets) - 1, links.user_count))
    seasons = seasons[np.diff(offsets) > 1].T.tocsr()
    seasons.sum_duplicates()
    return seasons.sign()
