"""A SQLite file as a back end, so that a first run needs no server."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from tieflow_state.backends.interface import Commit, Outcome, Queue, version_of
from tieflow_state.errors import StoreRefused, StoreUnavailable

MEMORY = ":memory:"
_APPLICATION_ID = int.from_bytes(b"tief", "big")
_KEYS_PER_QUERY = 2000
_UPSERT = "INSERT INTO store VALUES (?, ?) ON CONFLICT DO UPDATE SET value = "
_STATEMENTS = {
    "set": _UPSERT + "excluded.value",
    "append": _UPSERT + "CAST(value || excluded.value AS BLOB)",
    "remove": "DELETE FROM store WHERE key = ? AND length(?) = 0",
}


class SqliteBackend:
    def __init__(self, path: str) -> None:
        self.name = path if path == MEMORY else str(Path(path).expanduser())
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, keys: list[bytes]) -> list[bytes]:
        with self._connected() as database:
            if database is None:
                return [b""] * len(keys)
            with database:
                database.execute("BEGIN")
                return _values(database, keys)

    def commit(self, commit: Commit) -> Outcome:
        with self._connected(create=True) as database:
            assert database is not None
            with database:
                database.execute("BEGIN IMMEDIATE")
                return _apply(database, commit)

    def keys(self, prefix: bytes) -> Iterator[list[bytes]]:
        after = prefix
        while True:
            with self._connected() as database:
                query = "SELECT key FROM store WHERE key > ? AND key < ? ORDER BY key LIMIT ?"
                bounds = (after, prefix + b"\xff", _KEYS_PER_QUERY)
                batch = [key for (key,) in database.execute(query, bounds)] if database else []
            if not batch:
                return
            yield batch
            after = batch[-1]

    def delete(self, keys: list[bytes]) -> None:
        self.commit(Commit(pages=keys, values=[b""] * len(keys), appends=bytes(len(keys))))

    def prepare_to_write(self) -> None:
        with self._connected(create=True):
            pass

    def scrub(self) -> None:
        with self._connected() as database:
            if database:
                database.execute("VACUUM")
                if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise StoreUnavailable(
                        f"another program keeps {self.name} busy; run this again to scrub it"
                    )

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    @contextmanager
    def _connected(self, create: bool = False) -> Iterator[sqlite3.Connection | None]:
        """The connection, or None for a reader of a store that does not exist: reading creates nothing."""
        with self._lock:
            try:
                self._connection = self._connection or self._open(create)
                yield self._connection
            except (sqlite3.OperationalError, OSError) as error:
                raise StoreUnavailable(f"cannot use {self.name}: {error}") from None
            except sqlite3.DatabaseError as error:
                raise StoreRefused(f"{self.name} is not a tieflow store: {error}") from None

    def _open(self, create: bool) -> sqlite3.Connection | None:
        if self.name != MEMORY and not Path(self.name).exists():
            if not create:
                return None
            # Check-ins are personal data, so only their owner may read the file.
            Path(self.name).touch(mode=0o600)
        database = sqlite3.connect(self.name, timeout=60, isolation_level=None, check_same_thread=False)
        query = "SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id"
        application, tables = database.execute(query).fetchone()
        if application != _APPLICATION_ID:
            if tables:
                raise sqlite3.DatabaseError("it is another program's database")
            if not create:
                database.close()
                return None
            # A live batch changes a little of many pages, and SQLite writes each of them whole.
            database.executescript(
                f"""PRAGMA page_size = 2048; BEGIN IMMEDIATE;
                CREATE TABLE IF NOT EXISTS store (key BLOB PRIMARY KEY, value BLOB NOT NULL);
                PRAGMA application_id = {_APPLICATION_ID};
                COMMIT;"""
            )
        database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 65536;
            PRAGMA cache_size = -65536; PRAGMA secure_delete = OFF;"""
        )
        return database


def _values(database: sqlite3.Connection, keys: list[bytes], column: str = "value") -> list[bytes]:
    found: dict[bytes, bytes] = {}
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        some = keys[start : start + _KEYS_PER_QUERY]
        marks = ",".join("?" * len(some))
        found.update(database.execute(f"SELECT key, {column} FROM store WHERE key IN ({marks})", some))
    return [found.get(key, b"") for key in keys]


def _versions(database: sqlite3.Connection, keys: list[bytes]) -> list[bytes]:
    return [version_of(tail) for tail in _values(database, keys, "substr(value, -8)")]


def _apply(database: sqlite3.Connection, commit: Commit) -> Outcome:
    for key, found in zip(commit.requires, _versions(database, list(commit.requires)), strict=True):
        if found != commit.requires[key]:
            return Outcome(key, [], False)
    proof = commit.unchanged_if
    unchanged = proof is not None and _versions(database, [proof[0]]) == [proof[1]]
    stale = set()
    if commit.versions and not unchanged:
        versions = enumerate(_versions(database, commit.pages))
        stale = {page for page, found in versions if found != commit.versions[8 * page : 8 * page + 8]}

    writes = [
        ("append" if appends else "set" if value else "remove", key, value)
        for key, value, appends, page in (
            *zip(commit.pages, commit.values, commit.appends, range(len(commit.pages)), strict=True),
            *commit.writes,
        )
        if page not in stale and (value or not appends) and type(key) is not Queue
    ]
    queued: dict[Queue, list[bytes]] = {}
    for key, value, _, page in commit.writes:
        if type(key) is Queue and page not in stale:
            queued.setdefault(key, []).append(value)
    for queue, parts in queued.items():
        number = int(_values(database, [queue])[0] or 0) + 1
        writes += [("set", queue, b"%d" % number), ("set", queue.entry(number), b"".join(parts))]
    for key, added in commit.counters.items():
        total = int(_values(database, [key])[0] or 0) + sum(added) - sum(added[page] for page in stale)
        writes.append(("set", key, b"%d" % total))
    for key, maximum in commit.maxima.items():
        writes.append(("set", key, b"%d" % max(maximum, int(_values(database, [key])[0] or maximum))))
    for action, alike in groupby(writes, lambda write: write[0]):
        database.executemany(_STATEMENTS[action], [write[1:] for write in alike])
    return Outcome(None, sorted(stale), unchanged)
