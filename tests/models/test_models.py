import json
import math

import pyarrow as pa
import pytest

import tieflow
from reference import Reference
from support import START, batch, close, random_checkins, run
from tieflow.models import Model, Popularity, Range, Semantics, popularities, shelf

CHECKINS = random_checkins(0, 120)
CATEGORIES = {"p0": "bar", "p1": "bar", "p2": "gym", "p3": "zoo"}
MINE = Model("mine", q=1, alpha=2, beta=3, gamma=1, diversity_range=Range(1, 5))


@pytest.fixture
def client(open_store):
    opened = open_store()
    opened.ingest(
        batch(CHECKINS), venues=pa.table({"place": [*CATEGORIES], "category": [*CATEGORIES.values()]})
    )
    return opened


def test_a_saved_model_takes_effect_only_when_asked_for(client):
    client.models.save(MINE)
    tie = Reference(CHECKINS).tie("u0", "u1", q=1)
    expected = 2 * (tie["diversity"] - 1) / 4 + 3 * tie["weighted_frequency"] + 1
    assert client.pair("u0", "u1").model == "default"
    named = client.pair("u0", "u1", model="mine")
    assert (named.model, named.ebm) == ("mine", close(expected))
    assert client.pair("u0", "u1", model="mine", gamma=0).ebm == close(expected - 1)
    client.models.use("mine")
    assert client.pair("u0", "u1") == named
    assert {row.model for row in client.top("u0") + client.top()} == {"mine"}
    client.models.remove("mine")
    assert (client.pair("u0", "u1").model, client.models.names()) == ("default", ["default"])


def test_other_clients_follow_the_model_in_use(client, open_store, monkeypatch):
    other = open_store()
    assert other.pair("u0", "u1").model == "default"
    client.models.save(MINE)
    client.models.use("mine")
    monkeypatch.setattr(shelf, "FRESH_S", 0)
    assert other.pair("u0", "u1").model == "mine"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda client: client.pair("u0", "u1", model="nope"), "no model is called 'nope'; there is default"),
        (lambda client: client.models.save(Model("default")), "cannot be replaced"),
        (lambda client: client.models.remove("default"), "cannot be removed"),
        (lambda _: Model("my model"), "a model's name"),
        (lambda _: Model("m", alpha=math.nan), "finite"),
        (lambda _: Range(1, 1), "low below its high"),
        (lambda _: Model.from_json('{"name": "m", "alfa": 1}'), "unknown field `alfa`"),
        (lambda _: Semantics("stay"), "average stay"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(tieflow.BadInput, match=message):
        mistake(tieflow.open(":memory:"))


POPULARITY = {"bar": Popularity(4, 10, 0.5), "gym": Popularity(2, 5, 0.25)}
STAYS = {"bar": 3.0, "gym": 1.0}


def worth(variant, reference, place):
    visits, entropy, category = reference.visits[place], reference.entropy[place], CATEGORIES.get(place)
    means = POPULARITY.get(category) or Popularity(len(visits), sum(map(len, visits.values())), entropy)
    return {
        "entropy": math.exp(-entropy),
        "category_visitors": 1 / means.visitors,
        "category_checkins": 1 / means.checkins,
        "category_entropy": math.exp(-means.entropy),
        "stay": math.exp(-entropy) * math.exp(-(3 - STAYS.get(category, 2)) / 89),
    }[variant]


@pytest.mark.parametrize("variant", tieflow.models.VARIANTS)
def test_semantics_weigh_ties_alike_everywhere_and_leave_influence(client, variant):
    client.models.save(Model("kinds", semantics=Semantics(variant, POPULARITY, STAYS)))
    reference, ties = Reference(CHECKINS), client.ties(model="kinds").to_pylist()
    expected = {
        pair: sum(count * worth(variant, reference, place) for place, count in counts.items())
        for pair, counts in reference.met.items()
    }
    assert {(tie["a"], tie["b"]): tie["weighted_frequency"] for tie in ties} == close(expected)
    assert {
        (pair.a, pair.b): pair.weighted_frequency for pair in client.pairs(expected, model="kinds")
    } == close(expected)
    pair = client.pair("u0", "u1", model="kinds", explain=True)
    assert sum(part.weighted_frequency for part in pair.contributions) == close(pair.weighted_frequency)
    assert pair.influence_ab == close(reference.influence("u0", "u1")["influence"])
    assert {row.user: row.score for row in client.top("u0", k=20, model="kinds")}["u1"] == close(pair.ebm)


def test_popularity_is_the_mean_over_a_categorys_places(client):
    reference, found = Reference(CHECKINS), popularities(client.history())
    assert list(found) == ["bar", "gym", "zoo"]
    assert found["bar"].entropy == close((reference.entropy["p0"] + reference.entropy["p1"]) / 2)
    assert found["gym"].visitors == len(reference.visits["p2"])


def test_exporting_a_model_cannot_overwrite_the_store(tmp_path):
    with tieflow.open(path := tmp_path / "here.db") as client:
        client.ingest(batch([("ann", "cafe", START), ("bob", "cafe", START)]))
    assert "end the file's name with .json" in run("model", "export", "default", path, "--store", path).stderr
    with tieflow.open(path) as client:
        assert client.pair("ann", "bob").cooccurrences == 1


def test_a_model_moves_to_another_store_as_a_file(tmp_path):
    here, there, file = tmp_path / "here.db", tmp_path / "there.db", tmp_path / "mine.json"
    for path in (here, there):
        with tieflow.open(path) as client:
            client.ingest(batch([("ann", "cafe", START), ("bob", "cafe", START)]))
    with tieflow.open(here) as client:
        client.models.save(MINE)
    run("model", "export", "mine", file, "--store", here)
    file.write_text(file.read_text(), encoding="utf-16")
    assert run("model", "import", file, "--store", there).returncode == 0
    assert "--replace" in run("model", "import", file, "--store", there).stderr
    run("model", "use", "mine", "--store", there)
    listed = json.loads(run("model", "list", "--json", "--store", there).stdout)
    assert [(row["name"], row["in_use"], row["alpha"]) for row in listed] == [
        ("default", False, 0.483),
        ("mine", True, 2),
    ]
