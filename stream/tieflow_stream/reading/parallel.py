"""Running jobs on every core. Arrow and numpy release the interpreter's lock while they work."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")

_MAX_THREADS = 8


def in_parallel(jobs: Iterator[Callable[[], T]]) -> Iterator[T]:
    """Results in order, with only a few jobs in memory at once. A lone job starts no thread."""
    first = list(islice(jobs, 2))
    if len(first) < 2:
        yield from (job() for job in first)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads, "tieflow-read") as pool:
        running: deque[Future[T]] = deque()
        for job in chain(first, jobs):
            running.append(pool.submit(job))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
