"""Measures of influence against the friend graph, and what the filter lets through (section 5.3.2).

The ground truth for u on a friend v is the Jaccard index of their friends, over v's number of friends.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tieflow.evaluation.couples import Couples, couples_of
from tieflow.evaluation.metrics import bucket_numbers, rank_correlation, rounded, share_of_largest
from tieflow.evaluation.protocol import Part
from tieflow.matrices import cosines, jaccard
from tieflow.pair_keys import pair_keys
from tieflow_state.arrays import EARLIEST, Array
from tieflow_state.network import Network
from tieflow_state.parameters import Scoring

# The thesis shows the bands from 0.5 up. Most pairs are far below, so three lower ones come first.
_BAND_EDGES = (0.001, 0.01, 0.1, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_LEAST_BREADTH = 0.1


@dataclass(frozen=True)
class InfluenceResult:
    rank_correlation: float | None
    mean_error: float
    error_shares: list[float]
    """The share of friendships whose error is in each tenth, with both sides scaled to a largest of 1."""


@dataclass(frozen=True)
class FilterBand:
    """The ordered pairs whose followship, as a share of the largest, is from `low` to `high`."""

    low: float
    high: float
    friend_pairs: int
    friends_passing: float | None
    pairs: int
    passing: float | None
    """The share whose breadth is at least a tenth of the largest."""


def compare_influence(part: Part, scoring: Scoring, ties: Array, ebm: Array) -> dict[str, InfluenceResult]:
    """Over every friendship, in both directions. `ebm` is the score of each of `ties`."""
    leaders, followers = part.friendships
    truth = share_of_largest(
        jaccard(part.friends, leaders, followers) / np.diff(part.friends.indptr)[followers]
    )
    results = {}
    for method, scores in influence_scores(part, scoring, ties, ebm).items():
        errors = np.abs(share_of_largest(scores) - truth)
        shares = np.bincount(bucket_numbers(errors), minlength=10) / len(errors)
        results[method] = InfluenceResult(
            rank_correlation(scores, truth), float(errors.mean()), shares.tolist()
        )
    return results


def influence_scores(part: Part, scoring: Scoring, ties: Array, ebm: Array) -> dict[str, Array]:
    """Each method's score for each of `part.friendships`."""
    leaders, followers = part.friendships
    portions = [_variants(couples, scoring) for couples in couples_of(part, leaders, followers)]
    tlfm, unweighted, undecayed, firsts = map(np.concatenate, zip(*portions, strict=True))
    # Goyal's model knows only when someone first did a thing, and shares credit among all they did.
    goyal = firsts["followship"] / np.diff(part.visits.indptr)[leaders]
    return {
        "tlfm": tlfm["influence"],
        "tlfm_unfiltered": tlfm["followship"],
        "temporal_only": unweighted["followship"],
        "locational_only": undecayed["followship"],
        "cosine": cosines(part.visits, leaders, followers),
        "goyal": goyal,
        "goyal_on_ebm": goyal * np.isin(pair_keys(leaders, followers), _strongest(part, ties, ebm)),
        "zero": np.zeros(len(leaders)),
    }


def filter_bands(part: Part, scoring: Scoring) -> list[FilterBand]:
    """Figure 5.5."""
    most_followship = most_breadth = 0.0
    strong = []
    for pairs in part.network.influences(scoring):
        counted = part.are_members(pairs)
        most_followship = pairs["followship"].max(initial=most_followship, where=counted)
        most_breadth = pairs["breadth"].max(initial=most_breadth, where=counted)
        strong.append(pairs[counted & (pairs["followship"] >= _BAND_EDGES[0] * most_followship)])
    pairs = np.concatenate(strong)
    bands = np.searchsorted(_BAND_EDGES[:-1], share_of_largest(pairs["followship"]), "right") - 1
    passes = (pairs["breadth"] >= _LEAST_BREADTH * most_breadth) & (pairs["breadth"] > 0)
    is_friend = part.are_friends(pairs["user"], pairs["other"])

    def passing(among: Array) -> tuple[int, float | None]:
        return int(among.sum()), float(passes[among].mean()) if among.any() else None

    return [
        FilterBand(low, high, *passing((bands == band) & is_friend), *passing(bands == band))
        for band, (low, high) in enumerate(pairwise(_BAND_EDGES))
    ]


def _variants(couples: Couples, scoring: Scoring) -> list[Array]:
    """Influence as it is, with all places weighing 1, with no decay, and from first visits alone."""
    history, ones = couples.history, np.ones(len(couples.weights))
    plain, undecayed = Network(history, couples.weights), Network(history, couples.weights)
    undecayed.limits = undecayed.limits._replace(tau_ms=math.inf)
    firsts = Network(history.where(plain.visits.checkins["previous"] == EARLIEST), ones)
    return [couples.influences(each, scoring) for each in (plain, Network(history, ones), undecayed, firsts)]


def _strongest(part: Part, ties: Array, ebm: Array) -> Array:
    """The keys of as many members' ties as there are friends among them, by EBM, with any that draw level."""
    kept = part.are_members(ties)
    a, b, scores = ties["user"][kept], ties["other"][kept], rounded(ebm[kept])
    return np.asarray(pair_keys(a, b)[scores >= np.sort(scores)[-part.are_friends(a, b).sum()]])
