import pytest

from live.rig import Rig
from servers.kafka import KafkaBroker
from servers.redis import RedisServer


@pytest.fixture(scope="session")
def broker():
    with KafkaBroker() as running:
        yield running


@pytest.fixture
def rig(broker, tmp_path):
    """A fresh topic of three partitions, and an empty Redis."""
    with RedisServer() as server, Rig(broker, server, tmp_path) as rig:
        yield rig
