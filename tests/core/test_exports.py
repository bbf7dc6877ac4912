"""Exported files hold what the tables hold, and ids in them stay text."""

import csv
from collections import defaultdict
from datetime import timedelta

import networkx
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import tieflow
from reference import Reference
from support import MINUTE, START, batch, close, random_checkins

CHECKINS = random_checkins(21, 400, users=10, places=12)
ODD_IDS = ["=1+1", "-2", "@x", "'quoted", '<b a="1">&amp;', "007", "a,b", "ß日本"]


@pytest.fixture
def client(tiny_layout):
    with tieflow.open(":memory:") as client:
        client.ingest(batch(CHECKINS))
        yield client


@pytest.fixture
def odd():
    with tieflow.open(":memory:") as client:
        client.ingest(batch([(user, "=cmd()", START + at) for at, user in enumerate(ODD_IDS)]))
        yield client


@pytest.mark.parametrize("kind", ["ties", "influence", "places", "checkins", "cooccurrences", "doublets"])
def test_parquet_and_csv_hold_the_table(client, tmp_path, kind):
    table = getattr(client, kind)()
    assert client.export(kind, tmp_path / "out.parquet") == len(table) > 0
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == table.to_pylist()
    client.export(kind, tmp_path / "out.csv.gz")
    types = pyarrow.csv.ConvertOptions(column_types=table.schema, strings_can_be_null=True)
    assert pyarrow.csv.read_csv(tmp_path / "out.csv.gz", convert_options=types) == table


@pytest.mark.parametrize(
    ("kind", "score", "directed"), [("ties", "ebm", False), ("influence",) * 2 + (True,)]
)
def test_graphml_holds_the_network(client, tmp_path, kind, score, directed):
    client.export(kind, tmp_path / "out.graphml")
    graph, table = networkx.read_graphml(tmp_path / "out.graphml"), getattr(client, kind)()
    assert (graph.is_directed(), graph.number_of_edges()) == (directed, len(table))
    for row in table.to_pylist():
        assert graph.edges[tuple(row.values())[:2]][score] == close(row[score])


@pytest.mark.parametrize("suffix", ["parquet", "csv", "graphml"])
def test_an_empty_network_is_a_valid_file(client, tmp_path, suffix):
    assert client.export("ties", out := tmp_path / f"out.{suffix}", min=1e9) == 0
    read = {"parquet": pq.read_table, "csv": pyarrow.csv.read_csv, "graphml": networkx.read_graphml}
    assert len(read[suffix](out)) == 0


def test_min_keeps_scores_from_that_value_up(client):
    scores = sorted(client.ties()["ebm"].to_pylist())
    assert sorted(client.ties(min=scores[20])["ebm"].to_pylist()) == scores[20:]


def test_top_per_user_keeps_what_is_among_either_ends_best(client):
    reference = Reference(CHECKINS)
    ties = {tuple(sorted((u, v))) for u in reference.users for v, _ in reference.top(u, "ebm", 2)}
    assert sorted((row["a"], row["b"]) for row in client.ties(top_per_user=2).to_pylist()) == sorted(ties)
    followed = {(u, v) for u in reference.users for v, _ in reference.top(u, "followers", 2)}
    assert {
        (row["leader"], row["follower"]) for row in client.influence(top_per_user=2).to_pylist()
    } == followed


def test_every_gives_each_period_the_network_of_its_own_check_ins(client):
    periods = defaultdict(dict)
    for row in client.ties(every="10h", since=START).to_pylist():
        assert row["period_end"] - row["period_start"] == timedelta(hours=10)
        periods[row["period_start"].timestamp() * 1000][row["a"], row["b"]] = row["ebm"]
    assert sorted(periods) == [START + 600 * MINUTE * number for number in range(5)]
    for start, found in periods.items():
        reference = Reference(row for row in CHECKINS if start <= row[2] < start + 600 * MINUTE)
        assert found == close({pair: tie["ebm"] for pair, tie in reference.ties().items()})


@pytest.mark.parametrize("kind", ["ties", "places", "checkins"])
def test_no_csv_cell_is_a_formula(odd, tmp_path, kind):
    odd.export(kind, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert any("=" in cell for cell in cells)
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_exported_check_ins_replay_to_the_same_ids(odd, tmp_path, suffix):
    odd.export("checkins", tmp_path / f"out.{suffix}")
    with tieflow.open(":memory:") as copy:
        copy.ingest(tmp_path / f"out.{suffix}")
        assert copy.checkins() == odd.checkins()


def test_markup_in_an_id_stays_text_in_graphml(odd, tmp_path):
    odd.export("ties", tmp_path / "out.graphml")
    assert sorted(networkx.read_graphml(tmp_path / "out.graphml")) == sorted(ODD_IDS)
