"""Splitting pages as a table fills, so that a page stays small in a store of any size."""

from collections.abc import Callable

from tieflow_state.backends.interface import Commit, Write, version_of
from tieflow_state.chain import Chain
from tieflow_state.digests import new_token
from tieflow_state.pages import Table, compact, pages_to_split
from tieflow_state.shard import Moved, Shard

MOST_PAGES_PER_SPLIT = 1024
_ROOMY_PAGE_COUNT = 1 << 14


def make_room(chain: Chain, reopen: Callable[[], Shard], shard: Shard, table: Table, records: int) -> bool:
    """Grow a table that is too small for `records`. If so, returns True and `shard` is out of date."""
    # A small table gets a page per record, so that its writers seldom meet.
    wanted = max(records // table.records_per_page, min(records, _ROOMY_PAGE_COUNT))
    if wanted <= shard.guard.page_count(table) * 9 // 8:
        return False
    step = MOST_PAGES_PER_SPLIT
    while shard.guard.page_count(table) < wanted:
        succeeded = _split(chain, shard, table, wanted, step)
        step = min(2 * step, MOST_PAGES_PER_SPLIT) if succeeded else max(1, step // 4)
        shard = reopen()
    return True


def _split(chain: Chain, shard: Shard, table: Table, wanted: int, most_pages: int) -> bool:
    """Take one step towards `wanted` pages. False if another writer got in the way."""
    page_count = shard.guard.page_count(table)
    if page_count > most_pages:
        wanted = min(wanted, page_count + most_pages)
    keys = shard.page_keys(table, pages_to_split(page_count, wanted))
    try:
        pages = shard.get(keys)
        parts = compact(table, pages, wanted, new_token())
        commit = Commit(
            requires=dict(zip(keys, map(version_of, pages), strict=True)),
            pages=shard.page_keys(table, list(parts)),
            values=list(parts.values()),
            appends=bytes(len(parts)),
            writes=[Write(key, b"") for key, page in zip(keys, pages, strict=True) if page],
        )
        chain.commit(shard, commit, shard.guard.with_page_count(table, wanted))
    except Moved:
        return False
    return True
