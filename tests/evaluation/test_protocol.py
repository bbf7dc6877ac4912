import numpy as np
import pytest

import tieflow
from evaluation.cases import parts_of, store_of
from tieflow.evaluation.pairs import JudgedPairs
from tieflow_state.parameters import Scoring


def test_a_split_by_time_or_longitude_cuts_at_the_median_checkin(town):
    early, late = (part.history for part in parts_of(town.store, town.friends, split="time"))
    west, east = (part.history for part in parts_of(town.store, town.friends, split="longitude"))
    assert early.times_ms.max() < late.times_ms.min()
    assert west.heads["lon"][west.places].max() < east.heads["lon"][east.places].min()
    assert abs(len(early.users) - len(late.users)) <= 2
    assert len(west.users) + len(east.users) == town.store.status().checkins


def test_a_split_by_places_trains_on_three_in_five_as_the_seed_chooses(town):
    def places(seed):
        return [
            set(part.history.places) for part in parts_of(town.store, town.friends, split="places", seed=seed)
        ]

    training, held_out = places(0)
    assert not training & held_out
    assert len(training) / len(training | held_out) == pytest.approx(0.6, abs=0.01)
    assert places(0)[0] == training != places(1)[0]


def test_a_split_by_users_shares_no_user_and_keeps_places_as_crowded(town):
    training, held_out = parts_of(town.store, town.friends, split="users")
    assert (training.members != held_out.members).all()
    assert held_out.history.entropies.tolist() == town.store.history().entropies.tolist()


def test_each_pair_is_predicted_once_and_from_pairs_that_share_no_user_with_it(town):
    part, (a, b), predicted = parts_of(town.store, town.friends)[0], np.triu_indices(60, 1), []

    def predict(known, wanted):
        assert len(known)
        assert not {*a[known], *b[known]} & {*a[wanted], *b[wanted]}
        predicted.extend(wanted)
        return wanted

    assert part.out_of_fold(a, b, predict).tolist() == sorted(predicted) == list(range(len(a)))


def test_all_friends_are_set_against_as_many_distinct_others(town):
    part = parts_of(town.store, town.friends)[0]
    pairs = JudgedPairs.of(part, part.ties(Scoring()))
    a, b, is_friend = (column[pairs.candidate_count :] for column in (pairs.a, pairs.b, pairs.is_friend))
    assert is_friend.sum() == (~is_friend).sum() == len(town.friends)
    assert (a < b).all()
    assert len(set(zip(a, b, strict=True))) == len(a)


def test_recall_is_said_to_be_a_share_of_the_friends_who_met_often_enough(town):
    often = {(tie["a"], tie["b"]) for tie in town.store.ties().to_pylist() if tie["cooccurrences"] >= 2}
    coverage = tieflow.evaluate(town.store, town.friends, min_cooccurrences=2).coverage
    found = len(often & set(town.friends))
    assert (coverage.candidates, coverage.candidate_friends) == (len(often), found)
    assert f"a share of the {found} friend pairs among the {len(often)} pairs" in coverage.recall_of


def test_listed_only_leaves_out_users_whom_the_list_does_not_cover(town):
    some = [(a, b) for a, b in town.friends if b < "p"]
    listed = {user for pair in some for user in pair}
    met = [tie for tie in town.store.ties().to_pylist() if {tie["a"], tie["b"]} <= listed]
    result = tieflow.evaluate(town.store, some, listed_only=True)
    assert (result.coverage.users, result.coverage.candidates) == (len(listed), len(met))
    assert f"are left out: {200 - len(listed)} of 200." in " ".join(result.notes)


@pytest.mark.parametrize("command", [tieflow.evaluate, tieflow.fit])
@pytest.mark.parametrize(
    ("friends", "options", "message"),
    [
        (None, {}, "needs a friend list"),
        ([("A", "B")], {}, "ids are such as 'a'"),
        ([("a", "c")], {}, "2 pairs that met at least once, and 0 of them"),
        ([("a", "b"), ("c", "d")], {}, "both friends and others"),
        ([("a", "b")], {"min_cooccurrences": 5}, "0 pairs that met at least 5 times"),
        ([("a", "b")], {"min_cooccurrences": 0}, "at least 1"),
        ([("a", "b")], {"split": "longitude"}, "no place has coordinates"),
        ([("a", "b")], {"split": "days"}, "choose one of"),
        ([("a", "b")], {"split": "time"}, "both friends and others"),
        ([("a", "b")], {"seed": -1}, "seed must be"),
        ([("a", "b")], {"since": "2090-01-01"}, "no check-ins in that period"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_the_cause(command, friends, options, message):
    store = store_of([("a", "x", 0), ("b", "x", 0), ("c", "y", 5), ("d", "y", 5)])
    with pytest.raises(tieflow.BadInput, match=message):
        command(store, friends, **options)
    assert store.models.names() == ["default"]


@pytest.mark.parametrize("command", [tieflow.evaluate, tieflow.fit])
def test_one_friend_pair_and_one_other_are_enough(command):
    store = store_of([("a", "x", 0), ("b", "x", 0), ("c", "y", 5), ("d", "y", 5)])
    result = command(store, [("a", "b")])
    assert result.coverage.candidates == 2
    assert "nan" not in str(result)
    assert "<img" in result.html()
