"""The scores of one pair, and what each place contributed to them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tieflow.models.semantics import nearby_weights
from tieflow.query import Query
from tieflow.strength.prediction import Reason
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.neighbourhood import Neighbourhood
from tieflow_state.parameters import Scoring
from tieflow_state.places import Labels
from tieflow_state.scores import (
    INFLUENCE,
    TIE,
    counted_depth,
    ebm,
    geoso_distance,
    grace_ms,
    influence_probability,
)

_NO_TIE, _NO_INFLUENCE = np.zeros(1, TIE), np.zeros(1, INFLUENCE)


class Detail(NamedTuple):
    """What to add to a pair's plain scores."""

    strength: bool = False
    geoso: bool = False
    explain: bool = False


@dataclass(frozen=True)
class Contribution:
    """One place's part in a pair's scores. Its weighted frequency and followships add up to the pair's."""

    place: str
    name: str | None
    category: str | None
    entropy: float
    cooccurrences: int
    weighted_frequency: float
    depth_ab: float
    depth_ba: float
    followship_ab: float
    followship_ba: float


@dataclass
class Pair:
    """`_ab` is the influence of `a` on `b`: how much `b` follows `a`."""

    a: str
    b: str
    cooccurrences: int
    places: int
    diversity: float
    weighted_frequency: float
    ebm: float
    influence_ab: float
    followship_ab: float
    breadth_ab: float
    influence_ba: float
    followship_ba: float
    breadth_ba: float
    influence_probability_ab: float
    influence_probability_ba: float
    model: str
    strength: float | None = None
    """The probability of a tie. None unless asked for, or for the reason in `strength_note`."""
    strength_note: str | None = None
    geoso_distance: float | None = None
    geoso_similarity: float | None = None
    """None unless asked for, and at distance 0."""
    contributions: list[Contribution] | None = None
    strength_reasons: list[Reason] | None = None


def require_two(a: str, b: str) -> list[str]:
    if a == b:
        raise BadInput(f"a pair is two different users, not {a!r} twice")
    return [a, b]


def score_pair(ids: list[str], around: Neighbourhood, query: Query, detail: Detail) -> Pair:
    scoring, tie_weights = query.scoring, nearby_weights(around, query.model.semantics)
    tie = found if len(found := around.ties(scoring, tie_weights)) else _NO_TIE
    influences = []
    for outgoing in (True, False):
        found = around.influences(scoring, outgoing)
        influences += (found if len(found) else _NO_INFLUENCE).item(0)[2:]
    influences += influence_probability(np.array(influences[::3])).tolist()
    pair = Pair(*ids, *tie.item(0)[2:6], ebm(tie, scoring).item(), *influences, query.model.name)
    if detail.geoso:
        pair.geoso_distance = distance = geoso_distance(tie, around.peak_squares).item()
        pair.geoso_similarity = 1 / distance if distance else None
    if detail.explain:
        pair.contributions = _contributions(around, scoring, tie_weights)
    return pair


def _contributions(around: Neighbourhood, scoring: Scoring, tie_weights: Array) -> list[Contribution]:
    places = around.evidence.places.take(around.contacts["place"].copy())
    ids, labels = places.ids.to_text(), map(Labels.unpack, places.packed_labels.to_bytes())
    grace, found = grace_ms(scoring, around.limits), []
    for at, (contact, place, (category, name)) in enumerate(zip(around.contacts, ids, labels, strict=True)):
        met, weight = int(contact["halves"]) // 2, float(around.weights[contact["place"]])
        depth_ab, depth_ba = (
            counted_depth(around.contacts, at, outgoing, grace) for outgoing in (True, False)
        )
        if met or depth_ab or depth_ba:
            entropy = float(around.entropies[contact["place"]])
            frequency = met * float(tie_weights[contact["place"]])
            parts = frequency, depth_ab, depth_ba, depth_ab * weight, depth_ba * weight
            found.append(Contribution(place, name[1] or None, category[1] or None, entropy, met, *parts))
    return sorted(
        found,
        key=lambda part: (-part.weighted_frequency, -part.followship_ab - part.followship_ba, part.place),
    )
