"""Why a user or place was suggested. Reasons give counts, never who the friends or what the places are."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tieflow.studies.recommend.links import Links
from tieflow_state.arrays import Array
from tieflow_state.places import Labels


@dataclass(frozen=True)
class Suggestion:
    id: str
    name: str | None
    """A place's name, if it has one."""
    score: float
    """0 for one that only fills the list, by its popularity."""
    reason: str


def suggested_users(links: Links, user: int | None, chosen: Array, scores: Array) -> list[Suggestion]:
    friend, met = _friend(links), _row(links.meetings, user)
    own_friends, own_places = _row(links.friends, user), _row(links.visits, user)
    suggestions = []
    for other, score in zip(chosen.tolist(), scores.tolist(), strict=True):
        their_friends, their_places = _columns(links.friends, other), _columns(links.visits, other)
        facts = _facts(
            ("{}", f"mutual {friend}", int(np.count_nonzero(own_friends[their_friends]))),
            ("met {}", "time", met[other]),
            ("{} in common", "place", int(np.count_nonzero(own_places[their_places]))),
        )
        fame = _facts(("{}", friend, len(their_friends)), ("{} visited", "place", len(their_places)))
        reason = facts or ("linked through other people" if score else f"popular: {fame or 'no links yet'}")
        suggestions.append(Suggestion(links.history.user_ids[other].as_py(), None, score, reason))
    return suggestions


def suggested_places(links: Links, user: int | None, chosen: Array, scores: Array) -> list[Suggestion]:
    history, own_friends = links.history, _row(links.friends, user)
    alike = np.zeros(links.user_count, np.bool_)
    alike[links.visitors[_row(links.visits, user).nonzero()[0]].indices] = True
    suggestions = []
    for place, score in zip(chosen.tolist(), scores.tolist(), strict=True):
        visitors = _columns(links.visitors, place)
        facts = _facts(
            ("visited by {}", _friend(links), int(np.count_nonzero(own_friends[visitors]))),
            ("{} with a place in common", "visitor", int(np.count_nonzero(alike[visitors]))),
        )
        fame = _facts(("{}", "visitor", len(visitors)))
        reason = facts or ("linked through other people" if score else f"popular: {fame}")
        name = Labels.unpack(history.packed_labels[place].tobytes()).name[1]
        suggestions.append(Suggestion(history.place_ids[place].as_py(), name or None, score, reason))
    return suggestions


def _friend(links: Links) -> str:
    return "tie" if links.origin == "inferred" else "friend"


def _facts(*facts: tuple[str, str, float]) -> str:
    """Each is a sentence with a gap, the noun to fill it with, and how many there are."""
    return "; ".join(
        sentence.format(f"{count:,.0f} {noun}{'s' * int(count != 1)}")
        for sentence, noun, count in facts
        if count
    )


def _columns(matrix: csr_array, row: int) -> Array:
    return np.asarray(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]])


def _row(matrix: csr_array, row: int | None) -> Array:
    return np.zeros(matrix.shape[1]) if row is None else np.asarray(matrix[[row]].toarray()[0])
