"""Recording who is new to which place, ahead of the places' own commits.

Going ahead lets one append serve all of a user's places in a batch. After a crash the index may name a
place that the user is not yet at, which costs a query one wasted read and changes no score.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tieflow_state.arrays import Array, Ragged, grouped
from tieflow_state.backends.interface import Commit, version_of
from tieflow_state.digests import new_token, require_same_ids
from tieflow_state.pages import Records, encode
from tieflow_state.shard import INDEX, NAMES, Shard
from tieflow_stream.arrivals import Ids

MOST_USERS_PER_COMMIT = 1024


def name_commits(shard: Shard, users: Ids, among: Array) -> Iterator[Commit]:
    """Commits that store the ids of those users whom the shard does not know."""
    for start, stop in pairwise(shard.cuts(NAMES, users.digests[among], MOST_USERS_PER_COMMIT)):
        fetched, ids = (
            shard.fetch(NAMES, users.digests[among[start:stop]]),
            users.text.take(among[start:stop]),
        )
        records = fetched.records
        require_same_ids(records.text, ids)
        unknown = records.versions == 0
        if unknown.any():
            records.text = ids.spans(ids.offsets[:-1], ids.offsets[:-1] + ids.lengths * unknown)
            records.versions[:] = new_token()
            values = encode(records, np.zeros(len(ids), np.bool_), fetched.page_offsets)
            pages = [page for page, value in enumerate(values) if value]
            added = np.add.reduceat(unknown.astype(np.int64), fetched.page_offsets[:-1])[pages]
            yield Commit(
                pages=[fetched.keys[page] for page in pages],
                values=[values[page] for page in pages],
                appends=b"\1" * len(pages),
                versions=b"".join([version_of(fetched.pages[page]) for page in pages]),
                counters={shard.key("users"): added.tolist()},
            )


def places_by_visitor(visitors: Array, places: Array, user_count: int) -> tuple[Array, Ragged]:
    """The distinct visitors, and each one's places as rows of the index."""
    positions = grouped(visitors, user_count)
    present = positions.lengths.nonzero()[0]
    offsets = np.append(positions.offsets[present], len(places))
    return present, Ragged(offsets, places.take(positions.values).reshape(-1, 1))


def index_commits(shard: Shard, digests: Array, places: Ragged) -> Iterator[Commit]:
    """Commits that append to the index without reading it, so that writers never conflict there."""
    for start, stop in pairwise(shard.cuts(INDEX, digests, MOST_USERS_PER_COMMIT)):
        count = stop - start
        keys, page_offsets = shard.locate(INDEX, digests[start:stop])
        epochs, versions = np.full((count, 1), shard.guard.epoch), np.full(count, new_token())
        records = Records(
            digests[start:stop], epochs, Ragged.blank(count), places.slice(start, stop), versions, versions
        )
        values = encode(records, np.zeros(count, np.bool_), page_offsets)
        yield Commit(pages=keys, values=values, appends=b"\1" * len(keys))
