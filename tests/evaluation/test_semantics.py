import pyarrow as pa
import pytest

import tieflow
from evaluation.cases import store_of
from support import close
from tieflow.evaluation.categories import read_stays

# Two friends meet at a dinner and two strangers at a kiosk. Only the categories tell the meetings apart.
MEETINGS = [("a", "dinner", 0), ("b", "dinner", 0), ("c", "kiosk", 0), ("d", "kiosk", 0)]
BUSY_SHOP = [(user, "mall", 10 + 5 * at) for at, user in enumerate("abcd")]
VENUES = pa.table({"place": ["dinner", "kiosk", "mall"], "category": ["Home", "Shop", "Shop"]})
FRIENDS = [("a", "b")]


def aucs(store, **options):
    results = tieflow.evaluate(store, FRIENDS, **options).semantics
    return {name.removeprefix("ebm/"): each.auc for name, each in results.items() if name.startswith("ebm/")}


def test_each_variant_that_there_is_data_for_is_compared():
    store = store_of(MEETINGS + BUSY_SHOP, VENUES)
    by_category = {"category_visitors": 1, "category_checkins": 1, "category_entropy": 1}
    assert aucs(store) == {"entropy": 0.5} | by_category
    assert aucs(store, stays=[("Home", "3h"), ("Shop", "5m")])["stay"] == 1
    assert aucs(store, stays=[("Home", "5m"), ("Shop", "3h")])["stay"] == 0
    assert aucs(store_of(MEETINGS)) == {}


def test_popularity_may_come_from_another_store_or_file(tmp_path):
    store, file = store_of(MEETINGS, VENUES), tmp_path / "elsewhere.csv"
    rows = [f"{user},mall,2024-01-01T10:00Z,Shop" for user in "xyz"]
    file.write_text("\n".join(["user,place,time,category", *rows]))
    assert aucs(store)["category_visitors"] == 0.5
    assert aucs(store, popularity=file)["category_visitors"] == 1
    assert aucs(store, popularity=store_of(BUSY_SHOP, VENUES))["category_visitors"] == 1


def test_a_fitted_model_keeps_its_semantics_for_queries():
    store = store_of(MEETINGS, VENUES)
    tieflow.fit(store, FRIENDS, semantics="stay", stays=[("Home", "3h"), ("Shop", "1h")], stay_tau="2h")
    assert store.pair("a", "b", model="fitted").weighted_frequency == close(0.5)
    assert store.pair("c", "d", model="fitted").weighted_frequency == close(0.5 / 2.718281828)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stays": [("home", "3h")]}, "no category in stays .* such as 'Home'"),
        ({"semantics": "stay"}, "stay needs a table"),
        ({"semantics": "vibes"}, "choose one of"),
        ({"popularity": "missing.csv"}, "cannot read the check-ins for popularity"),
    ],
)
def test_semantics_that_would_have_no_effect_are_refused(options, message):
    with pytest.raises(tieflow.BadInput, match=message):
        tieflow.fit(store_of(MEETINGS, VENUES), FRIENDS, **options)


@pytest.mark.parametrize(
    "text",
    [
        "category,hours\nBar,1.5\nCafé,0.5\nPark,\nTotal,2\n",
        "Category;Average stay (min)\r\nBar;90\r\nCafé;30\r\n",
        "type\tduration\nBar\t90m\nCafé\t0.5h\nBar\t1.5h\n",
        "Bar,90m\nCafé,30m\n",
    ],
)
def test_stays_are_read_in_any_unit(tmp_path, text):
    (file := tmp_path / "stays.csv").write_text(text, "utf-8")
    assert read_stays(file).to_pydict() == {"category": ["Bar", "Café"], "hours": [1.5, 0.5]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("category,stay\nBar,90\n", "'Bar'.*not a duration"),
        ("category,hours\nBar,-1\n", "at least 0"),
        ("category,hours\nBar,1\nBar,2\n", "two different stays"),
        ("category,hours,minutes\nBar,1,30\n", "one of the columns"),
    ],
)
def test_unclear_stays_are_refused(tmp_path, text, message):
    (file := tmp_path / "stays.csv").write_text(text)
    with pytest.raises(tieflow.BadInput, match=message):
        read_stays(file)
