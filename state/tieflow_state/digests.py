"""Ids as 63-bit keyed digests, so that every writer and shard numbers an id alike without asking."""

import secrets

import numpy as np

from tieflow_state.arrays import Array, Ragged
from tieflow_state.compiler import kernel, per_row
from tieflow_state.errors import StoreRefused

State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


def digest(secret: Array, ids: Ragged) -> Array:
    """SipHash-1-3 of each id, less its top bit. The secret keeps anyone from planting a collision."""
    return _siphash(secret, ids.offsets, ids.values)


def new_token() -> int:
    """A version. It is random because a counter would repeat after a rollback. 0 means absent."""
    return 1 + secrets.randbits(62)


def token_bytes(token: int) -> bytes:
    return token.to_bytes(8, "little")


def collision(one: bytes, other: bytes) -> StoreRefused:
    return StoreRefused(
        f"the ids {one.decode()!r} and {other.decode()!r} have the same digest in this store; "
        "export its check-ins and replay them into a new one"
    )


def require_same_ids(stored: Ragged, given: Ragged) -> None:
    """Refuse to merge two ids that share a digest. An empty stored id is a new one."""
    item = _first_difference(stored.offsets, stored.values, given.offsets, given.values)
    if item >= 0:
        raise collision(stored[item].tobytes(), given[item].tobytes())


@kernel
def _first_difference(stored_offsets: Array, stored: Array, given_offsets: Array, given: Array) -> int:
    for item in range(len(stored_offsets) - 1):
        length = stored_offsets[item + 1] - stored_offsets[item]
        if length and length != given_offsets[item + 1] - given_offsets[item]:
            return item
        for at in range(length):
            if stored[stored_offsets[item] + at] != given[given_offsets[item] + at]:
                return item
    return -1


@kernel
def _rotate(word: np.uint64, bits: int) -> np.uint64:
    return (word << np.uint64(bits)) | (word >> np.uint64(64 - bits))


@kernel
def _round(v0: np.uint64, v1: np.uint64, v2: np.uint64, v3: np.uint64) -> State:
    v0, v2 = v0 + v1, v2 + v3
    v1, v3 = _rotate(v1, 13) ^ v0, _rotate(v3, 16) ^ v2
    v0, v2 = _rotate(v0, 32) + v3, v2 + v1
    return v0, _rotate(v1, 17) ^ v2, _rotate(v2, 32), _rotate(v3, 21) ^ v0


@kernel
def _siphash(secret: Array, offsets: Array, text: Array) -> Array:
    digests = np.empty(len(offsets) - 1, np.int64)
    for item in range(len(digests)):
        start, stop = offsets[item], offsets[item + 1]
        v0, v1 = secret[0] ^ np.uint64(0x736F6D6570736575), secret[1] ^ np.uint64(0x646F72616E646F6D)
        v2, v3 = secret[0] ^ np.uint64(0x6C7967656E657261), secret[1] ^ np.uint64(0x7465646279746573)
        for block in range(start, stop + 1, 8):
            word = np.uint64(stop - start) << np.uint64(56) if block + 8 > stop else np.uint64(0)
            for at in range(block, min(block + 8, stop)):
                word |= np.uint64(text[at]) << np.uint64(8 * (at - block))
            v0, v1, v2, v3 = _round(v0, v1, v2, v3 ^ word)
            v0 ^= word
        v2 ^= np.uint64(0xFF)
        for _ in range(3):
            v0, v1, v2, v3 = _round(v0, v1, v2, v3)
        digests[item] = (v0 ^ v1 ^ v2 ^ v3) >> np.uint64(1)
    return digests


@kernel
def hash_table(capacity: int) -> Array:
    """An empty table for `slot_of`, with room for `capacity` digests."""
    size = 4
    while size < 2 * capacity:
        size *= 2
    return np.zeros(size, np.int32)


@per_row
def slot_of(table: Array, known: Array, wanted: int) -> int:
    """The slot of `table` that holds 1 + the position of `wanted` in `known`, or is free for it."""
    # The lowest bits choose a shard and the highest a page, so these vary most.
    slot = (wanted >> 12) & (len(table) - 1)
    while table[slot] and known[table[slot] - 1] != wanted:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def number_digests(digests: Array, numbers: Array) -> Array:
    """Fill `numbers` with 0, 1, 2... in order of first appearance. Returns the distinct digests."""
    known = np.empty(0, np.int64)
    table = hash_table(0)
    count = 0
    for at in range(len(digests)):
        if count == len(known):
            smaller, known = known, np.empty(max(min(len(digests), 4096), 4 * count), np.int64)
            table = hash_table(len(known))
            for number in range(count):
                known[number] = smaller[number]
                table[slot_of(table, known, known[number])] = number + 1
        slot = slot_of(table, known, digests[at])
        if not table[slot]:
            known[count] = digests[at]
            count += 1
            table[slot] = count
        numbers[at] = table[slot] - 1
    return known[:count]
