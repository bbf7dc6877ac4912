"""Writing a backup."""

import os
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tieflow import exporting, tables
from tieflow.backups.layout import (
    ABOUT,
    CHECKINS,
    DOCUMENTS,
    FORMAT,
    FRIENDS,
    LISTINGS,
    VENUES,
    About,
    Copied,
)
from tieflow.query import Query
from tieflow_state import friend_list
from tieflow_state.arrays import EARLIEST
from tieflow_state.columns import to_arrow
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.places import Labels
from tieflow_state.policy import Policy
from tieflow_stream.arrivals import LISTED_MS
from tieflow_stream.files import written_whole

if TYPE_CHECKING:
    from tieflow.client import Client


def backup(client: "Client", out: str | os.PathLike[str]) -> Copied:
    """Write all that is needed to make the store again. The file appears whole or not at all."""
    store, out = client.store, Path(out)
    if out.suffix.lower() != ".zip":
        raise BadInput(f"a backup is a ZIP file; end the name {str(out)!r} with .zip")
    manifest = store.view().manifest
    with written_whole(out) as draft:
        folder, history, policy = draft.parent, History.load(store), Policy.of_store(store)
        history = policy.applied_to(history)
        listing = tables.batches("checkins", history, tables.Selection(Query()))
        checkins = exporting.write("checkins", listing, folder / CHECKINS)
        venues, friends = _venues(history), friend_list.admitted(store, friend_list.read(store)).table()
        pq.write_table(venues, folder / VENUES)
        pq.write_table(friends, folder / FRIENDS)
        floor_ms = policy.floor_ms if policy.floor_ms > EARLIEST else None
        forgotten = [f"{digest:016x}" for digest in policy.forgotten.tolist()]
        sizes = checkins, len(history.user_ids), len(history.heads)
        about = About(
            FORMAT, manifest.parameters, manifest.scheme, manifest.secret, *sizes, floor_ms, forgotten
        )

        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(ABOUT, msgspec.json.format(msgspec.json.encode(about)))
                for name in LISTINGS:
                    archive.write(folder / name, name)
                for name in store.document_names():
                    if not name.startswith("friends/"):
                        archive.writestr(DOCUMENTS + name, store.document(name), zipfile.ZIP_DEFLATED)
            file.flush()
            os.fsync(file.fileno())
    return Copied(checkins, len(venues), len(friends), len(forgotten))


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
