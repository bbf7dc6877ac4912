import json
import secrets
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import tieflow
from servers.redis import RedisServer
from tieflow.cli import main

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    monkeypatch.delenv("TIEFLOW_STORE", raising=False)
    monkeypatch.delenv("TIEFLOW_NAMESPACE", raising=False)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and peers."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def shared_redis():
    """A Redis for tests that do it no harm. Use a fresh namespace."""
    with RedisServer() as server:
        yield server


@pytest.fixture(params=["file", "redis"])
def open_store(request, tmp_path):
    """Opens the same new store each time it is called, on each back end in turn."""
    on_redis = request.param == "redis"
    location = request.getfixturevalue("shared_redis").url if on_redis else tmp_path / "store.db"
    namespace, clients = secrets.token_hex(4), []

    def opened(**parameters):
        clients.append(tieflow.open(location, namespace, **parameters))
        return clients[-1]

    opened.location, opened.namespace = str(location), namespace
    opened.flags = ["--store", str(location), "--namespace", namespace]
    yield opened
    for client in clients:
        client.close()


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tieflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        (out, err), code = capsys.readouterr(), ended.value.code
        if isinstance(code, str):
            err, code = f"{err}{code}\n", 1
        return SimpleNamespace(code=code, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def tiny_layout(monkeypatch):
    """Shrinks every size of the layout, so that a few check-ins seal windows, split pages and fill tables."""
    sizes = {
        "tieflow_state.places.WINDOW_ROWS": 6,
        "tieflow_state.places.WINDOW_ROWS_PER_TABLED_VISITOR": 1,
        "tieflow_state.archive.SEGMENT_ROWS": 7,
        "tieflow_state.shard.FIRST_PAGE_COUNT": 1,
        "tieflow_state.growth.MOST_PAGES_PER_SPLIT": 2,
        "tieflow_state.growth._ROOMY_PAGE_COUNT": 3,
        "tieflow_state.network.CHUNK_ROWS": 5,
        "tieflow_state.spool.MOST_BYTES_IN_MEMORY": 2000,
        "tieflow_state.store._PAGES_PER_SCAN": 2,
        "tieflow_stream.sealing.BUCKET_ROWS": 4,
        "tieflow_stream.sealing.MOST_TABLED_VISITORS": 8,
        "tieflow_stream.writer.MOST_PAGES_PER_COMMIT": 2,
        "tieflow_stream.writer.MOST_ROWS_PER_PLACE": 40,
    }
    for name, size in sizes.items():
        monkeypatch.setattr(name, size)
