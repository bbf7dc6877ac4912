"""A backup makes the store again: on either back end, and under other parameters."""

import zipfile
from itertools import count

import pyarrow as pa
import pytest

import tieflow
from keeping.traces import assert_holds_only, is_killed, write
from reference import Reference
from support import MINUTE, START, assert_matches, random_checkins, run
from tieflow import friends
from tieflow.models import Model

FLOOR = START + 500 * MINUTE
CHECKINS = [*random_checkins(1, 150, users=6), ("0" * 16, "=1+1", FLOOR), ('é,"\n-', "007", FLOOR)]
KEPT = [checkin for checkin in CHECKINS if checkin[0] != "u1" and checkin[2] >= FLOOR]
VENUES = pa.table(
    {"place": ["p0", "unvisited"], "lat": [40.0, 41.0], "lon": [-74.0] * 2, "name": ["Hall", None]}
)


def visit(client, time, **details):
    columns = {"user": "u0", "place": "p0", "time": time} | details
    client.ingest(pa.table({name: [value] for name, value in columns.items()}))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    client = tieflow.open(":memory:", scheme="nearest:50m", shards=2)
    client.writer(VENUES).close()
    write(client, CHECKINS)
    visit(client, next(time for *who, time in KEPT if who == ["u0", "p0"]), category="Pub")
    friends.add(client, [("u0", "u1"), ("u0", "stranger")])
    client.models.save(Model("mine", alpha=2.0))
    tieflow.forget(client, "u1")
    tieflow.expire(client, FLOOR)
    client.file = tmp_path_factory.mktemp("backup") / "backup.zip"
    client.copied = tieflow.backup(client, client.file)
    return client


def test_a_restored_store_has_all_that_the_original_had(original, open_store):
    client = open_store()
    assert tieflow.restore(client, original.file) == original.copied
    assert vars(original.copied) == {
        "checkins": len(set(KEPT)),
        "venues": 2,
        "friendships": 1,
        "forgotten": 1,
    }
    assert original.file.stat().st_mode & 0o777 == 0o600
    write(client, CHECKINS)
    assert_holds_only(client, KEPT)
    assert vars(client.status()) | {"store": ""} == vars(original.status()) | {"store": ""}
    assert [client.place(p) for p in ("p0", "unvisited")] == [original.place(p) for p in ("p0", "unvisited")]
    assert friends.stored(client) == friends.stored(original)
    assert client.models.load("mine").alpha == 2

    visit(client, START + 9000 * MINUTE, name="Other", category="Bar", lat=1.0, lon=1.0)
    place = client.place("p0")
    assert (place.name, place.lat, place.category) == ("Hall", 40, "Bar")
    client.ingest(pa.table({"user": ["u0"], "time": [FLOOR], "lat": [41.0001], "lon": [-74.0]}))
    assert client.place("unvisited").checkins == 1


def test_parameters_can_be_changed_on_the_way_from_either_back_end(original, open_store, tmp_path):
    tieflow.restore(first := open_store(window="20m"), original.file)
    first.models.use("mine")
    tieflow.backup(first, tmp_path / "again.zip")
    tieflow.restore(second := tieflow.open(":memory:", half_life="10h", shards=3), tmp_path / "again.zip")
    assert second.models.in_use().name == "mine"
    second.models.use("default")
    assert_matches(second, Reference(KEPT, window=20 * MINUTE, half_life=600 * MINUTE))


def test_a_restore_that_was_killed_is_finished_by_the_next(original):
    for commits in count(step=4):
        client = tieflow.open(":memory:")
        if not is_killed(client, commits, lambda client=client: tieflow.restore(client, original.file)):
            break
        tieflow.restore(client, original.file)
        write(client, CHECKINS)
        assert_holds_only(client, KEPT)
    assert commits > 8


def test_restoring_over_the_same_store_does_not_undo_a_later_forget(original):
    tieflow.restore(client := tieflow.open(":memory:"), original.file)
    tieflow.forget(client, "u0")
    tieflow.restore(client, original.file)
    assert_holds_only(client, [checkin for checkin in KEPT if checkin[0] != "u0"])
    assert not len(friends.stored(client))


def test_a_backup_during_an_erasure_leaves_the_user_out(tmp_path):
    write(client := tieflow.open(":memory:"), CHECKINS)
    friends.add(client, [("u0", "u1")])
    assert is_killed(client, 1, lambda: tieflow.forget(client, "u1"))
    copied = tieflow.backup(client, tmp_path / "backup.zip")
    assert (copied.checkins, copied.friendships) == (len({each for each in CHECKINS if each[0] != "u1"}), 0)


def test_another_store_another_scheme_and_a_damaged_file_are_refused(original, tmp_path):
    write(other := tieflow.open(":memory:"), KEPT[:3])
    with pytest.raises(tieflow.StoreRefused, match="holds other data"):
        tieflow.restore(other, original.file)
    assert_holds_only(other, KEPT[:3])
    with pytest.raises(tieflow.StoreRefused, match="scheme"):
        tieflow.restore(tieflow.open(":memory:", scheme="h3:9"), original.file)

    whole, bad = original.file.read_bytes(), tmp_path / "bad.zip"
    flipped = bytearray(whole)
    flipped[whole.index(b"PAR1") + 20] ^= 1
    zipfile.ZipFile(bad, "w").close()
    for data in (bad.read_bytes(), whole[:-100], flipped, b""):
        bad.write_bytes(data)
        with pytest.raises(tieflow.BadInput, match="damaged or not a tieflow backup"):
            tieflow.restore(tieflow.open(tmp_path / "new.db"), bad)
    assert not (tmp_path / "new.db").exists()


def test_a_store_with_no_checkins_left_is_restored(tmp_path):
    write(client := tieflow.open(":memory:"), CHECKINS)
    tieflow.expire(client, "2024-01-01")
    tieflow.backup(client, tmp_path / "backup.zip")
    tieflow.restore(restored := tieflow.open(":memory:"), tmp_path / "backup.zip")
    write(restored, CHECKINS)
    assert_holds_only(restored, [])


@pytest.mark.parametrize("name", ["checkins.parquet", "checkins.csv"])
def test_exported_checkins_replay_to_the_same_scores(tmp_path, name):
    write(client := tieflow.open(":memory:"), CHECKINS[:150])
    client.export("checkins", tmp_path / name)
    (again := tieflow.open(":memory:", window="20m")).ingest(tmp_path / name)
    assert_matches(again, Reference(CHECKINS[:150], window=20 * MINUTE))


def test_the_commands_ask_before_they_erase(original, tmp_path):
    assert run("restore", original.file, "--window", "2h", cwd=tmp_path).returncode == 0
    refused = run("forget", "u0", cwd=tmp_path)
    assert refused.returncode == 1 and "--yes" in refused.stderr
    assert run("forget", "u2", "u3", "--yes", cwd=tmp_path).returncode == 0
    with tieflow.open(tmp_path / "tieflow.db") as client:
        assert_matches(client, Reference([c for c in KEPT if c[0] not in ("u2", "u3")], window=120 * MINUTE))
