"""Features, their selection, and connectedness learnt from known ties."""

import json
import math

import numpy as np
import pytest

import tieflow
from links.canteen import DAY, MIDNIGHT, Canteen
from support import MINUTE, close, run
from tieflow import BadInput
from tieflow.studies.connectedness.features import FEATURES, features
from tieflow.studies.connectedness.regressor import learn
from tieflow.studies.connectedness.visits import Visits

CANTEEN = Canteen.generate(0, people=80, days=20)
NOON = MIDNIGHT + 750 * MINUTE


def watched(**sensor):
    client = tieflow.open(":memory:")
    client.ingest(CANTEEN.checkins(**sensor))
    return client


@pytest.fixture(scope="module")
def canteen():
    return watched(interval=2)


def test_the_features_of_a_pair_equal_those_worked_out_by_hand():
    # With a gap of 10 minutes, ann stays 0-30 and 360-370, and bob 5-15, 365-385 and 720-730.
    ann, bob = (0, 10, 20, 360), (5, 365, 375, 720)
    minutes, users = np.array(sorted([(minute, 0) for minute in ann] + [(minute, 1) for minute in bob])).T
    visits = Visits.of(np.zeros(8, int), users, minutes * MINUTE, 10 * MINUTE)
    [row] = features(visits, np.array([0]), np.array([1]))
    turns = np.exp(2j * math.pi * np.array([5, 365, 720]) / DAY)
    assert dict(zip(FEATURES, row, strict=True)) == close(
        {
            "encounters": 2,
            "encounter_share": 2 * 2 / (2 + 3),
            "shared_time": 10 + 5,
            "shared_time_share": 15 / (40 + 40 - 15),
            "longest_encounter": 10,
            "arrival_gap": 5,
            "departure_gap": 15,
            "closest_gaps": 5 + 15,
            "encounter_regularity": math.sqrt(0.5),
            "joint_visits": (10 / 30) ** 4 + (5 / 25) ** 4,
            "joint_share": 2 * ((10 / 30) ** 4 + (5 / 25) ** 4) / (2 + 3),
            "lesser_visits": 2,
            "greater_visits": 3,
            "lesser_time": 40,
            "greater_time": 40,
            "lesser_stay": 40 / 3,
            "greater_stay": 20,
            "lesser_stay_spread": math.sqrt(200 / 9),
            "greater_stay_spread": 10,
            "lesser_regularity": abs(turns.mean()),
            "greater_regularity": math.sqrt(0.5),
        }
    )


def test_selection_finds_the_planted_features_and_reports_the_error_of_ten_real_folds():
    random = np.random.default_rng(0)
    matrix, folds = random.random((3000, len(FEATURES))), np.arange(3000) % 10
    strengths = 2 * np.abs(matrix[:, 5] - 0.5) + 0.3 * matrix[:, 2] + random.normal(0, 0.1, 3000)
    fit = learn(matrix, strengths, folds).fit
    assert fit.features == [FEATURES[5], FEATURES[2]]
    residuals = [
        learn(matrix[folds != fold], strengths[folds != fold], folds[:2700]).predict(matrix[folds == fold])
        - strengths[folds == fold]
        for fold in range(10)
    ]
    assert fit.error == pytest.approx(np.mean(np.square(residuals)), rel=0.01)
    assert fit.constant_error == pytest.approx(strengths.var(), rel=0.01)


def test_labels_that_are_noise_select_nothing():
    random = np.random.default_rng(0)
    assert (
        learn(random.random((3000, len(FEATURES))), random.random(3000), np.arange(3000) % 10).fit.features
        == []
    )


def test_ties_known_for_half_the_people_give_the_planted_connectedness_of_all(canteen):
    labels, minutes = CANTEEN.labels(40), [day * DAY + minute for day in range(10) for minute in (720, 810)]
    found = [
        tieflow.connectedness(canteen, "canteen", MIDNIGHT + minute * MINUTE, gap="2m", labels=labels)
        for minute in minutes
    ]
    truth = np.array([CANTEEN.connectedness(minute) for minute in minutes])
    assert np.corrcoef([each.connectedness for each in found], truth)[0, 1] > 0.8
    assert np.mean([each.connectedness for each in found]) == pytest.approx(truth.mean(), rel=0.25)


@pytest.mark.parametrize("sensor", [{"interval": 2}, {"interval": 2, "noise": 0.3}, {"interval": 10}])
def test_the_chosen_features_beat_counting_under_noise_and_thin_sampling(sensor):
    fit = tieflow.connectedness(watched(**sensor), "canteen", gap="10m", labels=CANTEEN.labels()).fit
    assert fit.error < 0.8 * fit.count_only_error < 0.8 * fit.constant_error


def test_a_friend_list_is_labels_of_one_and_zero_for_a_place_and_for_a_ranking(canteen):
    friends = [(b, a) for a, b, strength in CANTEEN.labels() if strength]
    labels = [(a, b, int(strength > 0)) for a, b, strength in CANTEEN.labels()]
    by_list = tieflow.connectedness(canteen, "canteen", NOON, gap="5m", friends=friends)
    by_labels = tieflow.connectedness(canteen, at=NOON, gap="5m", labels=labels[::-1] + labels[:50])
    assert by_list.fit.features == by_labels.fit.features
    assert by_list.connectedness == close(by_labels.places[0].connectedness)


@pytest.mark.parametrize(
    ("known", "cause"),
    [
        ({"labels": CANTEEN.labels(4)}, "learning takes 20 labelled pairs"),
        ({"labels": [("x", "y", 1)]}, "there are 0"),
        ({"friends": [("x", "y")]}, "ids of the check-ins"),
        ({"labels": [("u001", "u002", 1e13)]}, "must lie within"),
        ({"labels": CANTEEN.labels(), "until": "2020-01-01"}, "there are 0"),
        ({"friends": [("x", "y")], "until": "2020-01-01"}, "there are 0"),
    ],
)
def test_labels_that_teach_nothing_are_refused_with_the_cause(canteen, known, cause):
    with pytest.raises(BadInput, match=cause):
        tieflow.connectedness(canteen, "canteen", **known)


def test_the_command_reads_labels_as_a_spreadsheet_saves_them(canteen, tmp_path):
    with tieflow.open(store := tmp_path / "store.db") as client:
        client.ingest(CANTEEN.checkins(interval=2))
    rows = [f"{a};{b};{strength}".replace(".", ",") for a, b, strength in CANTEEN.labels(40)]
    (labels := tmp_path / "labels.csv").write_text(
        "\r\n".join(["Person A;Person B;Weight", *rows]), "utf-8-sig"
    )
    printed = run("connectedness", "canteen", "--at", NOON, "--labels", labels, "--json", "--store", store)
    expected = tieflow.connectedness(canteen, "canteen", NOON, labels=CANTEEN.labels(40))
    assert json.loads(printed.stdout)["connectedness"] == close(expected.connectedness)
