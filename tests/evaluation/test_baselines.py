from math import exp, log10, radians

import numpy as np
import pyarrow as pa
import pytest

import tieflow
from evaluation.cases import by_pair, part_of, parts_of
from reference import Reference
from support import batch, close, random_checkins
from tieflow.evaluation.baselines import walk2friends
from tieflow.evaluation.baselines.cranshaw import cranshaw
from tieflow.evaluation.baselines.li import trajectory_similarity
from tieflow.evaluation.baselines.meetings import Meetings
from tieflow.evaluation.baselines.pgt import pgt
from tieflow.evaluation.metrics import Ranking
from tieflow_state.parameters import Scoring

# The two meet at the cafe and, five days later, in the park. Only a also goes to the gym, twice.
TWO_MEETINGS = [
    *[("a", "cafe", 0), ("b", "cafe", 0.5)],
    *[("a", "park", 120), ("b", "park", 120)],
    *[("a", "gym", 200), ("a", "gym", 300)],
]
# Both places have an entropy of ln 2, and the second meeting comes after five days.
WEIGHED_MEETINGS = 0.5 + 0.5 * (1 - exp(-0.2 * 5))


def pgt_scores(part):
    ties = part.ties(Scoring())
    return by_pair(part, ties["user"], ties["other"], pgt(part, Meetings.of(part.network)))


def li(checkins, venues=None):
    return trajectory_similarity(
        part_of(checkins, venues=venues).history, np.array([0]), np.array([1])
    ).item()


def test_pgt_without_coordinates_takes_each_users_share_of_visits():
    assert pgt_scores(part_of(TWO_MEETINGS)) == close({("a", "b"): -log10(1 / 4 * 1 / 2) * WEIGHED_MEETINGS})


def test_pgt_with_coordinates_counts_nearby_visits_and_takes_the_most_unusual_meeting():
    venues = pa.table({"place": ["cafe", "park", "gym"], "lat": [10.0, 10.01, 9.99], "lon": [20.0] * 3})
    step = exp(-1.5 * 6371 * radians(0.01))
    # The park is the farther from the gym, so the more unusual for a.
    personal = -log10((1 + step + 2 * step**2) / 4 * (1 + step) / 2)
    assert pgt_scores(part_of(TWO_MEETINGS, venues=venues)) == close(
        {("a", "b"): personal * WEIGHED_MEETINGS}
    )


@pytest.mark.parametrize("seed", range(3))
def test_pgt_equals_its_formula_on_random_checkins(seed):
    checkins = random_checkins(seed, 300, minutes=20_000)
    reference, store = Reference(checkins), tieflow.open(":memory:")
    store.ingest(batch(checkins))

    def share(user, place):
        return len(reference.visits[place][user]) / sum(each[0] == user for each in reference.checkins)

    expected = {}
    for a, b in reference.met:
        meetings = sorted(
            (time, reference.entropy[place], place)
            for u, v, place, time, _ in reference.cooccurrences
            if {u, v} == {a, b}
        )
        total, previous = 0, -np.inf
        for time, entropy, _ in meetings:
            total, previous = total + exp(-entropy) * (1 - exp(-0.2 * (time - previous) / 86_400_000)), time
        expected[a, b] = total * max(-log10(share(a, place) * share(b, place)) for *_, place in meetings)
    assert pgt_scores(parts_of(store, [("u0", "u1")])[0]) == close(expected)


def test_li_rewards_a_shared_route_taken_at_a_like_pace():
    route = [("a", "x", 0), ("a", "y", 2), ("a", "z", 4)]
    # Three stops count 1 each, two steps 2·2 each, and the whole route 3·4.
    assert li([*route, ("b", "x", 100), ("b", "y", 102), ("b", "z", 104)]) == close((3 + 8 + 12) / 9)
    assert li([*route, ("b", "x", 100), ("b", "y", 102), ("b", "z", 150)]) == close((3 + 4) / 9)
    assert li([*route, ("b", "z", 100), ("b", "y", 102), ("b", "x", 104)]) == close(3 / 9)


def test_li_counts_a_shared_area_for_half_at_each_coarser_layer():
    def apart(degrees):
        venues = pa.table({"place": ["x", "y"], "lat": [10.001, 10.001 + degrees], "lon": [20.001] * 2})
        return li([("a", "x", 0), ("b", "y", 9)], venues)

    assert [apart(0.001), apart(0.01), apart(0.1)] == [0.75, 0.25, 0]


def test_cranshaw_learns_real_friendships_but_cannot_remember_arbitrary_ones(town):
    def auc(friends):
        part = parts_of(town.store, friends)[0]
        ties = part.ties(Scoring())
        scores = cranshaw(part, ties, Meetings.of(part.network))
        return Ranking.of(scores, part.are_friends(ties["user"], ties["other"])).auc

    met = town.store.ties().select(["a", "b"])
    assert auc(town.friends) > 0.95
    assert 0.4 < auc(met.filter(np.random.default_rng(0).random(len(met)) < 0.3)) < 0.6


def test_walks_step_between_users_and_places_in_proportion_to_checkins():
    walks = walk2friends.random_walks(part_of(TWO_MEETINGS))
    a, b, cafe, gym, park = range(5)
    assert np.bincount(walks[:, 0]).tolist() == [20, 20]
    here, there = walks[:, :-1], walks[:, 1:]
    assert set(there[here == b]) == {cafe, park}
    assert set(there[here == gym]) == {a}
    assert np.mean(there[here == a] == gym) == pytest.approx(0.5, abs=0.05)


def test_walk2friends_finds_friends_who_share_places_without_meeting():
    def group(name):
        return [(f"{name}{user}", f"{name}{place}", 5 * user) for user in range(4) for place in range(5)]

    users = [(name, user) for name in "abc" for user in range(4)]
    friends = [(f"{name}{user}", f"{name}{other}") for name, user in users for other in range(user)]
    part = part_of([*group("a"), *group("b"), *group("c")], friends)
    a, b = np.triu_indices(12, 1)
    cosines = walk2friends.walk2friends(part, a, b)
    assert Ranking.of(cosines, part.are_friends(a, b)).auc == 1
    assert cosines.tolist() == walk2friends.walk2friends(part, a, b).tolist()


def test_walk2friends_says_what_to_install(town, monkeypatch):
    monkeypatch.setattr(walk2friends, "find_spec", lambda _: None)
    with pytest.raises(tieflow.BadInput, match=r"install tieflow\[walk2friends\]"):
        tieflow.evaluate(town.store, town.friends, walk2friends=True)
