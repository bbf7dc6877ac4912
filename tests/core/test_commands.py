"""The main job from the command line and from Python."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import tieflow
from support import START, batch, close
from tieflow.cli import COMMANDS
from tieflow_state.arrays import Ragged, joined
from tieflow_state.digests import digest
from tieflow_stream.pacing import paced

ROWS = [
    ("ann", "cafe", "2024-05-01T10:00Z"),
    ("bob", "cafe", "2024-05-01T10:20Z"),
    ("ann", "park", "2024-05-02T10:00Z"),
    ("bob", "park", "2024-05-02T10:05Z"),
    ("cai", "park", "2024-05-03T10:00Z"),
]


def write_csv(name, rows):
    Path(name).write_text("\n".join(map(",".join, [("user", "place", "time"), *rows])))
    return name


@pytest.mark.parametrize("command", [name for panel in COMMANDS.values() for name in panel])
def test_every_command_has_help(cli, command):
    result = cli(command, "--help")
    assert (result.code, "Usage" in result.out) == (0, True)


def test_a_second_file_adds_to_the_store_and_says_so(cli, open_store):
    first = cli("replay", write_csv("one.csv", ROWS[:3]), *open_store.flags, "--json")
    second = cli("replay", write_csv("two.csv", [*ROWS[2:], ("dev", "park", "soon")]), *open_store.flags)
    assert (first.json()["new"], first.err) == (3, "")
    assert "which holds 3 check-ins" in second.err
    assert "line 5" in second.err
    assert second.out.split() == ["read", "4", "new", "2", "repeated", "1", "rejected", "1"]
    status = cli("status", *open_store.flags, "--json").json()
    assert [status[name] for name in ("checkins", "users", "places", "format")] == [5, 3, 2, 1]


def test_the_places_of_an_explanation_add_up_and_carry_their_names(cli):
    Path("venues.csv").write_text("place,name\ncafe,Corner Cafe\n")
    cli("replay", write_csv("in.csv", ROWS), "--venues", "venues.csv")
    pair = cli("pair", "ann", "bob", "--explain", "--json").json()
    assert [part["name"] for part in pair["contributions"]] == ["Corner Cafe", None]
    for score in ("cooccurrences", "weighted_frequency", "followship_ab", "followship_ba"):
        assert sum(part[score] for part in pair["contributions"]) == close(pair[score])
    assert "Corner Cafe" in cli("pair", "ann", "bob", "--explain").out


def test_top_and_place(cli):
    cli("replay", write_csv("in.csv", ROWS))
    assert [(row["a"], row["b"]) for row in cli("top", "--json").json()] == [("ann", "bob")]
    assert [row["user"] for row in cli("top", "cai", "--by", "leaders", "--json").json()] == ["bob", "ann"]
    assert cli("top", "--by", "leaders", "--json").json()[0]["user"] == "ann"
    place = cli("place", "park", "--json").json()
    assert (place["effective_visitors"], place["present"]) == (close(3), ["cai"])
    assert cli("place", "park", "--at", "2024-05-02T10:30Z", "--json").json()["present"] == ["ann", "bob"]


def test_an_escape_sequence_in_an_id_never_reaches_the_terminal(cli):
    with tieflow.open() as client:
        client.ingest([("ann", "cafe", "2024-05-01"), ("x\x1b[2J\x9by", "cafe", "2024-05-01")])
    for command in (["top"], ["top", "ann", "--json"], ["place", "cafe"], ["pair", "ann", "\x1b[0m"]):
        result = cli(*command)
        assert "[" in result.out + result.err
        assert not {"\x1b", "\x9b"} & set(result.out + result.err)


def test_drop_removes_one_namespace_and_nothing_else(cli, shared_redis):
    shared_redis.client.set("theirs", "kept")
    for namespace in ("doomed", "doomed2"):
        cli("replay", write_csv("in.csv", ROWS), "--store", shared_redis.url, "--namespace", namespace)
    assert cli("drop", "--yes", "--store", shared_redis.url, "--namespace", "doomed").code == 0
    assert shared_redis.client.keys("*doomed:*") == []
    assert shared_redis.client.get("theirs") == b"kept"
    assert tieflow.open(shared_redis.url, "doomed2").pair("ann", "bob").cooccurrences == 2


def test_the_demo_recovers_most_of_what_it_planted_and_leaves_no_store(cli, monkeypatch):
    monkeypatch.setenv("TIEFLOW_STORE", "real.db")
    for found in cli("demo", "--json").json()["recovered"]:
        assert found["ranked_on_top"] >= 0.8 * found["planted"]
    assert list(Path().iterdir()) == []


def test_in_pairs_an_unknown_user_fails_only_their_own_item():
    client = tieflow.open(":memory:")
    client.ingest(ROWS)
    met, unknown, strangers = client.pairs([("ann", "bob"), ("ann", "zoe"), ("cai", "ann")])
    assert (met, strangers) == (client.pair("ann", "bob"), client.pair("cai", "ann"))
    assert isinstance(unknown, tieflow.UnknownUser)


def test_resolution_makes_a_tag_polled_each_second_count_like_one_polled_each_minute():
    found = []
    for step_s in (1, 60):
        client = tieflow.open(":memory:", resolution="1m")
        client.ingest([(tag, "door", 60_000 + second) for tag in "ab" for second in range(0, 300, step_s)])
        found.append(client.pair("a", "b"))
    assert found[0] == found[1]


def test_pacing_hands_over_each_row_when_it_is_due():
    now, rows = [0.0], [("u", "p", START + hours * 3_600_000) for hours in (0, 1, 1, 5)]

    def sleep(seconds):
        now[0] += seconds

    played = [(now[0], len(due)) for due in paced([batch(rows)], 3600, lambda: now[0], sleep)]
    assert played == [(0, 1), (1, 2), (5, 1)]


def test_digests_are_siphash_1_3():
    # With this seed, Python hashes bytes by SipHash-1-3 under a key of zeros.
    ids = [b"x" * length for length in range(1, 20)]
    program = f"print(*(hash(each) % 2**64 >> 1 for each in {ids}))"
    printed = subprocess.check_output([sys.executable, "-c", program], env={"PYTHONHASHSEED": "0"})
    assert digest(joined([bytes(16)], "u8"), Ragged.of_bytes(ids)).tolist() == list(map(int, printed.split()))


def test_gowalla_new_york_exports_what_the_duckdb_peer_computes(cli, shared, shared_redis):
    dump, flags = (
        shared / "data/gowalla-nyc/checkins.tsv.gz",
        ["--store", shared_redis.url, "--namespace", "nyc"],
    )
    assert cli("replay", dump, *flags, "--json").json()["repeated"] == 6
    Path("peer").mkdir()
    subprocess.run([sys.executable, shared / "peers/duckdb_batch.py", dump, "peer"], check=True)
    for kind, rows in {"ties": 5_984, "influence": 844_411}.items():
        cli("export", kind, f"{kind}.parquet", *flags)
        theirs = pq.read_table(f"peer/{kind}.parquet").to_pandas()
        ours = pq.read_table(f"{kind}.parquet", columns=list(theirs)).to_pandas()
        ends = list(theirs)[:2]
        for frame in (ours, theirs):
            numbers = frame[ends].astype(int).to_numpy()
            frame[ends] = np.sort(numbers) if kind == "ties" else numbers
        assert len(ours) == rows
        np.testing.assert_allclose(ours.sort_values(ends), theirs.sort_values(ends), rtol=1e-6, atol=1e-12)
