"""What a result was measured on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tieflow.client import Client
from tieflow.evaluation.protocol import Part, Protocol, times
from tieflow.friends import friend_graph
from tieflow_state.arrays import Array
from tieflow_state.durations import duration_text
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.parameters import Period

if TYPE_CHECKING:
    from tieflow_stream.reading import Source

SHIPPED_NOTE = (
    "The shipped weights of strength were learnt on Gowalla New York and on Foursquare New York and "
    "Kuala Lumpur. On those data, their figures are not held out."
)


@dataclass(frozen=True)
class Coverage:
    part: str
    users: int
    checkins: int
    friend_pairs: int
    """Listed pairs of whom both have check-ins here."""
    candidates: int
    candidate_friends: int
    recall_of: str
    """In words, what recall is a share of."""

    @classmethod
    def of(cls, part: Part, is_friend: Array) -> "Coverage":
        """`is_friend` has a value for each candidate."""
        listed, found = len(part.friendships[0]) // 2, int(is_friend.sum())
        recall_of = (
            f"Recall is a share of the {found:,} friend pairs among the {len(is_friend):,} pairs in "
            f"{part.name} that met {times(part.protocol.min_cooccurrences)}. They are {found / listed:.1%} "
            f"of the {listed:,} friend pairs with check-ins there."
        )
        checkins = int(part.members[part.history.users].sum())
        return cls(part.name, int(part.members.sum()), checkins, listed, len(is_friend), found, recall_of)


def load_parts(
    client: Client, friends: "Source | None", protocol: Protocol, period: Period
) -> tuple[Part, Part, list[str]]:
    """The part to train on, the part to score, and sentences that describe them."""
    history = History.load(client.store, period)
    if not len(history.users):
        raise BadInput(f"{client.store.name} has no check-ins in that period")
    graph = friend_graph(client, history, friends, infer=False)
    if not graph.matrix.nnz:
        raise BadInput(
            "no pair in the friend list is of two users of the store, "
            f"whose ids are such as {history.user_ids[0].as_py()!r}"
        )
    training, scored = protocol.parts(history, graph.matrix)
    split = f"split by {protocol.split}" if protocol.split else "no split"
    notes = [
        f"{len(history.users):,} check-ins, a window of {duration_text(history.parameters.window_ms)}, "
        f"{split}, seed {protocol.seed}."
    ]
    if graph.unknown_users:
        notes.append(f"Users in the friend list who have no check-ins are left out: {graph.unknown_users:,}.")
    active = np.bincount(history.users, minlength=len(history.user_ids)) > 0
    if unlisted := int((active & (np.diff(graph.matrix.indptr) == 0)).sum()):
        fate = "are left out" if protocol.listed_only else "count as nobody's friend (see --listed-only)"
        notes.append(f"Users with no friend in the list {fate}: {unlisted:,} of {active.sum():,}.")
    unlocated = len(history.users) - len(training.history.users) - len(scored.history.users)
    if protocol.split == "longitude" and unlocated:
        notes.append(f"Check-ins at places with no coordinates are left out: {unlocated:,}.")
    return training, scored, notes
