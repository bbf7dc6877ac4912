"""The scores of one pair, and what each place contributed to them."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tieflow.models.semantics import nearby_weights
from tieflow.query import Query
from tieflow.strength.prediction import Reason
from tieflow_state.arrays import Array
from tieflow_state.common_ground import CommonGround
from tieflow_state.errors import BadInput
from tieflow_state.parameters import Scoring
from tieflow_state.places import Labels
from tieflow_state.scores import (
    counted_depth,
    ebm,
    geoso_distance,
    grace_ms,
    influence_probability,
)

Strength = bool | Literal["if_ready"]
"""With `if_ready`, a query neither surveys the store nor writes to it."""


class Detail(NamedTuple):
    """What to add to a pair's plain scores."""

    strength: Strength = False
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


def score_pairs(ids: list[str], ground: CommonGround, query: Query, detail: Detail) -> list[Pair]:
    """`ids` has two for each pair."""
    scoring, tie_weights = query.scoring, nearby_weights(ground.scene, query.model.semantics)
    ties, directed = ground.scores(scoring, tie_weights)
    influences, chances = directed.tolist(), influence_probability(directed["influence"]).tolist()
    pairs = []
    for a, tie, score in zip(range(0, len(ids), 2), ties.tolist(), ebm(ties, scoring).tolist(), strict=True):
        fields: list[Any] = [ids[a], ids[a + 1], *tie[2:6], score, *influences[a][2:], *influences[a + 1][2:]]
        fields += chances[a], chances[a + 1], query.model.name
        pairs.append(Pair(*fields))
    if detail.geoso:
        for pair, distance in zip(
            pairs, geoso_distance(ties, ground.scene.peak_squares).tolist(), strict=True
        ):
            pair.geoso_distance, pair.geoso_similarity = distance, 1 / distance if distance else None
    if detail.explain:
        for at, pair in enumerate(pairs):
            shares = ground.shares[ground.shares["other"] == at]
            pair.contributions = _contributions(shares, ground, scoring, tie_weights)
    return pairs


def _contributions(
    shares: Array, ground: CommonGround, scoring: Scoring, tie_weights: Array
) -> list[Contribution]:
    places = ground.scene.places.take(shares["place"].copy())
    ids, labels = places.ids.to_text(), map(Labels.unpack, places.packed_labels.to_bytes())
    grace, found = grace_ms(scoring, ground.limits), []
    for at, (contact, place, (category, name)) in enumerate(zip(shares, ids, labels, strict=True)):
        met, weight = int(contact["halves"]) // 2, float(ground.scene.weights[contact["place"]])
        depth_ab, depth_ba = (counted_depth(shares, at, outgoing, grace) for outgoing in (True, False))
        if met or depth_ab or depth_ba:
            entropy = float(ground.scene.entropies[contact["place"]])
            frequency = met * float(tie_weights[contact["place"]])
            parts = frequency, depth_ab, depth_ba, depth_ab * weight, depth_ba * weight
            found.append(Contribution(place, name[1] or None, category[1] or None, entropy, met, *parts))
    return sorted(
        found,
        key=lambda part: (-part.weighted_frequency, -part.followship_ab - part.followship_ba, part.place),
    )
