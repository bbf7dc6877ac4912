"""What a back end offers: byte strings under keys, read together and changed in one step.

The version of a key is the last 8 bytes of its value. An absent key reads as empty, has the
version `ABSENT`, and setting a key to empty removes it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

ABSENT = bytes(8)


def version_of(value: bytes) -> bytes:
    return value[-8:] or ABSENT


class Queue(bytes):
    """A key that counts entries, in decimal. All that one commit writes to it becomes the next entry."""

    def entry(self, number: int) -> bytes:
        """The key of an entry. The first has number 1."""
        return self + b":%d" % number


class Write(NamedTuple):
    key: bytes
    value: bytes
    appends: bool = False
    page: int | None = None
    """The position in `Commit.pages` of the page that this write stands or falls with."""


@dataclass
class Commit:
    """One atomic step within one shard.

    If a key in `requires` has another version, nothing is written. Otherwise each page is written
    unless it is stale, that is, has another version than expected; then `writes`, in order.
    """

    requires: dict[bytes, bytes] = field(default_factory=dict)
    pages: list[bytes] = field(default_factory=list)
    values: list[bytes] = field(default_factory=list)
    appends: bytes = b""
    """Per page, 1 to append its value and 0 to set it."""
    versions: bytes = b""
    """Per page, the 8 bytes of the expected version. Empty to write without looking."""
    unchanged_if: tuple[bytes, bytes] | None = None
    """A key and version that prove no page stale, which spares looking at each."""
    writes: list[Write] = field(default_factory=list)
    counters: dict[bytes, list[int]] = field(default_factory=dict)
    """Per decimal counter, what each page adds to it."""
    maxima: dict[bytes, int] = field(default_factory=dict)
    frees_space: bool = False
    """Whether to go ahead in a full store."""


class Outcome(NamedTuple):
    refused_by: bytes | None
    stale: list[int]
    unchanged: bool


class Backend(Protocol):
    name: str
    """Where the store is, without secrets."""

    def get(self, keys: list[bytes]) -> list[bytes]:
        """The values of keys of one shard, all at one moment."""

    def commit(self, commit: Commit) -> Outcome: ...

    def keys(self, prefix: bytes) -> Iterator[list[bytes]]:
        """All keys with a prefix, in batches."""

    def delete(self, keys: list[bytes]) -> None: ...

    def prepare_to_write(self) -> None:
        """Create what is missing, or refuse a store that could lose data."""

    def scrub(self) -> None:
        """Leave no trace of removed values in files, where the back end has a say in that."""

    def close(self) -> None: ...
