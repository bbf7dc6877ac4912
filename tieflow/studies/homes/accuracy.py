"""Guessing homes from friends' homes (Davis and others, 2011), and scoring the guesses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tieflow.studies.areas import Division, commonest
from tieflow_state.arrays import Array, Ragged

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Accuracy:
    """Over the users whose check-ins give a home. A share of nothing is None."""

    users: int
    guessed: int
    correct: int
    precision: float | None
    recall: float | None
    f1: float | None


def vote(graph: "csr_array", known: Array, division: Division) -> tuple[Array, Array]:
    """Each user's commonest home among their friends, or -1, and how many friends live there.

    A draw goes to the more populous region. Users do not count towards their own, so that no guess
    depends on the home that it is checked against.
    """
    friends = Ragged(graph.indptr.astype(np.int64), graph.indices)
    return commonest(friends, known, division.sizes(known), known)


def most_populous(known: Array, division: Division) -> Array:
    """The guess that needs no friends. It leaves nobody out: of two level regions, both would then lose."""
    return np.full(len(known), division.sizes(known).argmax())


def leave_one_out(known: Array, guesses: Array) -> Accuracy:
    """
    >>> leave_one_out(np.array([0, 0, 1, 1, -1]), np.array([0, 1, -1, -1, 0]))
    Accuracy(users=4, guessed=2, correct=1, precision=0.5, recall=0.25, f1=0.3333333333333333)
    """
    checked = known >= 0
    users, guessed, correct = (
        int(np.count_nonzero(checked & which)) for which in (checked, guesses >= 0, guesses == known)
    )
    precision, recall, f1 = (
        correct / whole if whole else None for whole in (guessed, users, (guessed + users) / 2)
    )
    return Accuracy(users, guessed, correct, precision, recall, f1)
