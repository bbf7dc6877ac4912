"""One data set in a back end: opening it, creating it, and reading it while it changes."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from tieflow_state.arrays import Array, Ragged
from tieflow_state.backends import connect
from tieflow_state.backends.interface import ABSENT, Commit, Write, version_of
from tieflow_state.digests import digest, new_token, token_bytes
from tieflow_state.errors import BadInput, EmptyStore, RolledBack
from tieflow_state.manifest import Manifest
from tieflow_state.pages import Records, Table, decode, first_digest, page_numbers
from tieflow_state.shard import Moved, Shard

Result = TypeVar("Result")

_PAGES_PER_SCAN = 4096
_END_OF_DIGESTS = 1 << 63


@dataclass(frozen=True)
class View:
    """The manifest and guards that one attempt at a query works with."""

    manifest: Manifest
    shards: list[Shard]

    def digest(self, ids: Sequence[str]) -> Array:
        return digest(self.manifest.key, Ragged.of_bytes([text.encode() for text in ids]))

    def shard_of(self, place: int) -> Shard:
        return self.shards[place % len(self.shards)]


class Store:
    def __init__(self, location: str, namespace: str = "default") -> None:
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", namespace):
            raise BadInput(f"a namespace is 1 to 64 letters, digits, '_', '.' or '-', not {namespace!r}")
        self.backend = connect(location)
        self.namespace = namespace
        self.name = self.backend.name + ("" if namespace == "default" else f" (namespace {namespace})")
        self.public_prefix = f"tieflow:{namespace}:"
        """Where keys for other programs go."""
        self._view: View | None = None

    def read(self, query: Callable[[View], Result]) -> Result:
        """Run a query, and again for as long as the store's layout changes under it."""
        while True:
            view = self._view or self.view()
            try:
                return query(view)
            except Moved:
                self._view = None

    def view(self) -> View:
        """The store as it is now."""
        manifest = self.manifest()
        if manifest is None:
            raise EmptyStore(f"{self.name} holds no check-ins yet")
        self._view = view = View(
            manifest, [self.shard(number) for number in range(manifest.parameters.shards)]
        )
        return view

    def manifest(self, shard: int = 0) -> Manifest | None:
        (stored,) = self.backend.get([self._prefix(shard) + b"manifest"])
        return Manifest.unpack(stored, self.name) if stored else None

    def shard(self, number: int) -> Shard:
        prefix = self._prefix(number)
        return Shard(self.backend, prefix, *self.backend.get([prefix + b"guard", prefix + b"last"]))

    def create(self, manifest: Manifest, documents: dict[str, bytes]) -> Manifest:
        """Create the store, or the shards that it lacks. Returns the manifest in force."""
        # Every shard keeps a copy, so that one which has fallen back to empty gets the same secret.
        manifest = self.manifest() or self.manifest(1) or manifest
        for number in range(manifest.parameters.shards):
            shard = self.shard(number)
            if not shard.stored_guard:
                guard = shard.guard._replace(store_id=manifest.store_id, version=new_token())
                writes = [Write(shard.key("manifest"), manifest.pack()), Write(shard.guard_key, guard.pack())]
                if number == 0:
                    writes += [self._document_write(name, value) for name, value in documents.items()]
                if self.backend.commit(Commit({shard.guard_key: ABSENT}, writes=writes)).refused_by:
                    return self.create(manifest, documents)
            elif number == 0 and shard.guard.store_id != manifest.store_id:
                return self.create(manifest, documents)
        return manifest

    def scan(
        self, table: Table, shard_number: int, expand: Callable[[Shard, Records], Result]
    ) -> Iterator[Result]:
        """`expand` of each stretch of a table's records, in order of digest, even while pages split."""
        shard = self.shard(shard_number)
        store_id, cursor = shard.guard.store_id, 0
        with ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(self._stretch, shard, table, cursor)
            while cursor < _END_OF_DIGESTS:
                try:
                    pages, stop = coming.result()
                    if stop < _END_OF_DIGESTS:
                        coming = ahead.submit(self._stretch, shard, table, stop)
                    yield expand(shard, decode(table, pages))
                    cursor = stop
                except Moved:
                    shard = self.shard(shard_number)
                    if shard.guard.store_id != store_id:
                        raise RolledBack(f"{self.name} was dropped while it was read") from None
                    coming = ahead.submit(self._stretch, shard, table, cursor)

    def document(self, name: str) -> bytes:
        """A value kept beside the check-ins, such as a model or a friend list. Empty if there is none."""
        return self.backend.get([self._document_key(name)])[0][:-8]

    def document_names(self, prefix: str = "") -> list[str]:
        start = self._document_key("")
        names = {key[len(start) :].decode() for batch in self.backend.keys(start) for key in batch}
        return sorted(name for name in names if name.startswith(prefix))

    def update_document(self, name: str, change: Callable[[bytes], bytes]) -> None:
        """Replace a document by `change` of it, atomically. An empty result removes it."""
        key = self._document_key(name)
        while True:
            (stored,) = self.backend.get([key])
            value = change(stored[:-8])
            write = self._document_write(name, value)
            commit = Commit({key: version_of(stored)}, writes=[write], frees_space=len(value) < len(stored))
            if not self.backend.commit(commit).refused_by:
                return

    def drop(self) -> None:
        """Remove every key of the namespace. Guards go first, which stops writers, and manifests last."""
        manifest = self.manifest()
        prefixes = [self._prefix(number) for number in range(manifest.parameters.shards if manifest else 1)]
        manifests = [prefix + b"manifest" for prefix in prefixes]
        if manifest:
            self.backend.delete([prefix + b"guard" for prefix in prefixes])
        for prefix in (self._prefix(0).removesuffix(b"0}:"), self.public_prefix.encode()):
            for batch in self.backend.keys(prefix):
                if doomed := [key for key in batch if key not in manifests]:
                    self.backend.delete(doomed)
        if manifest:
            self.backend.delete(manifests)
            self.backend.scrub()
        self._view = None

    def close(self) -> None:
        self.backend.close()

    def _stretch(self, shard: Shard, table: Table, cursor: int) -> tuple[list[bytes], int]:
        """Some pages from the digest `cursor` on, and the digest before which they end."""
        page_count = shard.guard.page_count(table)
        first = int(page_numbers(np.array([cursor]), page_count)[0])
        stop = min(first + _PAGES_PER_SCAN, 2 * page_count, 1 << first.bit_length())
        if first_digest(first) < cursor:
            raise RolledBack(f"{self.name} fell back to an older state while it was read; try again")
        return shard.get(shard.page_keys(table, range(first, stop))), first_digest(stop) or _END_OF_DIGESTS

    def _prefix(self, shard: int) -> bytes:
        # The braces put a shard's keys into one slot of a Redis Cluster.
        return f"tieflow:{{{self.namespace}:{shard}}}:".encode()

    def _document_key(self, name: str) -> bytes:
        return self._prefix(0) + b"document:" + name.encode()

    def _document_write(self, name: str, value: bytes) -> Write:
        return Write(self._document_key(name), value and value + token_bytes(new_token()))
