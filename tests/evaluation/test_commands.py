import base64
import gzip
import json
import re
from dataclasses import replace
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tieflow
from support import close, run
from tieflow.evaluation.sections import Section
from tieflow.friends import add

NOTEBOOK = Path(__file__).parents[2] / "examples" / "snap.ipynb"


def test_evaluate_prints_json_and_writes_a_page_that_needs_nothing_else(town, tmp_path):
    (stays := tmp_path / "stays.csv").write_text("kind;mean\nBar;120\nShop;10\n")
    semantics = "--stays", stays, "--stay-columns", "category=kind,minutes=mean"
    elsewhere = "--popularity-store", town.folder / "town.db"
    done = run("evaluate", *town.flags, *semantics, *elsewhere, "--json", "--html", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    printed, expected = json.loads(done.stdout), tieflow.evaluate(town.store, town.friends)
    assert printed["ties"]["ebm"]["average_precision"] == close(expected.ties["ebm"].average_precision)
    assert "ebm/stay" in printed["semantics"]

    page = (tmp_path / "report.html").read_text("utf-8")
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == page.count("<h2>") == 6
    assert "<script" not in page
    for source in sources:
        picture = ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert picture.tag.endswith("svg")


@pytest.mark.parametrize("command", ["fit", "evaluate"])
def test_with_no_file_the_stored_friend_list_is_used(town, tmp_path, command):
    with tieflow.open(path := tmp_path / "town.db") as store:
        store.ingest(town.checkins)
        assert "needs a friend list" in run(command, "--store", path).stderr
        count = add(store, town.friends)
    assert json.loads(run(command, "--store", path, "--json").stdout)["coverage"]["friend_pairs"] == count


def test_fit_prints_its_tables_and_says_how_to_use_the_model(town, open_store):
    store = open_store()
    store.ingest(town.checkins)
    done = run("fit", *open_store.flags, "--friends", town.folder / "friends.csv", "--split", "users")
    assert done.stdout == f"{tieflow.fit(store, town.friends, split='users', save=False)}\n"
    assert "tieflow model use fitted" in done.stderr
    assert store.models.load("fitted").notes["split"] == "users"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--html", "friends.csv"], "end the report's name with .html"),
        (["--html", "nowhere/report.html"], "there is no folder"),
        (["--popularity", "a.csv", "--popularity-store", "b.db"], "not both"),
        (["--popularity-store", "typo.db"], "typo.db"),
    ],
)
def test_a_slip_gets_one_line_and_leaves_no_file(town, tmp_path, flags, message):
    done = run("evaluate", *town.flags, *flags, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


def test_users_text_stays_text_in_the_page(town):
    text = '"><b>bold</b> & co'
    result = replace(tieflow.evaluate(town.store, town.friends), store=text, notes=[text])
    for page, times in ((result.html(), 3), (result._repr_html_(), 2)):
        assert "<b>" not in page
        assert unescape(page).count(text) == times


def test_a_table_lines_up_its_numbers():
    section = Section(
        "Title", "Text.", [{"name": "a", "n": 1000, "x": 0.5}, {"name": "b", "n": 7, "x": None}]
    )
    assert str(section).splitlines()[4:] == ["name      n      x", "a     1,000  0.500", "b         7      -"]


def test_the_notebook_runs_on_a_dump_in_snap_layout(town, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    checkins = town.checkins.to_pandas()[["user", "time", "lat", "lon", "place"]]
    numbers = {user: number for number, user in enumerate(checkins["user"].unique())}
    checkins = checkins.assign(user=checkins["user"].map(numbers), place=checkins["place"].str[1:])
    checkins.sort_values(["user", "time"], ascending=[True, False]).to_csv(
        "loc-gowalla_totalCheckins.txt.gz", sep="\t", header=False, index=False, date_format="%FT%TZ"
    )
    edges = "".join(f"{numbers[a]}\t{numbers[b]}\n{numbers[b]}\t{numbers[a]}\n" for a, b in town.friends)
    Path("loc-gowalla_edges.txt.gz").write_bytes(gzip.compress(edges.encode()))

    cells = [cell for cell in json.loads(NOTEBOOK.read_text("utf-8"))["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)
    # People run a notebook again, on the store that it made.
    for _ in range(2):
        names = {}
        for cell in cells:
            exec("".join(cell["source"]), names)
    assert names["baseline"].coverage.friend_pairs == len(town.friends)
    assert not names["held_out"].fitted_on_this_data
    assert "pgt" in capsys.readouterr().out
    assert "<h2>Influence" in Path("gowalla.html").read_text("utf-8")
