import numpy as np
import pyarrow as pa
import pytest

import tieflow
from regions.towns import DAY, NEW_YEAR, store_of
from tieflow import BadInput
from tieflow.studies.regions import (
    State,
    estimates,
    floating_population,
    message_habits,
    plant_migration,
    score_floating,
)

# Two regions of 500, from which 100 go from the first to the second. Lambda is 0.3 and chi 0.2.
#   at home:  P(own) = 0.5 · 0.5 + 0.3 + 0.2 = 0.75
#   now:      P(0 | 0) = 0.5 · 0.4 + 0.3 + 0.2 = 0.7      P(0 | 1) = 0.5 · 0.4 + 0.3 · 100/600 = 0.25
AT_HOME = State(1e6 * np.array([[0.75, 0.25], [0.25, 0.75]]), np.array([500, 500]))
NOW = State(1e6 * np.array([[0.7, 0.3], [0.25, 0.75]]), np.array([400, 600]))


def test_lambda_and_chi_as_worked_on_paper():
    assert message_habits(NOW, AT_HOME) == pytest.approx((0.3, 0.2))
    assert message_habits(NOW, AT_HOME, lambda_=0.1) == pytest.approx((0.1, 0.4))
    assert message_habits(NOW, AT_HOME, chi=0.1) == pytest.approx((0.4, 0.1))
    assert message_habits(AT_HOME, AT_HOME) == pytest.approx((0.25, 0.25))


def test_the_floating_population_as_worked_on_paper():
    people = floating_population(NOW, 0.3, 0.2, AT_HOME)
    assert people == pytest.approx(np.array([[400, 100], [0, 500]]), abs=2)
    assert (floating_population(NOW, 0.3, 0.2, AT_HOME) == people).all()


@pytest.mark.parametrize(("lambda_", "chi"), [(0, 0.2), (0.6, None), (0.7, 0.7), (float("nan"), 0.1)])
def test_shares_that_cannot_be_are_refused(lambda_, chi):
    with pytest.raises(BadInput, match=r"put the sum at 0.5"):
        message_habits(NOW, AT_HOME, lambda_, chi)


def test_scores_as_worked_on_paper():
    # Immigrants rank 2, 1, 0 against 1, 2, 0: overlaps 0, 1, 1. Emigrants rank 0, 1, 2 in both.
    truth = np.array([[99, 1, 3], [0, 99, 1], [0, 0, 99]])
    score = score_floating(np.array([[0, 3, 1], [0, 7, 1], [0, 0, 0]]), truth)
    assert (score.immigrant_overlap, score.emigrant_overlap) == pytest.approx((2 / 3, 1))
    assert score.correlation == pytest.approx((7 - 25 / 6) / (11 - 25 / 6))
    assert score_floating(np.eye(3), truth).correlation is None


@pytest.mark.parametrize("seed", range(3))
def test_planted_migration_is_found_better_than_by_either_baseline(seed):
    planted = plant_migration(seed=seed)
    found = estimates(planted.now, planted.at_home, *message_habits(planted.now, planted.at_home))
    assert found["state_difference"].sum(axis=0) == pytest.approx(planted.now.population)
    model, *baselines = (score_floating(people, planted.people) for people in found.values())
    assert model.correlation > 0.7
    for baseline in baselines:
        assert all(vars(model)[name] > figure + 0.15 for name, figure in vars(baseline).items())


@pytest.mark.parametrize("lambda_", [0.1, 0.3, 0.5])
def test_planted_habits_are_found(lambda_):
    planted = plant_migration(lambda_=lambda_, chi=0.3, affinity=0)
    assert message_habits(planted.now, planted.at_home) == pytest.approx((lambda_, 0.3), abs=0.03)


def test_a_stores_migrants_are_found_from_single_messages():
    # Four towns of 300. After New Year's Day, 90 go from the first to the last, and 60 from the second to it.
    generator, users = np.random.default_rng(0), np.arange(1200)
    homes = users // 300
    remotes = np.where((users < 90) | ((users >= 300) & (users < 360)), 3, homes)
    checkins, messages = [], []
    for towns, time_ms in ((homes, NEW_YEAR), (remotes, NEW_YEAR + 9 * DAY)):
        checkins += [(str(user), f"p{town}", time_ms) for user, town in enumerate(towns)]
        senders = users.repeat(40)
        choices = [homes[senders], towns[senders], generator.choice(towns, len(senders))]
        to = np.choose(generator.choice(3, len(senders), p=[0.3, 0.3, 0.4]), choices)
        receivers = 300 * to + generator.integers(100, 300, len(senders))
        messages.append(pa.table({"from": senders, "to": receivers, "time": np.full(len(to), time_ms)}))
    found = tieflow.regions(
        store_of(checkins),
        {f"p{town}": f"town{town}" for town in range(4)},
        interactions=pa.concat_tables(messages),
        at_home=("2024-01-01", "2024-01-02"),
    ).migration
    assert (found.lambda_, found.chi) == pytest.approx((0.3, 0.3), abs=0.04)
    first, second, *_ = found.moves
    assert (first.home, first.remote, first.seen) == ("town0", "town3", 90)
    assert (second.home, second.remote, second.seen) == ("town1", "town3", 60)
    assert (first.users, second.users) == pytest.approx((90, 60), rel=0.2)
    assert found.seen_away == 150
    assert found.scores["state_difference"].correlation > 0.95 > found.scores["message_shares"].correlation
