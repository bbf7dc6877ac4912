"""What a release stored still opens. The files beside this one are never made again.

For a new format, add its number to `FORMATS` and run this file from `tests` as a module.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tieflow
from reference import HOUR, Reference
from support import MINUTE, START, assert_matches, batch, close
from tieflow import friends
from tieflow.models import Model
from tieflow_state.manifest import FORMAT

FORMATS = [1]
HERE = Path(__file__).parent


def visits(place, users, count, start=START):
    return [(f"u{at * at // 3 % users}", place, start + at // 2 * 25 * MINUTE) for at in range(count)]


# A tabled place, a crowded one and some short ones.
KEPT = (
    visits("door", 3, 320)
    + visits("square", 29, 420)
    + [row for n in range(5) for row in visits(f"p{n}", 7, 9)]
)
ERASED = [("gone", "square", START), ("u1", "p1", START - 100 * HOUR)]
LATER = visits("door", 4, 200, START + 7 * MINUTE) + visits("square", 31, 200, START + 80 * HOUR)
SOME_PAIRS = [("u0", "u1"), ("u1", "u5")]


def make(number):
    with tieflow.open(HERE / f"store-{number}.sqlite", "old", shards=2) as client:
        client.ingest(
            batch(KEPT + ERASED), venues=[{"place": "door", "name": "Tür", "lat": 52.5, "lon": 13.4}]
        )
        friends.add(client, [("u0", "u1")])
        client.models.save(Model("mine", alpha=1, beta=0))
        tieflow.expire(client, START - HOUR)
        tieflow.forget(client, "gone")
        client.pair("u0", "u1", strength=True)
        tieflow.backup(client, HERE / f"backup-{number}.zip")


def assert_whole(client):
    assert_matches(client, Reference(KEPT), SOME_PAIRS)
    assert not tieflow.check(client).differences
    assert (client.place("door").name, client.place("door").lat) == ("Tür", 52.5)
    assert friends.stored(client).to_pylist() == [{"a": "u0", "b": "u1"}]
    pair = client.pair("u0", "u1", model="mine", strength=True)
    assert (pair.ebm, 0 < pair.strength < 1) == (close(pair.diversity), True)
    assert client.ingest(batch(ERASED + LATER)).erased == len(ERASED)
    assert_matches(client, Reference(KEPT + LATER), SOME_PAIRS)


def test_the_present_format_is_among_those_kept():
    assert FORMAT in FORMATS


@pytest.mark.parametrize("number", FORMATS)
@pytest.mark.parametrize("back_end", ["file", "redis"])
def test_a_store_opens_whole_and_takes_more(number, back_end, tmp_path, shared_redis):
    location = shutil.copy(HERE / f"store-{number}.sqlite", tmp_path)
    if back_end == "redis":
        # Both back ends hold the same bytes under the same keys.
        with closing(sqlite3.connect(location)) as database:
            shared_redis.client.mset(dict(database.execute("SELECT key, value FROM store")))
        location = shared_redis.url
    with tieflow.open(location, "old") as client:
        assert_whole(client)
        client.drop()


@pytest.mark.parametrize("number", FORMATS)
def test_a_backup_restores_whole(number, open_store):
    tieflow.restore(open_store(), HERE / f"backup-{number}.zip")
    assert_whole(open_store())


if __name__ == "__main__":
    make(FORMAT)
