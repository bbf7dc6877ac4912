from types import SimpleNamespace

import pytest

import tieflow
from tieflow.city import generate_city


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """A generated city as files and as a store. Tests save no model in it."""
    folder, city = tmp_path_factory.mktemp("town"), generate_city(200)
    city.save(folder)
    with tieflow.open(folder / "town.db") as store:
        store.ingest(city.checkins)
        yield SimpleNamespace(
            store=store,
            checkins=city.checkins,
            friends=sorted(city.friends),
            folder=folder,
            flags=["--store", folder / "town.db", "--friends", folder / "friends.csv"],
        )


@pytest.fixture
def own_store(town):
    """The same city in a store that a test may change."""
    with tieflow.open(":memory:") as store:
        store.ingest(town.checkins)
        yield store
