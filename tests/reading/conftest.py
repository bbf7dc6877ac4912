import pytest

from tieflow_stream.reading import CheckinSource, ReadOptions


@pytest.fixture
def save(tmp_path):
    def save(content, name="checkins.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read():
    """Reads a source that has no bad row, into tuples whose times are epoch milliseconds."""

    def read(source, **options):
        opened = CheckinSource(source, ReadOptions(**options))
        assert opened.first_rejects == []
        rows = []
        for batch in opened.batches():
            batch = batch.set_column(2, "time", batch["time"].cast("int64"))
            rows += zip(*(column.to_pylist() for column in batch.columns), strict=True)
        return rows

    return read
