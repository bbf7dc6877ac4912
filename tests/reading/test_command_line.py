import json
from dataclasses import fields

import pytest
import typer
from typer.testing import CliRunner

from tieflow.cli.flags import with_flag_groups
from tieflow.cli.inspect import inspect
from tieflow.cli.reading import FriendFlags, ReadFlags, VenueFlags
from tieflow_state.errors import BadInput
from tieflow_stream.reading import ReadOptions

TEXT = (
    "Swipes\nID;Badge;Date;Time;Door\n"
    "1;007;01/02/2024;18:00;\x1b[2Jgate\n2;008;31/01/2024;09:00;gate\n3;009;31/01/2024;late;gate\n"
)


def run(*arguments):
    app = typer.Typer()
    app.command()(with_flag_groups(inspect))
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_inspect_tells_how_a_file_is_read_and_writes_nothing(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save(TEXT)
    found = json.loads(run(path, "--timezone", "Europe/Paris", "--json"))
    (file,) = found["files"]
    assert file["columns"] == {"user": "Badge", "place": "Door", "date": "Date", "time": "Time"}
    assert (file["ignored"], file["data_starts_at"]) == (["ID"], 3)
    assert file["times"].startswith("day first, Europe/Paris")
    assert (found["read"], found["rejected"], found["first_rejects"][0]["line"]) == (3, 1, 5)
    assert (found["earliest"], found["latest"]) == ("2024-01-31T08:00:00Z", "2024-02-01T17:00:00Z")
    assert list(tmp_path.iterdir()) == [path]


def test_inspect_shows_rows_as_text(save):
    output = run(save(TEXT))
    assert "007   \\x1b[2Jgate  2024-02-01 18:00:00 UTC" in output
    assert "\x1b" not in output


def test_every_reading_option_has_a_flag():
    assert [field.name for field in fields(ReadFlags)] == [field.name for field in fields(ReadOptions)]


def test_a_lists_errors_name_that_lists_own_flags(save):
    venues = str(save("key,y,x\n7,1.5,2.5\n"))
    with pytest.raises(BadInput, match="--venue-columns place=COLUMN"):
        VenueFlags(venues).read()
    assert VenueFlags(venues, "place,lat,lon").read().to_pylist() == [{"place": "7", "lat": 1.5, "lon": 2.5}]

    friends = str(save("Zoë,Ann\n".encode("cp1252")))
    with pytest.raises(BadInput, match="--friend-encoding"):
        FriendFlags(friends).read()
    assert FriendFlags(friends, friend_encoding="cp1252").read().to_pylist() == [{"a": "Zoë", "b": "Ann"}]
