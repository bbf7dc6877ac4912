"""Where events wait: a queue in each shard, with an entry per commit. It holds digests, never ids."""

import hashlib
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tieflow_state.arrays import Array, joined
from tieflow_state.backends.interface import Commit, Queue, Write, version_of
from tieflow_state.digests import new_token, token_bytes
from tieflow_state.errors import BadInput
from tieflow_state.policy import Policy
from tieflow_state.shard import Shard

KINDS = ("cooccurrences", "doublets")
ADDED, RETRACTED, CROWD, VOID = range(4)

# An entry is an array of these. A crowd has its one check-in at both ends.
EVENT = np.dtype(
    [
        ("place", "<i8"),
        ("leader", "<i8"),
        ("follower", "<i8"),
        ("leader_time", "<i8"),
        ("follower_time", "<i8"),
        ("change", "<i2"),
        ("token", "V6"),  # random, so that the last event gives the entry a version
    ]
)


class Cursor(NamedTuple):
    published: int = 0
    """How many entries have been published and removed."""
    leased_until_ms: int = 0
    """Until then, other relays leave the outbox alone."""

    @classmethod
    def unpack(cls, stored: bytes) -> "Cursor":
        return cls(*struct.unpack_from("<qq", stored)) if stored else cls()

    def pack(self) -> bytes:
        return struct.pack("<qq", *self) + token_bytes(new_token())


@dataclass(frozen=True)
class Outbox:
    kind: str
    name: str

    @classmethod
    def each_of(cls, destinations: Mapping[str, str]) -> list["Outbox"]:
        if unknown := destinations.keys() - KINDS:
            raise BadInput(f"cannot emit {min(unknown)!r}; choose from {', '.join(KINDS)}")
        return [
            cls(kind, f"outbox:{kind}:{hashlib.sha256(ascii(destination).encode()).hexdigest()[:16]}")
            for kind, destination in destinations.items()
        ]

    def queue(self, shard: Shard) -> Queue:
        return Queue(shard.key(self.name))

    def cursor_key(self, shard: Shard) -> bytes:
        return shard.key(f"{self.name}:cursor")


def with_version(events: Array) -> Array:
    events["token"] = np.void(token_bytes(new_token())[:6])
    return events


def admitted(events: Array, policy: Policy) -> Array:
    """Which events are about check-ins that are neither forgotten nor expired."""
    leaders, followers = (policy.admits(events[end], events[f"{end}_time"]) for end in ("leader", "follower"))
    return np.asarray(leaders & followers & (events["change"] != VOID))


def erase_events(shard: Shard, policy: Policy) -> None:
    """Take what a policy no longer admits out of all of a shard's outboxes."""
    found = [key for keys in shard.backend.keys(shard.key("outbox:")) for key in keys]
    for key in filter(re.compile(rb":[0-9a-f]{16}:\d+$").search, found):
        while stored := shard.backend.get([key])[0]:
            events = joined([stored], EVENT)
            kept = events[admitted(events, policy)]
            if len(kept) == np.count_nonzero(events["change"] != VOID):
                break
            if not len(kept):
                # A missing entry would look like a rollback.
                kept = np.zeros(1, EVENT)
                kept["change"] = VOID
            write = Write(key, with_version(kept).tobytes())
            shard.backend.commit(Commit({key: version_of(stored)}, writes=[write], frees_space=True))
