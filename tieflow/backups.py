"""A whole store in one ZIP file, and back. docs/backup.md lists what the file holds."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tieflow import exporting, tables
from tieflow.erasing import erase
from tieflow.query import Query
from tieflow_state import friend_list
from tieflow_state.arrays import EARLIEST, distinct
from tieflow_state.columns import to_arrow
from tieflow_state.errors import BadInput, StoreRefused
from tieflow_state.history import History
from tieflow_state.manifest import Manifest
from tieflow_state.parameters import Parameters
from tieflow_state.places import Labels
from tieflow_state.policy import Policy
from tieflow_stream.arrivals import LISTED_MS
from tieflow_stream.checkins import SCHEMA
from tieflow_stream.schemes import full_spec

if TYPE_CHECKING:
    from tieflow.client import Client

FORMAT = 1
_ABOUT, _DOCUMENTS = "backup.json", "documents/"
_CHECKINS, _VENUES, _FRIENDS = _TABLES = "checkins.parquet", "venues.parquet", "friends.parquet"
_ROWS_PER_BATCH = 1 << 20


@dataclass(frozen=True)
class Copied:
    """What a backup holds."""

    checkins: int
    venues: int
    friendships: int
    forgotten: int


class _Format(msgspec.Struct):
    format: int


class _About(_Format):
    parameters: Parameters
    scheme: str
    secret: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{32}$")]
    expired_before_ms: int | None
    forgotten: list[Annotated[str, msgspec.Meta(pattern="^[0-7][0-9a-f]{15}$")]]

    @property
    def policy(self) -> Policy:
        forgotten = distinct(np.array([int(digest, 16) for digest in self.forgotten], np.int64))
        return Policy(EARLIEST if self.expired_before_ms is None else self.expired_before_ms, forgotten)


def backup(client: "Client", out: str | os.PathLike[str]) -> Copied:
    """Write all that is needed to make the store again. The file appears whole or not at all."""
    store, out = client.store, Path(out)
    if out.suffix.lower() != ".zip":
        raise BadInput(f"a backup is a ZIP file; end the name {str(out)!r} with .zip")
    manifest = store.view().manifest
    with _explained("write", out), TemporaryDirectory(prefix=".tieflow-", dir=out.parent) as temporary:
        folder, history, policy = Path(temporary), History.load(store), Policy.of_store(store)
        history = policy.applied_to(history)
        listing = tables.batches("checkins", history, tables.Selection(Query()))
        checkins = exporting.write("checkins", listing, folder / _CHECKINS)
        venues, friends = _venues(history), friend_list.admitted(store, friend_list.read(store)).table()
        pq.write_table(venues, folder / _VENUES)
        pq.write_table(friends, folder / _FRIENDS)
        floor_ms = policy.floor_ms if policy.floor_ms > EARLIEST else None
        forgotten = [f"{digest:016x}" for digest in policy.forgotten.tolist()]
        about = _About(FORMAT, manifest.parameters, manifest.scheme, manifest.secret, floor_ms, forgotten)

        (whole := folder / "whole").touch(mode=0o600)
        with whole.open("wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(_ABOUT, msgspec.json.format(msgspec.json.encode(about)))
                for name in _TABLES:
                    archive.write(folder / name, name)
                for name in store.document_names():
                    if not name.startswith("friends/"):
                        archive.writestr(_DOCUMENTS + name, store.document(name), zipfile.ZIP_DEFLATED)
            file.flush()
            os.fsync(file.fileno())
        whole.replace(out)
    return Copied(checkins, len(venues), len(friends), len(forgotten))


def restore(client: "Client", source: str | os.PathLike[str]) -> Copied:
    """Fill a new store, with the backup's parameters but for those that `client` was opened with.

    It also adds to the store that the backup came from, and so finishes a restore that was cut short.
    """
    store = client.store
    with TemporaryDirectory(prefix="tieflow-") as temporary:
        folder = Path(temporary)
        about, documents = _unpack(Path(source), folder)
        wanted = Manifest(replace(about.parameters, **client._parameters), about.scheme, about.secret)
        if client._scheme is not None:
            wanted.require({}, full_spec(client._scheme))
        store.backend.prepare_to_write()
        manifest = store.create(wanted, documents)
        if manifest.secret != about.secret:
            raise StoreRefused(f"{store.name} holds other data; restore into another store or namespace")
        manifest.require(client._parameters, None)
        if about.policy:
            erase(client, about.policy, [])
        for name, value in documents.items():
            store.update_document(name, lambda stored, value=value: stored or value)  # type: ignore[misc]
        venues, friends = pq.read_table(folder / _VENUES), pq.read_table(folder / _FRIENDS)
        with (
            client.writer(venues if len(venues) else None) as writer,
            pq.ParquetFile(folder / _CHECKINS) as file,
        ):
            for batch in file.iter_batches(_ROWS_PER_BATCH):
                present = [field for field in SCHEMA if batch[field.name].null_count < len(batch)]
                writer.write(
                    pa.table(batch).select([field.name for field in present]).cast(pa.schema(present))
                )
            checkins = file.metadata.num_rows
        friend_list.add(store, friend_list.Pairs.of([friends]))
    return Copied(checkins, len(venues), len(friends), len(about.forgotten))


def _venues(history: History) -> pa.Table:
    """What came from a venue list, and so outranks whatever later check-ins say."""
    heads, labelled = history.heads, history.packed_labels.lengths.nonzero()[0]
    listed = {name: np.zeros(len(heads), np.bool_) for name in Labels._fields}
    labels = map(Labels.unpack, history.packed_labels.take(labelled).to_bytes())
    for name, column in zip(Labels._fields, zip(*labels, strict=True), strict=False):
        listed[name][labelled] = [time_ms >= LISTED_MS for time_ms, _ in column]
    located = heads["located_at"] >= LISTED_MS
    rows = (located | listed["category"] | listed["name"]).nonzero()[0]
    columns = {"place": history.place_ids.take(to_arrow(rows)).cast(pa.string())}
    columns |= {name: to_arrow(heads[name][rows], valid=located[rows]) for name in ("lat", "lon")}
    for name, column in history.labels.items():
        columns[name] = column.take(to_arrow(rows, valid=listed[name][rows])).cast(pa.string())
    return pa.table(columns)


def _unpack(source: Path, folder: Path) -> tuple[_About, dict[str, bytes]]:
    """Reading a member checks its checksum, so a damaged file is refused before anything is written."""
    try:
        with _explained("read", source), zipfile.ZipFile(source) as archive:
            text = archive.read(_ABOUT)
            if (found := msgspec.json.decode(text, type=_Format).format) > FORMAT:
                raise BadInput(f"{str(source)!r} has format {found}, which needs a later tieflow")
            archive.extractall(folder, _TABLES)
            names = [name for name in archive.namelist() if name.startswith(_DOCUMENTS)]
            documents = {name.removeprefix(_DOCUMENTS): archive.read(name) for name in names}
            return msgspec.json.decode(text, type=_About), documents
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, msgspec.DecodeError) as error:
        raise BadInput(f"{str(source)!r} is damaged or not a tieflow backup: {error}") from None


@contextmanager
def _explained(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"cannot {verb} {str(path)!r}: {error.strerror or error}") from None
