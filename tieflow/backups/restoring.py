"""Making a store from a backup."""

import os
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from tieflow.backups.layout import CHECKINS, FRIENDS, VENUES, About, Copied, unpack
from tieflow.erasing import erase
from tieflow_state import friend_list, growth
from tieflow_state.errors import StoreRefused
from tieflow_state.manifest import Manifest
from tieflow_state.shard import TABLES
from tieflow_stream.checkins import SCHEMA
from tieflow_stream.schemes import full_spec
from tieflow_stream.writer import Writer

if TYPE_CHECKING:
    from tieflow.client import Client

_ROWS_PER_BATCH = 1 << 20


def restore(client: "Client", source: str | os.PathLike[str]) -> Copied:
    """Fill a new store, with the backup's parameters but for those that `client` was opened with.

    It also adds to the store that the backup came from, and so finishes a restore that was cut short.
    """
    store = client.store
    with TemporaryDirectory(prefix="tieflow-") as temporary:
        folder = Path(temporary)
        about, documents = unpack(Path(source), folder)
        wanted = Manifest(replace(about.parameters, **client.wanted_parameters), about.scheme, about.secret)
        if client.wanted_scheme is not None:
            wanted.require({}, full_spec(client.wanted_scheme))
        store.backend.prepare_to_write()
        manifest = store.create(wanted, documents)
        if manifest.secret != about.secret:
            raise StoreRefused(f"{store.name} holds other data; restore into another store or namespace")
        manifest.require(client.wanted_parameters, None)
        if about.policy:
            erase(client, about.policy, [])
        for name, value in documents.items():
            store.update_document(name, lambda stored, value=value: stored or value)  # type: ignore[misc]
        venues, friends = pq.read_table(folder / VENUES), pq.read_table(folder / FRIENDS)
        with client.writer() as writer:
            _make_room(writer, about)
        with client.writer(venues if len(venues) else None) as writer:
            checkins = _replay(folder / CHECKINS, writer)
        friend_list.add(store, friend_list.Pairs.of([friends]))
    return Copied(checkins, len(venues), len(friends), len(about.forgotten))


def _make_room(writer: Writer, about: About) -> None:
    """An empty table grows to any size in one step, where a filling one is rewritten again and again."""
    shards = writer.manifest.parameters.shards
    sizes = {"places": about.places // shards, "users": min(about.users, about.checkins // shards)}
    for number, table in product(range(shards), TABLES):
        reopen = partial(writer.shard, number)
        growth.make_room(writer.chain, reopen, reopen(), table, sizes[table.sized_by])


def _replay(path: Path, writer: Writer) -> int:
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(_ROWS_PER_BATCH):
            present = pa.schema([field for field in SCHEMA if batch[field.name].null_count < len(batch)])
            writer.write(pa.table(batch).select(present.names).cast(present))
        return int(file.metadata.num_rows)
