import random
from collections import Counter
from itertools import combinations

import pytest

import tieflow
from regions.towns import DAY, NEW_YEAR, store_of, visits
from support import batch, random_checkins
from tieflow import BadInput, UnknownUser, friends
from tieflow.studies.homes import Accuracy, Home

WARDS = {"w1": "west", "w2": "west", "e": "east", "n": "north"}
COUNTS = {
    "ann": {"w1": 3, "w2": 2, "e": 4},
    "bob": {"w1": 5},
    "cat": {"w2": 6},
    "dan": {"e": 5},
    "eve": {"e": 7, "n": 5},
    "fay": {"w1": 4, "e": 4},
    "gus": {"n": 5},
    "ivy": {"n": 1},
}
#   cat(west) - bob(west) - ann(west) - dan(east) - eve(east)
#      └──────────────────── fay ─────────────────────┘
#                             └ hal - gus(north)
FRIENDS = [
    tuple(pair.split("-"))
    for pair in ["cat-bob", "bob-ann", "ann-dan", "dan-eve", "cat-fay", "fay-eve", "fay-hal", "hal-gus"]
]


@pytest.fixture(scope="module")
def village():
    return store_of(visits(COUNTS))


@pytest.fixture(scope="module")
def found(village):
    return tieflow.homes(village, WARDS, friends=FRIENDS)


def test_a_home_is_the_region_of_most_checkins_not_the_place(found):
    assert found.home("ann") == Home("ann", "west", "checkins", 5)
    assert found.home("eve") == Home("eve", "east", "checkins", 7)


def test_with_under_five_in_any_region_friends_decide_and_a_draw_goes_to_the_more_populous(found):
    assert found.home("fay") == Home("fay", "west", "friends", 1)


def test_someone_who_never_checked_in_gets_a_home_from_friends_who_did(found):
    assert found.home("hal") == Home("hal", "north", "friends", 1)
    assert (found.users, found.by_checkins, found.by_friends, found.friendships) == (9, 6, 2, 8)


def test_a_user_with_no_clue_has_no_home_and_a_stranger_is_an_error(found):
    assert found.home("ivy") == Home("ivy", None, None, None)
    with pytest.raises(UnknownUser):
        found.home("zed")


def test_leave_one_out_as_worked_on_paper(found):
    # Right: bob, cat, eve. No guess: gus. Without ann, east and west are level in friends and in size, so
    # the first name wins. Dan's friends are level too, and west is larger.
    assert found.accuracy == Accuracy(6, 5, 3, 3 / 5, 3 / 6, pytest.approx(6 / 11))
    assert found.baseline == Accuracy(6, 6, 3, 0.5, 0.5, 0.5)


def test_the_stored_list_is_used_unless_another_is_given(open_store, found):
    client = open_store()
    client.ingest(batch(visits(COUNTS)))
    friends.add(client, FRIENDS)
    stored = tieflow.homes(client, WARDS)
    assert (stored.friends, stored.accuracy) == ("stored", found.accuracy)
    assert sorted(stored.table().to_pylist(), key=str) == sorted(found.table().to_pylist(), key=str)
    assert tieflow.homes(client, WARDS, friends=FRIENDS[:1]).friendships == 1
    assert tieflow.homes(client, WARDS, inferred=True).friendships == 0


@pytest.mark.parametrize("seed", range(5))
def test_random_towns_match_a_plain_reading_of_the_paper(seed):
    draw, checkins = random.Random(seed), set(random_checkins(seed, 400, users=40, places=9))
    wards = {f"p{number}": f"r{number % 4}" for number in range(8)}
    pairs = draw.sample(list(combinations([f"u{number}" for number in range(45)], 2)), 70)
    known = {}
    for user in {user for user, _, _ in checkins}:
        own = Counter(wards[place] for who, place, _ in checkins if who == user and place in wards)
        if own and max(own.values()) >= 3:
            known[user] = max(sorted(own), key=own.get)

    def guess(user):
        sizes = Counter(home for other, home in known.items() if other != user)
        others = [b if a == user else a for a, b in pairs if user in (a, b)]
        votes = Counter(known[other] for other in others if other in known)
        return max(sorted(votes), key=lambda region: (votes[region], sizes[region]), default=None)

    found = tieflow.homes(store_of(checkins), wards, friends=pairs, min_checkins=3)
    for row in found.table().to_pylist():
        assert row["region"] == known.get(row["user"], guess(row["user"]))
    assert found.accuracy.guessed == sum(guess(user) is not None for user in known)
    assert found.accuracy.correct == sum(guess(user) == home for user, home in known.items())


def test_without_a_list_those_who_keep_meeting_lend_each_other_a_home():
    # Each of 20 circles of four lives in one ward. Its last member checks in only on the three outings.
    checkins, wards = [], {}
    for circle in range(20):
        wards[f"street{circle}"] = f"ward{circle % 5}"
        for member in range(4):
            user = f"u{circle}.{member}"
            checkins += [(user, f"trip{circle}.{day}", NEW_YEAR + day * DAY + member) for day in range(3)]
            days = range(10 + 5 * member, 15 + 5 * member) if member < 3 else []
            checkins += [(user, f"street{circle}", NEW_YEAR + day * DAY) for day in days]
    found = tieflow.homes(store_of(checkins), wards)
    assert (found.friends, found.friendships, found.by_friends, found.accuracy.f1) == ("inferred", 120, 20, 1)
    assert [found.home(f"u{circle}.3").region for circle in range(20)] == [f"ward{n % 5}" for n in range(20)]


@pytest.fixture(scope="module")
def moves():
    """Four towns of ten. After 100 days the first of each moves on, and later has only new friends."""
    before = {f"u{number}": number // 10 for number in range(40)}
    after = {user: (town + user.endswith("0")) % 4 for user, town in before.items()}
    checkins, lists = [], {}
    for name, towns, start in (("old", before, NEW_YEAR), ("new", after, NEW_YEAR + 100 * DAY)):
        checkins += visits({user: {f"p{town}": 5} for user, town in towns.items()}, start)
        # Stayers are friends with each other. A mover has one friend.
        lists[name] = [(a, b) for a, b in combinations(towns, 2) if towns[a] == towns[b] and "0" not in a + b]
        lists[name] += [(user, f"u{10 * towns[user] + 1}") for user in towns if user.endswith("0")]
    return store_of(checkins), {f"p{town}": f"town{town}" for town in range(4)}, lists


def test_each_periods_homes_are_best_told_by_its_own_friends_and_only_movers_differ(moves):
    store, wards, lists = moves
    scores = tieflow.homes(store, wards, friends=lists, every="100d").snapshots

    def table(group):
        own = [score for score in scores if score.group == group]
        assert [(score.since.month, score.snapshot) for score in own] == [
            (1, "old"), (1, "new"), (4, "old"), (4, "new"),
        ]  # fmt: skip
        return own[0].accuracy.users, [score.accuracy.f1 for score in own]

    assert table("all") == (40, [1, 0.9, 0.9, 1])
    assert table("movers") == (4, [1, 0, 0, 1])
    assert table("stayers") == (36, [1, 1, 1, 1])
    assert table("friends_changed") == (8, [1, 0.5, 0.5, 1])
    assert table("friends_same") == (32, [1, 1, 1, 1])


def test_a_period_gives_the_homes_of_that_time(moves):
    store, wards, _ = moves
    assert tieflow.homes(store, wards, until="2024-04-01").home("u0").region == "town0"
    assert tieflow.homes(store, wards, since="2024-04-01").home("u0").region == "town1"


def test_without_a_list_each_periods_ties_are_a_snapshot(moves):
    store, wards, _ = moves
    scores = tieflow.homes(store, wards, every="100d").snapshots
    assert {score.snapshot for score in scores} == {"ties 2024-01-01", "ties 2024-04-10"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"every": "1m"}, "at most 60"),
        ({"min_checkins": 0}, "at least 1"),
        ({"since": "2030-01-01"}, "no check-ins in this period"),
        ({"friends": FRIENDS, "inferred": True}, "not both"),
    ],
)
def test_options_that_make_no_sense_are_refused(village, options, cause):
    with pytest.raises(BadInput, match=cause):
        tieflow.homes(village, WARDS, **options)
