"""The friend list that a store keeps, and the friend graph that studies work on.

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> add(store, [("bob", "ann"), ("ann", "bob")]), stored(store).to_pylist()
(1, [{'a': 'ann', 'b': 'bob'}])
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa

from tieflow_state import friend_list
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.friend_list import Pairs
from tieflow_stream.ids import clean_id

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from tieflow.client import Client, Id
    from tieflow_state.history import History
    from tieflow_state.network import Network
    from tieflow_stream.reading import Source

Origin = Literal["given", "stored", "inferred"]

INFERRED_PER_USER = 10
CROWD = 256


def add(client: "Client", pairs: "Source", **reading: Any) -> int:
    """Keep friendships from a file, a table or (a, b) tuples. Returns how many were new.

    Their users need no check-ins. Forgotten users, and pairs of a user with themselves, are left out.
    `reading` takes the fields of `ReadOptions`.
    """
    read = _read(pairs, reading)
    # Like any first write, this creates the store. Without one, nobody could be forgotten.
    client.writer().close()
    return friend_list.add(client.store, read)


def remove(client: "Client", pairs: "Source", **reading: Any) -> int:
    """End friendships, whichever way round they are given. Returns how many there were."""
    return friend_list.remove(client.store, _read(pairs, reading))


def stored(client: "Client", user: "Id | None" = None) -> pa.Table:
    """Columns `a` and `b`: each friendship, or each of one user, once, the lesser id first, in order."""
    pairs = friend_list.read(client.store)
    return (pairs if user is None else pairs.take(pairs.involve(clean_id(user)))).table()


@dataclass(frozen=True)
class FriendGraph:
    matrix: "csr_array"
    """1.0 for each friendship, both ways round, between the history's user numbers."""
    origin: Origin
    unknown_users: int
    """How many listed users the history lacks. Their friendships are left out."""


def friend_graph(
    client: "Client", history: "History", friends: "Source | None" = None, infer: bool = True
) -> FriendGraph:
    """From `friends` if given, else from the stored list, else, if `infer`, from the check-ins."""
    pairs, origin = listed(client, friends)
    if origin != "inferred":
        numbers = history.user_numbers(pairs.ids)
        matrix = symmetric(numbers[pairs.a], numbers[pairs.b], len(history.user_ids))
        return FriendGraph(matrix, origin, int((numbers < 0).sum()))
    if not infer:
        raise BadInput(
            "this needs a friend list; give --friends FILE, or store one with `tieflow friends add`"
        )
    return FriendGraph(inferred(history), origin, 0)


def listed(client: "Client", friends: "Source | None") -> tuple[Pairs, Origin]:
    """The friendships in force, without forgotten users. There are none where they have to be inferred."""
    if friends is not None:
        return friend_list.admitted(client.store, _read(friends, {})), "given"
    pairs = friend_list.read(client.store)
    return pairs, "stored" if len(pairs) else "inferred"


def inferred(history: "History") -> "csr_array":
    """The pairs that met more than once, and of whom each is among the other's ten closest by EBM."""
    from tieflow.matrices import tally
    from tieflow_state.parameters import Scoring
    from tieflow_state.ranking import best_per_user
    from tieflow_state.scores import ebm

    scoring, closest = Scoring(), []
    for ties in outside_crowds(history).ties(scoring, both_ways=True):
        ties = ties[ties["cooccurrences"] > 1]
        closest.append(
            ties[best_per_user(ties["user"], ebm(ties, scoring), INFERRED_PER_USER, ties["other"])]
        )
    ties = np.concatenate(closest)
    chosen = tally(ties["user"], ties["other"], (len(history.user_ids),) * 2)
    return chosen.multiply(chosen.T).tocsr()


def outside_crowds(history: "History") -> "Network":
    """The network without check-ins made in a crowd, whose pairs are very many and say little."""
    from tieflow_state.network import Network

    places, times_ms = history.places, history.times_ms
    thronged = (history.heads["visitors"] > CROWD)[places[CROWD:]] & (places[CROWD:] == places[:-CROWD])
    thronged &= times_ms[CROWD:] - times_ms[:-CROWD] <= history.parameters.window_ms
    kept = np.ones(len(places), np.bool_)
    kept[CROWD:] &= ~thronged
    kept[:-CROWD] &= ~thronged
    return Network(history if kept.all() else history.where(kept), np.exp(-history.entropies))


def symmetric(a: Array, b: Array, user_count: int) -> "csr_array":
    """The matrix of distinct pairs of user numbers. A pair with a number below 0 is left out."""
    from tieflow.matrices import tally

    known = (a >= 0) & (b >= 0)
    return tally(np.append(a[known], b[known]), np.append(b[known], a[known]), (user_count, user_count))


def _read(source: "Source", reading: dict[str, Any]) -> Pairs:
    from tieflow_stream.reading import ReadOptions, read_friends

    return Pairs.of([read_friends(source, ReadOptions(**reading))])
