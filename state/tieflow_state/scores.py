"""EBM, GEOSO and TLFM, from one user's contacts.

With c a pair's co-occurrences at a place, f their sum, d the depth and w = exp(-entropy) the weight:

    diversity           (Σ (c/f)^q)^(1/(1-q))        followship   Σ w·d
    weighted frequency  Σ w·c                        breadth      Shannon entropy of the depths
    GEOSO distance²     Σ (peak - c)²                influence    (breadth + epsilon)·followship
"""

import math

import numpy as np

from tieflow_state.arrays import LATEST, Array
from tieflow_state.compiler import kernel, per_row
from tieflow_state.parameters import Limits, Scoring

TIE = np.dtype(
    [
        ("user", "i4"),
        ("other", "i4"),
        ("cooccurrences", "i8"),
        ("places", "i8"),
        ("diversity", "f8"),
        ("weighted_frequency", "f8"),
        ("closeness", "i8"),  # how far the squared GEOSO distance is below Σ peak², that of strangers
    ]
)

INFLUENCE = np.dtype(
    [("user", "i4"), ("other", "i4"), ("influence", "f8"), ("followship", "f8"), ("breadth", "f8")]
)


def ebm(ties: Array, scoring: Scoring) -> Array:
    weighed = scoring.alpha * ties["diversity"] + scoring.beta * ties["weighted_frequency"]
    return np.asarray(weighed + scoring.gamma)


def influence_probability(influence: Array) -> Array:
    """The chance of at least one prompting, if their number is Poisson with `influence` as its mean."""
    return np.asarray(-np.expm1(-influence))


def geoso_distance(ties: Array, peak_squares: int) -> Array:
    return np.asarray(np.sqrt(peak_squares - ties["closeness"]))


def grace_ms(scoring: Scoring, limits: Limits) -> int:
    """How much later than the follower a leader may first have come to a place."""
    return limits.window_ms if scoring.direction == "first" else LATEST


@kernel
def sum_ties(
    user: int, contacts: Array, above: int, weights: Array, peaks: Array, q: float, slots: Array, ties: Array
) -> int:
    """Fill `ties` with the user's ties to users numbered over `above`, and return how many there are."""
    is_shannon = abs(q - 1) < 1e-8
    count = 0
    for contact in contacts:
        met = contact.halves // 2
        if met == 0 or contact.other <= above:
            continue
        slot = slots[contact.other]
        if not (0 <= slot < count and ties[slot].other == contact.other):
            slots[contact.other] = slot = count
            count += 1
            tie = ties[slot]
            tie.user, tie.other, tie.cooccurrences, tie.places = user, contact.other, 0, 0
            tie.diversity, tie.weighted_frequency, tie.closeness = 0.0, 0.0, 0
        tie = ties[slot]
        tie.cooccurrences += met
        tie.places += 1
        tie.diversity += met * math.log(met) if is_shannon else 1.0 if met == 1 else float(met) ** q
        tie.weighted_frequency += met * weights[contact.place]
        tie.closeness += met * (2 * peaks[contact.place] - met)
    for tie in ties[:count]:
        total = float(tie.cooccurrences)
        if tie.places == 1:
            tie.diversity = 1.0
        elif is_shannon:
            tie.diversity = total * math.exp(-tie.diversity / total)
        else:
            tie.diversity = (tie.diversity / total**q) ** (1 / (1 - q))
    return count


@per_row
def counted_depth(contacts: Array, at: int, outgoing: bool, grace_ms: int) -> float:
    """A contact's depth in one direction, or 0 if the follower was clearly there first."""
    contact = contacts[at]
    if outgoing:
        return float(contact.depth_out) if -contact.head_start <= grace_ms else 0.0
    return float(contact.depth_in) if contact.head_start <= grace_ms else 0.0


@kernel
def sum_influences(
    user: int,
    contacts: Array,
    outgoing: bool,
    weights: Array,
    grace_ms: int,
    epsilon: float,
    slots: Array,
    influences: Array,
) -> int:
    """Fill `influences` with those of the user on others, or of others on the user. Returns how many."""
    count = 0
    # While summing, `influence` holds Σ d. `breadth` holds Σ d ln d, but only from a second place on,
    # since most pairs have one place and logarithms are the main cost.
    for at, contact in enumerate(contacts):
        depth = counted_depth(contacts, at, outgoing, grace_ms)
        if depth <= 0:
            continue
        slot = slots[contact.other]
        if 0 <= slot < count and influences[slot].other == contact.other:
            pair = influences[slot]
            if math.isnan(pair.breadth):
                pair.breadth = pair.influence * math.log(pair.influence)
            pair.breadth += depth * math.log(depth)
            pair.influence += depth
            pair.followship += depth * weights[contact.place]
        else:
            slots[contact.other] = count
            pair = influences[count]
            count += 1
            pair.user, pair.other, pair.influence, pair.breadth = user, contact.other, depth, math.nan
            pair.followship = depth * weights[contact.place]
    for pair in influences[:count]:
        if math.isnan(pair.breadth):
            pair.breadth = 0.0
        else:
            pair.breadth = max(0.0, math.log(pair.influence) - pair.breadth / pair.influence)
        pair.influence = (pair.breadth + epsilon) * pair.followship
    return count
