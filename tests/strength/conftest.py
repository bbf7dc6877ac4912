import pytest

import tieflow
from tieflow.city import generate_city


@pytest.fixture(scope="session")
def city():
    return generate_city()


@pytest.fixture(scope="session")
def city_store(city):
    with tieflow.open(":memory:") as client:
        client.ingest(city.checkins)
        yield client
