"""Comparing what is derived from a place's sealed check-ins: the directory, buckets and pair table."""

from collections.abc import Iterator

import numpy as np

from tieflow_state import archive as layout
from tieflow_state.archive import REMAINDER, Archive
from tieflow_state.arrays import Array, distinct, joined, sort_items
from tieflow_state.pages import page_numbers
from tieflow_state.parameters import Limits
from tieflow_state.timeline import TIME, USER
from tieflow_stream.pair_table import PairTable, landmarks

_ONLY = np.zeros(1, np.int64)


def archive_flaws(archive: Archive, limits: Limits) -> Iterator[tuple[str, int]]:
    """For an archive of one sealed place, how many of each kind of item are wrong."""
    head, rows = archive.places.heads[0], archive.segment_rows(_ONLY).values
    starts = np.arange(0, len(rows), layout.SEGMENT_ROWS)
    lows, highs = np.array(archive.directories(_ONLY)[0][: len(starts)]).T
    # A writer may have widened the last segment's range since.
    narrow = (lows > np.minimum.reduceat(rows[:, TIME], starts)) | (
        highs < np.maximum.reduceat(rows[:, TIME], starts)
    )
    yield "wrong time ranges", int(narrow.sum() + (head["sealed_until"] != rows[:, TIME].max()))

    sort_items(np.array([0, len(rows)]), rows)
    visitors = distinct(rows[:, USER])
    expected = np.column_stack([rows, np.ones(len(rows), np.int64)])
    if head["tabled"]:
        expected = _sorted(landmarks(expected, visitors))
        yield "wrong pair table rows", _wrong_remainders(archive, rows, expected, PairTable(visitors, limits))
    yield "wrong buckets", _wrong_buckets(archive, expected)


def _wrong_buckets(archive: Archive, expected: Array) -> int:
    count = int(archive.places.heads[0]["buckets"])
    stored = archive.get(_ONLY, archive.keys(b"b", [0] * count, range(count, 2 * count)))
    if ragged := sum(len(bucket) % 24 != 0 for bucket in stored):
        return ragged
    # Rows lie in a bucket in any order, so buckets are compared by a sum over their rows.
    rows, sums = joined(stored).reshape(-1, 3), np.zeros(count, np.int64)
    np.add.at(sums, np.arange(count).repeat([len(bucket) // 24 for bucket in stored]), _mixed(rows))
    np.subtract.at(sums, page_numbers(expected[:, USER].copy(), max(1, count)) - count, _mixed(expected))
    return int(np.count_nonzero(sums))


def _mixed(rows: Array) -> Array:
    mixed = np.zeros(len(rows), np.int64)
    for column in rows.T:
        mixed = (mixed ^ column) * 0x5851F42D4C957F2D
        mixed ^= mixed >> 29
    return mixed


def _wrong_remainders(archive: Archive, rows: Array, landmark_rows: Array, table: PairTable) -> int:
    table.add(rows)
    table.add(landmark_rows, sign=-1)
    stored = archive.get(_ONLY, archive.keys(b"r", [0] * len(table.visitors), table.visitors.tolist()))
    expected = table.remainders(landmark_rows)
    if unequal := sum(len(one) != len(other) for one, other in zip(stored, expected, strict=True)):
        return unequal
    found, wanted = joined(stored, REMAINDER), joined(expected, REMAINDER)
    wrong = np.zeros(len(found), np.bool_)
    for name in REMAINDER.names or ():
        is_real = REMAINDER[name].kind == "f"
        wrong |= (
            ~np.isclose(found[name], wanted[name], 1e-6, 1e-9) if is_real else found[name] != wanted[name]
        )
    return int(wrong.sum())


def _sorted(rows: Array) -> Array:
    sort_items(np.array([0, len(rows)]), rows)
    return rows
