"""Sliding a full window: its older half goes to the place's archive, and perhaps into its pair table."""

import secrets
import struct

import numpy as np

from tieflow_state import archive as layout
from tieflow_state.archive import SEALED_PLACES, Archive
from tieflow_state.arrays import Array, Ragged, distinct, sort_items
from tieflow_state.backends.interface import Write
from tieflow_state.pages import paged, pages_to_split
from tieflow_state.parameters import Limits, Period
from tieflow_state.places import Places, window_limit
from tieflow_state.shard import Shard
from tieflow_state.timeline import TIME, USER
from tieflow_stream.pair_table import PairTable, landmarks

BUCKET_ROWS = 64
MOST_TABLED_VISITORS = 1024

_ONLY = np.zeros(1, np.int64)


def must_seal(heads: Array, windows: Ragged) -> Array:
    due = windows.lengths > window_limit(heads)
    for place in (heads["tabled"] * windows.lengths).nonzero()[0].tolist():
        # Readers take a tabled place's window to be no earlier than its table.
        due[place] |= windows[place][0, TIME] < heads[place]["sealed_until"] or not _wants_table(heads[place])
    return np.asarray(due)


def _wants_table(head: Array) -> bool:
    """Whether a pair table is small beside the history. The bars differ so that few places go to and fro."""
    visitors, checkins = int(head["visitors"]), int(head["checkins"])
    if head["tabled"]:
        return visitors <= MOST_TABLED_VISITORS and visitors**2 <= 2 * checkins
    return visitors <= MOST_TABLED_VISITORS * 3 // 4 and visitors**2 <= checkins


def seal(shard: Shard, places: Places, place: int, window: Array, limits: Limits) -> tuple[int, list[Write]]:
    """Update a place's head. Returns how many rows leave its window, and the writes that archive them."""
    archive = Archive(shard, places.take(np.array([place])))
    old, head = archive.places.heads[0], places.heads[place]
    head["tabled"] = _wants_table(old)
    late = int(window[:, TIME].searchsorted(old["sealed_until"])) if old["sealed"] else 0
    leaving = window[: max(1, late, len(window) - int(window_limit(head)) // 2)]

    writes = _to_segments(archive, leaving)
    added, extends = leaving, bool(old["sealed"]) and old["tabled"] == head["tabled"]
    if not old["sealed"]:
        head["history_version"], head["sealed_until"] = secrets.randbits(31), leaving[-1, TIME]
        writes.append(Write(shard.key(SEALED_PLACES), archive.places.digests.tobytes(), appends=True))
    elif not extends:
        writes += [Write(key, b"") for key in _by_user_keys(archive)]
        added = _sorted(archive.segment_rows(_ONLY).values, leaving)
    if head["tabled"]:
        head["buckets"] = _to_table(archive, added, extends, late > 0, limits, writes)
    else:
        head["buckets"] = _to_buckets(archive, _weighted(added), extends, writes)
    head["sealed"] += len(leaving)
    head["sealed_until"] = max(head["sealed_until"], leaving[-1, TIME])
    head["seal_version"] = secrets.randbits(31)
    writes.append(
        Write(archive.stamp_key(0), struct.pack("<ii", head["history_version"], head["seal_version"]))
    )
    return len(leaving), [Write(*write[:3], place) for write in writes]


def archive_keys(archive: Archive) -> list[bytes]:
    """All keys of an archive of one place."""
    segments = _keys(archive, b"s", range(layout.segment_count(archive.places.heads[0]["sealed"])))
    return [*segments, *_by_user_keys(archive), archive.directory_key(0), archive.stamp_key(0)]


def _by_user_keys(archive: Archive) -> list[bytes]:
    head = archive.places.heads[0]
    keys = _keys(archive, b"b", range(head["buckets"], 2 * head["buckets"]))
    if head["tabled"]:
        keys += _keys(archive, b"r", distinct(_bucket_rows(archive)[:, USER]).tolist())
    return keys


def _to_segments(archive: Archive, rows: Array) -> list[Write]:
    sealed, size = int(archive.places.heads[0]["sealed"]), layout.SEGMENT_ROWS
    directory = archive.directories(_ONLY)[0][: layout.segment_count(sealed)] if sealed else []
    numbers = range(sealed // size, layout.segment_count(sealed + len(rows)))
    writes = []
    for number, key in zip(numbers, _keys(archive, b"s", numbers), strict=True):
        part = rows[max(0, number * size - sealed) : (number + 1) * size - sealed]
        times = [
            int(part[0, TIME]),
            int(part[-1, TIME]),
            *(directory.pop() if number < len(directory) else ()),
        ]
        directory.append((min(times), max(times)))
        writes.append(Write(key, part.tobytes(), appends=True))
    return [*writes, Write(archive.directory_key(0), np.array(directory, np.int64).tobytes())]


def _to_buckets(archive: Archive, rows: Array, extends: bool, writes: list[Write]) -> int:
    """Add weighted rows to the buckets, which split as they fill. Returns the new number of buckets."""
    head = archive.places.heads[0]
    count = max(1, (len(rows) + extends * int(head["sealed"])) // BUCKET_ROWS)
    if extends and (splitting := pages_to_split(int(head["buckets"]), count)):
        rows = np.concatenate([rows, archive.bucket_rows(np.array(splitting))[0].values])
        writes += [Write(key, b"") for key in _keys(archive, b"b", splitting)]
    rows = rows.take(rows[:, USER].argsort(), axis=0)
    numbers, offsets = paged(rows[:, USER].copy(), count)
    values = Ragged(offsets, rows).to_bytes()
    writes += [
        Write(key, value, True) for key, value in zip(_keys(archive, b"b", numbers), values, strict=True)
    ]
    return count


def _to_table(
    archive: Archive, rows: Array, extends: bool, late: bool, limits: Limits, writes: list[Write]
) -> int:
    """Add sorted rows to the pair table. Returns the new number of buckets."""
    kept = _sorted(_bucket_rows(archive)) if extends else _weighted(rows[:0])
    visitors = distinct(kept[:, USER])
    table = PairTable(distinct(np.append(visitors, rows[:, USER])), limits)
    if extends:
        table.add_remainders(visitors, archive.get(_ONLY, _keys(archive, b"r", visitors.tolist())))
        count = archive.places.heads[0]["buckets"]
        writes += [Write(key, b"") for key in _keys(archive, b"b", range(count, 2 * count))]
    if extends and late:
        # Late rows can split doublets up to a span away.
        near = Period(rows[0, TIME] - limits.span_ms, rows[-1, TIME] + limits.span_ms + 1)
        context = archive.segment_rows(_ONLY, near).values
        context = _sorted(context[layout.within(context, near)])
        table.add(kept)
        table.add(_sorted(context, rows))
        table.add(context, sign=-1)
    else:
        table.add(_sorted(kept[:, :2], rows))
    kept = _sorted(landmarks(np.concatenate([kept, _weighted(rows)]), table.visitors))
    table.add(kept, sign=-1)
    writes += map(Write, _keys(archive, b"r", table.visitors.tolist()), table.remainders(kept))
    return _to_buckets(archive, kept, False, writes)


def _keys(archive: Archive, letter: bytes, numbers: range | list[int]) -> list[bytes]:
    return archive.keys(letter, [0] * len(numbers), numbers)


def _bucket_rows(archive: Archive) -> Array:
    return archive.bucket_rows(archive.all_buckets(_ONLY))[0].values


def _weighted(rows: Array) -> Array:
    return np.column_stack([rows, np.ones(len(rows), np.int64)])


def _sorted(*parts: Array) -> Array:
    rows = np.concatenate(parts)
    sort_items(np.array([0, len(rows)]), rows)
    return rows
