"""Which pairs are scored, and which are kept apart for training."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Literal, get_args

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tieflow.matrices import positions, row_numbers, visit_counts
from tieflow.models import Semantics, place_weights
from tieflow.pair_keys import pair_keys
from tieflow_state.arrays import Array
from tieflow_state.columns import to_numpy
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.network import Network
from tieflow_state.parameters import Scoring

Split = Literal["longitude", "places", "time", "users"]

_FOLD_GROUPS = 4
MOST_STRANGERS = 250_000
"""A classifier learns from every friend pair, and from about this many other pairs at most."""


@dataclass(frozen=True)
class Protocol:
    min_cooccurrences: int = 1
    split: Split | None = None
    seed: int = 0
    listed_only: bool = False
    """Whether to leave out users with no friend in the list, as people about whom it does not tell."""

    def __post_init__(self) -> None:
        if self.min_cooccurrences < 1:
            raise BadInput(f"min-cooccurrences must be at least 1, not {self.min_cooccurrences}")
        if self.split not in (None, *get_args(Split)):
            raise BadInput(f"cannot split by {self.split!r}; choose one of {', '.join(get_args(Split))}")
        if not 0 <= self.seed < 2**32:
            raise BadInput(f"seed must be between 0 and {2**32 - 1}, not {self.seed}")

    def parts(self, history: History, friends: csr_array) -> tuple["Part", "Part"]:
        """The part to train on and the part to score. With no split, both are the whole."""
        everyone = np.ones(len(history.user_ids), np.bool_)
        if self.split is None:
            whole = Part(history, friends, everyone, self, "the store")
            return whole, whole
        if self.split == "users":
            # Every check-in stays, so that places are as crowded as they are when the model is used.
            chosen = self.random().permutation(len(everyone)) % 2 == 0
            sides = [(history, chosen), (history, ~chosen)]
        else:
            sides = [(history.where(kept), everyone) for kept in self._split_checkins(history)]
        return (
            Part(sides[0][0], friends, sides[0][1], self, "the training part"),
            Part(sides[1][0], friends, sides[1][1], self, "the held-out part"),
        )

    def random(self, stream: int = 0) -> np.random.Generator:
        return np.random.default_rng([stream, self.seed])

    def _split_checkins(self, history: History) -> tuple[Array, Array]:
        if self.split == "places":
            shuffled = self.random().permutation(len(history.heads))[place_ranks(history)]
            chosen = (shuffled % 5 < 3)[history.places]
            return chosen, ~chosen
        along = history.times_ms if self.split == "time" else history.heads["lon"][history.places]
        if np.isnan(along).all():
            raise BadInput("no place has coordinates to split by longitude; split by places, time or users")
        middle = np.nanmedian(along)
        return along < middle, along >= middle


@dataclass(frozen=True)
class Part:
    history: History
    friends: csr_array
    """Symmetric, over all users of the store."""
    chosen: Array
    """Per user, whether the split gives them to this part."""
    protocol: Protocol
    name: str

    @cached_property
    def visits(self) -> csr_array:
        return visit_counts(self.history)

    @cached_property
    def members(self) -> Array:
        """Per user, whether pairs with them count here."""
        covered = (np.diff(self.friends.indptr) > 0) | (not self.protocol.listed_only)
        return np.asarray(self.chosen & covered & (np.diff(self.visits.indptr) > 0))

    @cached_property
    def friendships(self) -> tuple[Array, Array]:
        """The friend pairs among members, each in both directions."""
        a, b = row_numbers(self.friends), self.friends.indices
        kept = self.members[a] & self.members[b]
        return a[kept], b[kept]

    def are_friends(self, a: Array, b: Array) -> Array:
        return positions(self.friends, a, b) >= 0

    def ties(self, scoring: Scoring, semantics: Semantics | None = None, geoso: bool = False) -> Array:
        """The `TIE` of every pair that met, members or not, in order of pair."""
        network = Network(self.history, place_weights(self.history, semantics))
        network.meetings = self.network.meetings
        chunks = network.ties(scoring, geoso=geoso)
        return np.concatenate(
            [ties.take(pair_keys(ties["user"], ties["other"]).argsort()) for ties in chunks]
        )

    @cached_property
    def met(self) -> Array:
        """`ties` under the default model."""
        return self.ties(Scoring())

    @cached_property
    def network(self) -> Network:
        return Network(self.history)

    def are_members(self, ties: Array) -> Array:
        return np.asarray(self.members[ties["user"]] & self.members[ties["other"]])

    def candidates(self, ties: Array) -> Array:
        """Which ties the protocol scores. Refuses unless they include both friends and others."""
        least = self.protocol.min_cooccurrences
        kept = self.are_members(ties) & (ties["cooccurrences"] >= least)
        is_friend = self.are_friends(ties["user"][kept], ties["other"][kept])
        if is_friend.all() or not is_friend.any():
            raise BadInput(
                f"{self.name} has {len(is_friend):,} pairs that met {times(least)}, and {is_friend.sum():,} "
                "of them are in the friend list; it takes both friends and others to tell them apart"
            )
        return np.asarray(kept)

    def sample(self, is_friend: Array, promise: Array) -> Array:
        """How many pairs each stands for in learning, which is 0 if it is left out.

        Strangers who look like friends teach most, so half of the draws go by `promise`.
        """
        strangers = promise[~is_friend]
        if len(strangers) <= MOST_STRANGERS:
            return np.ones(len(is_friend))
        chances = MOST_STRANGERS / 2 * (1 / len(strangers) + promise / strangers.sum())
        chances = np.where(is_friend, 1, np.minimum(chances, 1))
        return np.asarray((self.protocol.random(4).random(len(chances)) < chances) / chances)

    def out_of_fold(self, a: Array, b: Array, predict: Callable[[Array, Array], Array]) -> Array:
        """A prediction for each pair, from pairs that share no user with it.

        Users fall into four groups. For each two groups, `predict` gets the positions of the pairs that
        touch neither, to learn from, and of the pairs between the two, to predict.
        """
        groups = (1 << self.protocol.random(1).permutation(len(self.chosen)) % _FOLD_GROUPS).astype(np.uint8)
        touched, predicted = groups[a] | groups[b], np.empty(len(a))
        for first, second in combinations_with_replacement(range(_FOLD_GROUPS), 2):
            held_out = 1 << first | 1 << second
            if len(scored := (touched == held_out).nonzero()[0]):
                predicted[scored] = predict((touched & held_out == 0).nonzero()[0], scored)
        return predicted


def place_ranks(history: History) -> Array:
    """Each place's position in order of id. Unlike its number, that is the same in every store."""
    return to_numpy(pc.sort_indices(history.place_ids), np.int64).argsort()


def times(least: int) -> str:
    return "at least once" if least == 1 else f"at least {least} times"
