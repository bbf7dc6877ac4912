import os

import pytest

from live.rig import Rig
from servers.kafka import KafkaBroker
from servers.redis import RedisServer


@pytest.fixture(autouse=True)
def _no_kafka_from_outside(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("TIEFLOW_KAFKA", "TIEFLOW_TOPIC")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def broker():
    with KafkaBroker() as running:
        yield running


@pytest.fixture
def rig(broker, tmp_path):
    """A fresh topic of three partitions, and an empty Redis."""
    with RedisServer() as server, Rig(broker, server, tmp_path) as rig:
        yield rig
