import csv
import json
from pathlib import Path

import pytest

from regions.towns import DAY, NEW_YEAR, box, collection, command, feature, store_of, visits
from support import run
from tieflow import BadInput

FILES = {
    "wards.csv": "place,region\ne,=east\nw,\x1b[2Jwest\n",
    "wards.geojson": json.dumps(
        collection(feature(box(0, 0, 2, 2), name="west"), feature(box(2, 0, 4, 2), name="east"))
    ),
    "old.csv": "ann,bob\n",
    "new.csv": "ann,bob\ncat,dan\nbob,eve\n",
    "messages.csv": "sender,receiver,time\n"
    + "".join(f"{pair},2024-0{month}-02\n" for pair in ("ann,bob", "cat,dan") for month in (1, 3)),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts = {"ann": {"e": 5}, "bob": {"e": 5}, "cat": {"w": 5}, "dan": {"w": 5}}
    checkins = visits(counts, NEW_YEAR) + visits(counts | {"bob": {"w": 4}}, NEW_YEAR + 60 * DAY)
    store_of(checkins, [("e", 1.0, 3.0), ("w", 1.0, 1.0)], "tieflow.db").close()
    for name, text in FILES.items():
        Path(name).write_text(text)


def test_homes_answers_for_named_users():
    asked = command("homes", "eve", "--regions", "wards.geojson", "--friends", "new.csv", "--json")
    assert json.loads(asked) == [{"user": "eve", "region": "east", "source": "friends", "support": 1}]


def test_homes_prints_snapshots_against_periods():
    output = command("homes", "--friends", "old.csv", "--friends", "new.csv", "--every", "60d")
    lines = [line.split() for line in output.splitlines()]
    at = lines.index(["F1,", "all", "users", "old.csv", "new.csv"])
    assert lines[at + 1] == ["homes", "from", "2024-01-01", "4", "0.6667", "1"]
    assert lines[at + 2] == ["homes", "from", "2024-03-01", "3", "0", "0.8"]


def test_homes_writes_a_table_and_a_map():
    command("homes", "--regions=wards.geojson", "--friends=new.csv", "--out=homes.csv", "--geojson=map.json")
    rows = csv.DictReader(Path("homes.csv").read_text("utf-8-sig").splitlines())
    assert [row["region"] for row in rows] == ["east", "east", "west", "west", "east"]
    east, _ = json.loads(Path("map.json").read_text())["features"]
    assert east["properties"] == {"region": "east", "users": 3, "by_checkins": 2, "by_friends": 1}
    assert east["geometry"] == {"type": "Polygon", "coordinates": [box(2, 0, 4, 2)]}


def test_regions_gives_everything_as_json_and_as_a_map():
    flags = "--interactions messages.csv --at-home 2024-01-01 2024-02-01 --lambda 0.5 --geojson map.json"
    found = json.loads(command("regions", *flags.split(), "--json"))
    assert (found["interactions"], found["modularity"], len(found["stability"])) == ("messages", 0.5, 1)
    assert (found["migration"]["lambda_"], found["migration"]["seen_away"]) == (0.5, 1)
    mapped = json.loads(Path("map.json").read_text())["features"]
    assert {"inside", "forecast_share", "immigrants", "emigrants"} < mapped[0]["properties"].keys()
    assert "state difference" in command("regions", *flags.split())


@pytest.mark.parametrize("name", ["homes", "regions"])
def test_a_regions_name_stays_text(name):
    output = command(name, "--regions", "wards.csv", "--friends", "new.csv", "--out", "out.csv")
    assert "\\x1b[2Jwest" in output and "\x1b" not in output
    cells = {cell for row in csv.reader(Path("out.csv").read_text().splitlines()) for cell in row}
    assert "'=east" in cells and "=east" not in cells


def test_each_file_has_its_own_reading_flags():
    Path("latin.csv").write_bytes("label,code\nSüd,e\n".encode("cp1252"))
    Path("pairs.csv").write_bytes("ann,Zoë\n".encode("cp1252"))
    flags = ["Zoë", "--regions", "latin.csv", "--friends", "pairs.csv"]
    for needed in ("--friend-encoding=cp1252", "--region-encoding=cp1252"):
        with pytest.raises(BadInput, match=needed.partition("=")[0]):
            command("homes", *flags)
        flags.append(needed)
    assert "Zoë   Süd" in command("homes", *flags, "--region-columns=region,place")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--regions wards.geojson --geojson wards.geojson", "would overwrite an input"),
        ("--friends new.csv --out new.csv", "would overwrite an input"),
        ("--geojson absent/map.json", "there is no folder"),
        ("--regions absent.geojson", "cannot be read"),
    ],
)
def test_a_bad_file_name_is_refused_and_nothing_is_lost(flags, cause):
    with pytest.raises(BadInput, match=cause):
        command("homes", *flags.split())
    assert {name: Path(name).read_text() for name in FILES} == FILES


def test_a_store_without_coordinates_gets_one_line():
    store_of([("ann", "cafe", NEW_YEAR)], location="bare.db").close()
    finished = run("regions", "--store", "bare.db")
    assert (finished.returncode, finished.stdout) == (1, "")
    assert finished.stderr.splitlines()[-1].startswith("tieflow: H3 regions need coordinates")
    assert "Traceback" not in finished.stderr
