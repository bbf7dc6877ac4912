"""Values that the thesis works out (Pham 2015), and the example of docs/model.md."""

import math

import pytest

import tieflow
from support import MINUTE, START, batch

APART = 120 * MINUTE


def store_of(checkins, **parameters):
    client = tieflow.open(":memory:", **parameters)
    client.ingest(batch(checkins))
    return client


def meetings(a, b, counts, start=START):
    """Two users who meet `counts[l]` times at place l."""
    return [
        (user, f"p{place}", start + visit * APART)
        for place, count in enumerate(counts)
        for visit in range(count)
        for user in (a, b)
    ]


@pytest.mark.parametrize(
    ("counts", "q", "diversity"),
    [
        ((1, 1, 1, 1, 1), 1, 5),
        ((1, 2, 1, 1), 1, 3.789),
        ((4,), 1, 1),
        ((10, 1, 0, 0, 9), 1, 2.353),
        ((2, 3, 2, 2, 3), 1, 4.899),
        ((10, 1, 0, 0, 9), 0.5, 2.565),
        ((2, 3, 2, 2, 3), 0.5, 4.949),
    ],
)
def test_diversity(counts, q, diversity):
    pair = store_of(meetings("a", "b", counts)).pair("a", "b", q=q)
    assert (pair.cooccurrences, pair.diversity) == (sum(counts), pytest.approx(diversity, abs=5e-4))


def test_the_two_visit_vectors_meet_once_at_each_of_five_places():
    visits = {
        "1": [[2], [3, 6], [8, 10, 11, 12, 13], [14], [16]],
        "2": [[1, 2], [3, 4, 5, 7], [8, 9], [14, 15], [16], [17]],
    }
    checkins = [
        (user, f"p{place}", START + time * MINUTE)
        for user, vector in visits.items()
        for place, times in enumerate(vector)
        for time in times
    ]
    parts = store_of(checkins, window="0").pair("1", "2", explain=True).contributions
    assert {part.place: part.cooccurrences for part in parts} == {f"p{place}": 1 for place in range(5)}


def test_weighted_frequency_discounts_crowded_places():
    checkins = meetings("a", "b", (10, 1, 0, 0, 9)) + meetings("c", "d", (2, 3, 2, 2, 3), START + 50 * APART)
    checkins += [
        (f"other{other}", place, START + (100 + 10 * other + visit) * APART)
        for place in ("p0", "p4")
        for other in range(20)
        for visit in range(10)
    ]
    client = store_of(checkins)
    found = [client.pair(*pair).weighted_frequency for pair in ("ab", "cd")]
    assert found == pytest.approx([1.104, 3.070], abs=5e-4)


@pytest.mark.parametrize(("visits", "entropy"), [((500, 500), 0.6931), ((1000, 1), 0.0079)])
def test_place_entropy(visits, entropy):
    checkins = [(f"u{user}", "p", START + at) for user, count in enumerate(visits) for at in range(count)]
    assert store_of(checkins).place("p").entropy == pytest.approx(entropy, abs=5e-5)


def test_geoso_distance_is_measured_from_each_places_closest_pair():
    vectors = {"ab": (2, 2), "cd": (0, 3), "ef": (0, 2)}
    client = store_of(
        row
        for turn, (pair, counts) in enumerate(vectors.items())
        for row in meetings(*pair, counts, START + 10 * turn * APART)
    )
    assert [client.pair(*pair, geoso=True).geoso_distance ** 2 for pair in vectors] == pytest.approx(
        [1, 4, 5]
    )


def test_geoso_similarity_is_null_at_distance_0():
    pair = store_of(meetings("a", "b", (2, 1))).pair("a", "b", geoso=True)
    assert (pair.geoso_distance, pair.geoso_similarity) == (0, None)


def test_doublets_of_two_users_who_alternate():
    # minute   0     10    20    30    40
    # u        x           x           x
    # v              x           x     x
    minutes = {"u": (0, 20, 40), "v": (10, 30, 40)}
    checkins = [(user, "p", START + at * MINUTE) for user, times in minutes.items() for at in times]
    client = store_of(checkins, window="10m")
    found = {
        (row["leader"], *((row[f"{end}_time"].timestamp() * 1000 - START) / MINUTE for end in ends))
        for row in client.doublets().to_pylist()
        for ends in [("leader", "follower")]
    }
    forth, back = [(0, 10), (20, 30), (40, 40)], [(10, 20), (30, 40), (40, 40)]
    assert found == {("u", *times) for times in forth} | {("v", *times) for times in back}
    assert client.pair("u", "v").cooccurrences == 5


def test_checking_in_together_twice_within_the_window_is_four_cooccurrences():
    checkins = [(user, "p", START + at * 60 * MINUTE) for user in "ab" for at in (0, 1)]
    assert store_of(checkins).pair("a", "b").cooccurrences == 4


def test_following_one_half_life_later_at_two_places():
    checkins = [
        (user, place, START + at * 130 * 60 * MINUTE) for at, user in enumerate("ab") for place in "pq"
    ]
    pair = store_of(checkins).pair("a", "b")
    # At each place, depth 1/2 and weight 1/2.
    assert (pair.followship_ab, pair.breadth_ab) == pytest.approx((0.5, math.log(2)))
    assert (pair.influence_ab, pair.influence_ba) == pytest.approx(((math.log(2) + 0.01) * 0.5, 0))
