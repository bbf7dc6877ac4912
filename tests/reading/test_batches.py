import random

import pyarrow as pa
import pytest

from tieflow_stream.reading import CheckinSource, spool
from tieflow_stream.reading.formats import streams


@pytest.fixture(params=["in memory", "on disk"])
def source_and_rows(request, save, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(streams, "BLOCK_BYTES", 4000)
        monkeypatch.setattr(spool, "MEMORY_BYTES", 10_000)
        monkeypatch.setattr(spool, "SORT_RUN_ROWS", 700)
        monkeypatch.setattr(spool, "MERGE_ROWS", 64)
    rng = random.Random(1)
    rows = [
        (str(user), 1706724000 + rng.randrange(400), "bar" if user >= 2000 else None) for user in range(3000)
    ]
    plain = "user,place,time\n" + "".join(f"{user},p,{time}\n" for user, time, _ in rows[:2000])
    labelled = "user,place,time,category\n" + "".join(
        f"{user},p,{time},bar\n" for user, time, _ in rows[2000:]
    )
    return CheckinSource([save(plain, "a.csv"), save(labelled, "b.csv")]), rows


def rows_of(batches):
    table = pa.concat_tables(batches, promote_options="default")
    return [(row["user"], row["time"].timestamp(), row["category"]) for row in table.to_pylist()]


def test_batches_hold_every_row_in_file_order_each_time_they_are_asked_for(source_and_rows):
    source, rows = source_and_rows
    assert [batch.num_rows for batch in source.batches(1300)] == [1300, 1300, 400]
    assert rows_of(source.batches(1300)) == rows


def test_all_inputs_can_be_merged_in_time_order(source_and_rows):
    source, rows = source_and_rows
    merged = rows_of(source.batches(500, in_time_order=True))
    assert [time for _, time, _ in merged] == sorted(time for _, time, _ in rows)
    assert set(merged) == set(rows)
