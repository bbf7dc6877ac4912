import msgspec
import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import tieflow
from support import close
from tieflow import friends
from tieflow.city import generate_city
from tieflow.models import Model


def exported_precision(store, listed, column, **options):
    ties = store.ties(geoso=True, strength=True, **options).to_pylist()
    sign = -1 if column == "geoso_distance" else 1
    scores = [sign * round(tie[column], 10) for tie in ties]
    return average_precision_score([(tie["a"], tie["b"]) in listed for tie in ties], scores)


@pytest.fixture(scope="module")
def result(town):
    return tieflow.evaluate(town.store, town.friends)


@pytest.mark.parametrize(
    "method", ["cooccurrences", "diversity", "weighted_frequency", "ebm", "geoso", "crandall"]
)
def test_average_precision_is_that_of_the_exported_ties(town, result, method):
    column = {"geoso": "geoso_distance", "crandall": "places"}.get(method, method)
    assert result.ties[method].average_precision == close(
        exported_precision(town.store, town.friends, column)
    )


def test_strength_is_judged_as_queries_give_it(town, result):
    expected = exported_precision(town.store, town.friends, "strength")
    assert result.ties["strength"].average_precision == pytest.approx(expected, abs=1e-4)
    assert "not held out" in result.notes[-1]


def test_query_options_and_the_model_apply(town):
    options = {"model": Model("mine", q=1, alpha=0.1), "until": "2024-02-15"}
    result = tieflow.evaluate(town.store, town.friends, **options)
    expected = exported_precision(town.store, town.friends, "ebm", **options)
    assert (result.model, result.ties["ebm"].average_precision) == ("mine", close(expected))


@pytest.mark.parametrize("split", [None, "places", "users"])
def test_the_result_depends_on_neither_arrival_order_nor_the_store(town, open_store, split):
    store = open_store(shards=3)
    store.ingest(town.checkins.take(np.random.default_rng(0).permutation(len(town.checkins))))
    friends.add(store, [pair[::-1] for pair in town.friends])
    found, expected = (
        tieflow.evaluate(store, split=split),
        tieflow.evaluate(town.store, town.friends, split=split),
    )
    assert str(found) == str(expected)


def test_a_store_with_another_window_has_no_strength_until_it_is_fitted(town):
    store = tieflow.open(":memory:", window="15m")
    store.ingest(town.checkins)
    before = tieflow.evaluate(store, town.friends)
    assert "strength" not in before.ties
    assert "this store's is 15m" in before.html().replace("&#x27;", "'")
    assert tieflow.fit(store, town.friends).shipped_strength is None
    assert tieflow.evaluate(store, town.friends, model="fitted").ties["strength"].average_precision > 0.9


@pytest.mark.parametrize("split", ["longitude", "places", "time", "users"])
def test_a_model_is_held_out_only_under_its_own_split(town, split):
    fit = tieflow.fit(town.store, town.friends, split=split, seed=3, save=False)
    same = tieflow.evaluate(town.store, town.friends, split=split, seed=3, model=fit.model)
    assert not same.fitted_on_this_data
    assert same.coverage == fit.coverage
    assert same.ties["strength"].average_precision == close(fit.strength.average_precision)
    assert same.ties["ebm"].average_precision == close(fit.regressions["katz"].average_precision)
    whole = tieflow.evaluate(town.store, town.friends, model=fit.model)
    assert whole.fitted_on_this_data
    assert "are not held out" in whole.notes[1]


def test_a_model_knows_its_data_in_another_store_and_under_another_seed(town, own_store):
    model = tieflow.fit(town.store, town.friends, split="users", save=False).model
    assert tieflow.evaluate(own_store, town.friends, split="users", seed=1, model=model).fitted_on_this_data
    city, elsewhere = generate_city(100, seed=1), tieflow.open(":memory:")
    elsewhere.ingest(city.checkins)
    assert not tieflow.evaluate(elsewhere, sorted(city.friends), model=model).fitted_on_this_data


def test_a_result_is_plain_data(result):
    decoded = msgspec.json.decode(msgspec.json.encode(result))
    assert decoded["ties"]["pgt"]["precisions"][69] == result.ties["pgt"].precision_at(0.7)
    with pytest.raises(tieflow.BadInput, match="between 0 and 1"):
        result.ties["pgt"].precision_at(70)


@pytest.mark.parametrize(
    ("city", "checkins", "listed", "count", "ebm"),
    [
        ("gowalla-nyc", "checkins.tsv.gz", "friends.tsv", 0.473, 0.666),
        ("foursquare-kuala-lumpur", "checkins.csv.gz", "friends_new.csv", 0.128, 0.256),
        ("foursquare-nyc", "checkins.csv.gz", "friends_new.csv", 0.190, 0.322),
    ],
)
def test_real_cities_give_their_known_figures_and_a_calibrated_fit(
    shared, city, checkins, listed, count, ebm
):
    folder, store = shared / "data" / city, tieflow.open(":memory:")
    store.ingest(folder / checkins)
    ties = tieflow.evaluate(store, folder / listed).ties
    assert [round(ties[name].average_precision, 3) for name in ("cooccurrences", "ebm")] == [count, ebm]
    strength = tieflow.fit(store, folder / listed).strength
    assert strength.calibration.error < 0.05
    assert strength.average_precision > 1.15 * ebm
