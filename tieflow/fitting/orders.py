"""The order of diversity that finds friends best (section 4.4.3)."""

from dataclasses import dataclass

import numpy as np

from tieflow.evaluation.metrics import Ranking
from tieflow.evaluation.protocol import Part
from tieflow.matrices import positions, tally
from tieflow.models import DEFAULT
from tieflow.pair_keys import ends_of, pair_keys
from tieflow_state.arrays import Array
from tieflow_state.doublets import CONTACT
from tieflow_state.scores import TIE, sum_ties

ORDERS = [step / 10 for step in range(21)]
SWEEP_RECALLS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
# A smaller gain in average precision is noise, and no reason to leave the default order.
_LEAST_GAIN = 0.005


@dataclass(frozen=True)
class Order:
    """How well diversity of order `q` finds friends on its own."""

    q: float
    average_precision: float
    precisions: list[float]
    """At a recall of 0.1, 0.2 and so on up to 0.6."""


def best_order(orders: list[Order]) -> float:
    return max(orders, key=lambda order: order.average_precision + _LEAST_GAIN * (order.q == DEFAULT.q)).q


def sweep_orders(part: Part) -> list[Order]:
    # Most pairs met at one place. At every order they draw level, below all the rest.
    kept, is_varied = part.candidates(part.met), part.met["places"] > 1
    is_friend = part.are_friends(part.met["user"], part.met["other"])
    varied_friends, level_friends = is_friend[kept & is_varied], is_friend[kept & ~is_varied]
    ties = part.met[kept & is_varied]
    contacts, summed, slots = _contacts(part, ties), np.empty(len(ties), TIE), np.zeros(len(ties), np.int64)
    peaks, orders = np.zeros(len(part.history.heads), np.int64), []
    for q in ORDERS:
        sum_ties(0, contacts, -1, part.network.weights, peaks, q, slots, summed)
        ranking = Ranking.of(summed["diversity"], varied_friends).followed_by(level_friends)
        orders.append(Order(q, ranking.average_precision, ranking.precision_at(np.array(SWEEP_RECALLS))))
    return orders


def _contacts(part: Part, ties: Array) -> Array:
    """The co-occurrences of each tie at each place, as the contacts of one user with a user per tie."""
    wanted, codes = tally(ties["user"], ties["other"], part.friends.shape), []
    for earlier, later in part.network.cooccurrences():
        at = positions(wanted, *ends_of(pair_keys(earlier["user"], later["user"])))
        codes.append((at << 32 | earlier["place"])[at >= 0])
    found, counts = np.unique(np.concatenate(codes), return_counts=True)
    contacts = np.zeros(len(found), CONTACT)
    contacts["other"], contacts["place"] = ends_of(found)
    contacts["halves"] = 2 * counts
    return contacts
