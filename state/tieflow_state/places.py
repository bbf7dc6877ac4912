"""A place as it is stored: a head of counters, an id with labels, and a sliding window of check-ins."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from tieflow_state.arrays import EARLIEST, Array, Ragged
from tieflow_state.compiler import kernel
from tieflow_state.pages import Records

WINDOW_ROWS = 256
WINDOW_ROWS_PER_TABLED_VISITOR = 8

HEAD = np.dtype(
    [
        ("checkins", "<i8"),
        ("log_sum", "<f8"),  # the sum of n ln n over visitors, n being a visitor's check-ins
        ("visitors", "<i4"),
        ("peak", "<i4"),  # the most co-occurrences of a pair; 0 once sealed, when it is found on demand
        ("lat", "<f8"),
        ("lon", "<f8"),
        ("located_at", "<i8"),  # the time of the check-in that gave the coordinates
        ("sealed", "<i8"),  # how many check-ins have left the window
        ("sealed_until", "<i8"),  # the latest time among them
        ("history_version", "<i4"),  # changes when sealed check-ins are erased
        ("seal_version", "<i4"),  # changes with every seal
        ("buckets", "<i4"),
        ("id_bytes", "<i2"),
        ("tabled", "<i2"),  # 1 if the sealed check-ins are summed up in a pair table
    ]
)


class Labels(NamedTuple):
    """Each label is (time of its source, text), so that the greater one is the one to keep."""

    category: tuple[int, str] = (EARLIEST, "")
    name: tuple[int, str] = (EARLIEST, "")

    @classmethod
    def unpack(cls, stored: bytes) -> "Labels":
        return _decode_labels(stored) if stored else _NO_LABELS

    def pack(self) -> bytes:
        return b"" if self == _NO_LABELS else msgspec.json.encode(self)

    def merge(self, other: "Labels") -> "Labels":
        return Labels(max(self.category, other.category), max(self.name, other.name))


_NO_LABELS = Labels()
_decode_labels = msgspec.json.Decoder(Labels).decode


@dataclass(slots=True)
class Places:
    """Places in ascending order of digest. One that is not stored has a blank head and no text."""

    digests: Array
    heads: Array
    text: Ragged
    """The id, then the labels as JSON if there are any."""
    windows: Ragged
    """Sorted (time, user) rows."""
    versions: Array

    @classmethod
    def of(cls, records: Records) -> "Places":
        heads = records.counters.reshape(-1).view(HEAD)
        return cls(records.digests, heads, records.text, records.rows, records.versions)

    @classmethod
    def chain(cls, parts: list["Places"]) -> "Places":
        """The places of several shards, one shard after another."""
        return cls(
            np.concatenate([part.digests for part in parts]),
            np.concatenate([part.heads for part in parts]),
            Ragged.chain([part.text for part in parts]),
            Ragged.chain([part.windows for part in parts]),
            np.concatenate([part.versions for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.digests)

    def take(self, positions: Array) -> "Places":
        text, windows = self.text.take(positions), self.windows.take(positions)
        return Places(self.digests[positions], self.heads[positions], text, windows, self.versions[positions])

    @property
    def ids(self) -> Ragged:
        starts = self.text.offsets[:-1]
        return self.text.spans(starts, starts + self.heads["id_bytes"])

    @property
    def packed_labels(self) -> Ragged:
        return self.text.spans(self.text.offsets[:-1] + self.heads["id_bytes"], self.text.offsets[1:])


def window_limit(heads: Array) -> Array:
    """How many rows a window may hold. A pair table is rewritten at each seal, so it seals less often."""
    tabled_visitors = heads["tabled"] * heads["visitors"].astype(np.int64)
    return np.asarray(WINDOW_ROWS + WINDOW_ROWS_PER_TABLED_VISITOR * tabled_visitors)


@kernel
def entropies(heads: Array) -> Array:
    """-Σ p ln p over each place's visitors, which is ln N - (Σ n ln n) / N."""
    entropy = np.zeros(len(heads))
    for place, head in enumerate(heads):
        if head.visitors > 1:
            entropy[place] = np.log(head.checkins) - head.log_sum / head.checkins
    return entropy


@kernel
def recount(offsets: Array, users: Array, user_count: int, heads: Array) -> None:
    """Set the entropy counters of `heads` from each place's user numbers."""
    visits = np.zeros(user_count, np.int64)
    for place, head in enumerate(heads):
        head.checkins, head.visitors, head.log_sum = offsets[place + 1] - offsets[place], 0, 0.0
        for row in range(offsets[place], offsets[place + 1]):
            visits[users[row]] += 1
        for row in range(offsets[place], offsets[place + 1]):
            count, visits[users[row]] = visits[users[row]], 0
            head.visitors += count > 0
            if count > 1:
                head.log_sum += count * np.log(count)
