"""Pages: many small records under one key, changed by appending.

A key per place would spend most of a replay, and of Redis's memory, on keys. So records are grouped by
the leading bits of their digests. The pages of a table are the leaves of a complete binary tree,
numbered as in a heap: a table of n pages has the numbers n to 2n - 1, and grows by splitting page n.

A page is a log of entries, in little-endian 64-bit words:

    digest | text bytes + (replaces << 20) + (rows << 21) | counters | text, padded | rows | version

A record has the counters, text and version of its last entry, and the rows of all its entries since
the last one that replaces. The last word of a page is therefore the version of the page.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tieflow_state.arrays import Array, Ragged, distinct, find, joined, sort_items
from tieflow_state.compiler import index, kernel, per_row

_REPLACES = 1 << 20
_ROWS_SHIFT = 21


class Table(NamedTuple):
    letter: bytes
    counter_words: int
    row_words: int
    records_per_page: int
    sized_by: str


@dataclass(slots=True)
class Records:
    """Records in ascending order of digest. An absent one has version 0 and is otherwise blank."""

    digests: Array
    counters: Array
    text: Ragged
    rows: Ragged
    versions: Array
    entries: Array


@kernel
def page_number(digest: int, page_count: int) -> int:
    depth = math.frexp(float(page_count))[1] - 1
    deeper = (2 << depth) | (digest >> (62 - depth))
    return deeper >> 1 if deeper >> 1 >= page_count else deeper


@kernel
def page_numbers(digests: Array, page_count: int) -> Array:
    numbers = np.empty(len(digests), np.int64)
    for at, digest in enumerate(digests):
        numbers[at] = page_number(digest, page_count)
    return numbers


def paged(digests: Array, page_count: int) -> tuple[list[int], Array]:
    """The pages that hold some ascending digests, and the offsets of each page's digests."""
    numbers, offsets = _paged(digests, page_count)
    return numbers.tolist(), offsets


@kernel
def _paged(digests: Array, page_count: int) -> tuple[Array, Array]:
    numbers, offsets, count = page_numbers(digests, page_count), np.empty(len(digests) + 1, np.int64), 0
    for at, number in enumerate(numbers):
        if count == 0 or number != numbers[count - 1]:
            numbers[count], offsets[count] = number, at
            count += 1
    offsets[count] = len(digests)
    return numbers[:count], offsets[: count + 1]


def first_digest(page_number: int) -> int:
    depth = page_number.bit_length() - 1
    return (page_number - (1 << depth)) << (63 - depth)


def pages_to_split(page_count: int, new_count: int) -> range:
    return range(page_count, min(new_count, 2 * page_count))


def decode(table: Table, pages: list[bytes], digests: Array | None = None) -> Records:
    """The records with the given ascending digests, or all that the pages hold. Rows come sorted."""
    words = joined(pages)
    starts = _entry_starts(words, table.counter_words, table.row_words)
    if digests is None:
        digests = distinct(words[starts])
    counters, text_offsets, text, row_offsets, rows, versions, entries = _fold(
        words, words.view(np.uint8), starts, digests, table.counter_words, table.row_words
    )
    return Records(
        digests, counters, Ragged(text_offsets, text), Ragged(row_offsets, rows), versions, entries
    )


def encode(records: Records, replaces: Array, page_offsets: Array) -> list[bytes]:
    """One entry per record, joined into pages. A record that neither holds nor replaces is left out."""
    text, rows = records.text, records.rows
    offsets, words = _entries(
        records.digests,
        records.counters,
        text.offsets,
        text.values,
        rows.offsets,
        rows.values,
        records.versions,
        replaces,
    )
    return Ragged(offsets[page_offsets], words).to_bytes()


def compact(table: Table, pages: list[bytes], page_count: int, version: int) -> dict[int, bytes]:
    """The pages' records, one entry each, laid out for a table of `page_count` pages."""
    records = decode(table, pages)
    records.versions[:] = version
    numbers, offsets = paged(records.digests, page_count)
    return dict(zip(numbers, encode(records, np.zeros(len(records.digests), np.bool_), offsets), strict=True))


@kernel
def _entry_starts(words: Array, counter_words: int, row_words: int) -> Array:
    starts = np.empty(len(words) // 3, np.int64)
    count = at = 0
    while at < len(words):
        starts[count] = at
        count += 1
        sizes = words[at + 1]
        at += 3 + counter_words + (sizes % _REPLACES + 7) // 8 + (sizes >> _ROWS_SHIFT) * row_words
    return starts[:count]


@kernel
def _fold(
    words: Array, raw: Array, starts: Array, digests: Array, counter_words: int, row_words: int
) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    count = len(digests)
    text_offsets, row_offsets = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    entries, oldest, newest = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    owners = np.empty(len(starts), np.int64)
    for entry, at in enumerate(starts):
        owners[entry] = record = find(digests, words[at])
        if record >= 0:
            sizes = words[at + 1]
            if sizes & _REPLACES:
                oldest[record], row_offsets[record + 1] = at, 0
            newest[record] = at
            entries[record] += 1
            text_offsets[record + 1] = sizes % _REPLACES
            row_offsets[record + 1] += sizes >> _ROWS_SHIFT
    filled = np.empty(count, np.int64)
    for record in range(count):
        filled[record] = row_offsets[record] * row_words
        text_offsets[record + 1] += text_offsets[record]
        row_offsets[record + 1] += row_offsets[record]

    counters, versions = np.zeros((count, counter_words), np.int64), np.zeros(count, np.int64)
    text, row_data = np.empty(text_offsets[-1], np.uint8), np.empty(row_offsets[-1] * row_words, np.int64)
    for entry, at in enumerate(starts):
        record = owners[entry]
        if record < 0 or at < oldest[record]:
            continue
        text_at, text_bytes = at + 2 + counter_words, words[at + 1] % _REPLACES
        rows_at, length = text_at + (text_bytes + 7) // 8, (words[at + 1] >> _ROWS_SHIFT) * row_words
        _copy(words, rows_at, row_data, filled[record], length)
        filled[record] += length
        if at == newest[record]:
            for column in range(counter_words):
                counters[record, column] = words[at + 2 + column]
            _copy(raw, 8 * text_at, text, text_offsets[record], text_bytes)
            versions[record] = words[rows_at + length]
    rows = row_data.reshape((row_offsets[-1], row_words))
    for record in range(count):
        # Each entry is sorted in itself.
        if entries[record] > 1:
            sort_items(row_offsets[record : record + 2], rows)
    return counters, text_offsets, text, row_offsets, rows, versions, entries


@kernel
def _entries(
    digests: Array,
    counters: Array,
    text_offsets: Array,
    text: Array,
    row_offsets: Array,
    rows: Array,
    versions: Array,
    replaces: Array,
) -> tuple[Array, Array]:
    counter_words, row_words = counters.shape[1], rows.shape[1]
    words = np.zeros(len(digests) * (4 + counter_words) + len(text) // 8 + rows.size, np.int64)
    raw, row_data = words.view(np.uint8), rows.reshape(rows.size)
    offsets = np.zeros(len(digests) + 1, np.int64)
    at = 0
    for record in range(len(digests)):
        text_bytes = text_offsets[record + 1] - text_offsets[record]
        row_count = row_offsets[record + 1] - row_offsets[record]
        if text_bytes or row_count or replaces[record]:
            words[at] = digests[record]
            words[at + 1] = text_bytes + _REPLACES * replaces[record] + (row_count << _ROWS_SHIFT)
            for column in range(counter_words):
                words[at + 2 + column] = counters[record, column]
            at += 2 + counter_words
            _copy(text, text_offsets[record], raw, 8 * at, text_bytes)
            at += (text_bytes + 7) // 8
            _copy(row_data, row_offsets[record] * row_words, words, at, row_count * row_words)
            at += row_count * row_words + 1
            words[at - 1] = versions[record]
        offsets[record + 1] = at
    return offsets, words[:at]


@per_row
def _copy(source: Array, start: int, target: Array, at: int, length: int) -> None:
    for step in range(length):
        target[index(at + step)] = source[index(start + step)]
