import csv
import gzip
import random

import pytest

from tieflow_state.errors import BadInput
from tieflow_stream.checkins import MAX_ID_BYTES
from tieflow_stream.reading import CheckinSource, ReadOptions
from tieflow_stream.reading.formats import streams

HEADER = "user,place,time,note\n"
GOOD = "u,p,1706724000,\n"
BAD = {
    "u,p\n": "expected 4 cells, found 2",
    "u,p,1706724000,a,b\n": "expected 4 cells, found 5",
    "u,p,soon,\n": "time 'soon'",
    ",p,1706724000,\n": "user is missing",
    "u, ,1706724000,\n": "place is missing",
    'u,"p,1706724000,\n': "not closed",
    "u\0,p,1706724000,\n": "NUL",
    f"{'u' * (MAX_ID_BYTES + 1)},p,1706724000,\n": "longer than 1024 bytes",
}
ODD_BUT_GOOD = [
    '{},p,1706724000,"two\nlines, ""quoted"""\n',
    '{},p,1706724000,5" disk\n',
    '{},"p",1706724000,\r\n',
]


@pytest.mark.parametrize("seed", range(30))
def test_every_row_is_either_read_or_rejected_at_its_true_line(seed, save, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(streams, "BLOCK_BYTES", rng.choice([200, 5_000, 60_000]))
    oddness = rng.choice([0.002, 0.1])
    bad, odd = rng.sample(list(BAD), 1 + seed % len(BAD)), rng.sample(ODD_BUT_GOOD, 1 + seed % 3)
    parts, users, expected, line = ["A title\n\n", HEADER], [], [], 4
    for number in range(3_000):
        if rng.random() < oddness:
            part = rng.choice(bad)
            expected.append((line, BAD[part]))
        elif rng.random() < oddness:
            part = rng.choice(["\n", ",,,\n", HEADER])
        else:
            part = (rng.choice(odd) if rng.random() < oddness else "{},p,1706724000,\n").format(number)
            users.append(str(number))
        parts.append(part)
        line += part.count("\n")

    source = CheckinSource(save("".join(parts)), ReadOptions(rejects=tmp_path / "rejects.csv"))

    assert [user for batch in source.batches() for user in batch["user"].to_pylist()] == users
    assert (source.read, source.rejected) == (len(users) + len(expected), len(expected))
    with (tmp_path / "rejects.csv").open(newline="") as file:
        kept = list(csv.DictReader(file))
    assert [int(row["line"]) for row in kept] == [line for line, _ in expected]
    assert all(cause in row["cause"] for row, (_, cause) in zip(kept, expected, strict=True))
    assert all(row["row"] + "\n" in BAD for row in kept)


def test_json_rejects_have_their_lines(save):
    good = '{"user": 1, "place": 2, "time": 1706724000}\n'
    source = CheckinSource(save(good * 4 + "\n{cut\n[1]\n" + good.replace("1,", "{},") + good))
    assert [(reject.line, reject.cause) for reject in source.first_rejects] == [
        (6, "the line is not valid JSON"),
        (7, "the line is not a JSON object"),
        (8, "user is missing"),
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_that_starts_well_and_is_mostly_unreadable_is_refused(pack, save):
    text = HEADER + GOOD * 10_000 + "u,1706724000,p,\n" * 10_001
    with pytest.raises(BadInput, match="10,001 of 20,001 rows cannot be read; line 10002: time 'p'"):
        CheckinSource([save(HEADER + GOOD * 30_000, "fine.csv"), save(pack(text.encode()))])


def test_a_file_that_starts_badly_and_is_mostly_readable_is_read(save):
    source = CheckinSource(save(HEADER + "u,p,soon,\n" * 1000 + GOOD * 2000))
    assert (source.read, source.rejected, len(source.first_rejects)) == (3000, 1000, 5)


def test_a_bad_first_row_of_a_file_with_no_header_is_not_taken_for_a_title(save):
    source = CheckinSource(save("u\tcut short\n" + "u\t2024-01-31T18:00:00Z\t1.5\t2.5\tp\n" * 3))
    assert [reject.line for reject in source.first_rejects] == [1]


def test_a_bad_row_with_no_letters_is_not_taken_for_a_rule(save):
    source = CheckinSource(save(HEADER + "----,----,----,----\n" + GOOD + "🙂,🏠,,\n"))
    assert [reject.line for reject in source.first_rejects] == [4]


def test_rows_in_another_encoding_are_set_aside_only_when_they_are_kept(save, tmp_path):
    path = save((HEADER + GOOD * 9 + "Zoë" + GOOD).encode("cp1252"))
    with pytest.raises(BadInput, match=r"line 11: .*--encoding"):
        CheckinSource(path)
    assert CheckinSource(path, ReadOptions(rejects=tmp_path / "rejects.csv")).rejected == 1


def test_an_endless_line_is_refused(save):
    with pytest.raises(BadInput, match="limit of 1 MiB"):
        CheckinSource(save(HEADER + GOOD + "x" * (3 << 20)))


def test_rejected_text_stays_text_in_a_spreadsheet_and_a_terminal(save, tmp_path):
    path = save(HEADER + GOOD + "=1+1,p,\x1b[2J,\n")
    source = CheckinSource(path, ReadOptions(rejects=tmp_path / "rejects.csv"))
    assert "\x1b" not in str(source.first_rejects[0])
    assert "\"'=1+1," in (tmp_path / "rejects.csv").read_text()


def test_the_rejects_file_cannot_be_an_input(save):
    path = save(HEADER + GOOD)
    with pytest.raises(BadInput, match="overwrite"):
        CheckinSource(path, ReadOptions(rejects=path))
    assert path.read_text() == HEADER + GOOD
