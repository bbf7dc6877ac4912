"""What links users and places: friendships, visits and meetings, as sparse matrices."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tieflow.friends import Origin, inferred, listed, outside_crowds, symmetric
from tieflow.matrices import visit_counts
from tieflow_state.arrays import Array
from tieflow_state.columns import to_mask, to_numpy
from tieflow_state.friend_list import forgotten
from tieflow_state.history import History
from tieflow_state.parameters import ALL_TIME, Period, Scoring
from tieflow_state.scores import TIE

if TYPE_CHECKING:
    from tieflow.client import Client
    from tieflow_stream.reading import Source

LEAST_CLOSENESS = 0.01


@dataclass(frozen=True)
class Links:
    history: History
    """Its users include listed friends who have no check-ins."""
    friends: csr_array
    origin: Origin
    users_without_checkins: int

    @classmethod
    def load(cls, client: "Client", friends: "Source | None" = None, period: Period = ALL_TIME) -> "Links":
        history, (pairs, origin) = History.load(client.store, period), listed(client, friends)
        strangers = pairs.ids.filter(to_mask(history.user_numbers(pairs.ids) < 0))
        # Someone who is being forgotten still has check-ins until the sweep is over.
        staying = history.user_ids.filter(to_mask(~forgotten(client.store, history.user_ids)))
        if len(strangers) or len(staying) < len(history.user_ids):
            history = _with_users(history, pa.concat_arrays([staying, strangers]))
        if origin == "inferred":
            return cls(history, inferred(history), origin, 0)
        numbers = history.user_numbers(pairs.ids)
        matrix = symmetric(numbers[pairs.a], numbers[pairs.b], len(history.user_ids))
        return cls(history, matrix, origin, len(strangers))

    @property
    def user_count(self) -> int:
        return len(self.history.user_ids)

    def number_of(self, user: str) -> int | None:
        ids = self.history.user_ids
        at = bisect_left(range(len(ids)), user, key=lambda number: ids[number].as_py())
        return at if at < len(ids) and ids[at].as_py() == user else None

    @cached_property
    def visits(self) -> csr_array:
        return visit_counts(self.history)

    @cached_property
    def visitors(self) -> csr_array:
        """`visits`, by place."""
        return self.visits.T.tocsr()

    @cached_property
    def ties(self) -> Array:
        """The `TIE`s that are not faint, each once."""
        chunks = outside_crowds(self.history).ties(Scoring())
        return np.concatenate(
            [np.empty(0, TIE), *(ties[closeness(ties) > LEAST_CLOSENESS] for ties in chunks)]
        )

    @cached_property
    def meetings(self) -> csr_array:
        """The co-occurrences of `ties`."""
        return self.between_users(self.ties["cooccurrences"])

    def between_users(self, values: Array) -> csr_array:
        """The symmetric matrix with one value for each of `ties`."""
        half = csr_array((values, (self.ties["user"], self.ties["other"])), shape=self.friends.shape)
        return half + half.T


def closeness(ties: Array) -> Array:
    """High for a pair that met at many places, and at quiet ones."""
    return np.asarray(np.log1p(ties["weighted_frequency"] * ties["diversity"] ** 2))


def _with_users(history: History, ids: pa.Array) -> History:
    """The same check-ins but for those of users not in `ids`, numbered for `ids`."""
    ids = ids.take(pc.sort_indices(ids))
    numbers = to_numpy(pc.index_in(history.user_ids, ids), np.int32, null=-1)
    digests = np.zeros(len(ids), np.int64)
    digests[numbers[numbers >= 0]] = history.user_digests[numbers >= 0]
    renumbered = replace(history, user_ids=ids, user_digests=digests, users=numbers[history.users])
    return renumbered if (numbers >= 0).all() else renumbered.where(renumbered.users >= 0)
