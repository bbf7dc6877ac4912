"""Playing history at a chosen multiple of real time."""

import re
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from tieflow_state.columns import to_numpy
from tieflow_state.errors import BadInput

_SHORTEST_PAUSE_S = 0.02


def speed_factor(speed: str | float) -> float:
    """
    >>> speed_factor("3600x")
    3600.0
    """
    match = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\+?\d{1,2})?) ?x?", str(speed).strip().lower())
    if not match or float(match[1]) == 0:
        raise BadInput(f"{speed!r} is not a speed; write it like 3600x for an hour each second")
    return float(match[1])


def paced(
    batches: Iterable[pa.Table],
    speed: float,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> Iterator[pa.Table]:
    """The rows of batches that are in time order, each as soon as it is due."""
    start: tuple[float, int] | None = None
    for batch in batches:
        times_ms, done = to_numpy(batch["time"], np.int64), 0
        start = start or (clock(), int(times_ms[0]))
        due_s = start[0] + (times_ms - start[1]) / (1000 * speed)
        while done < len(batch):
            if (early_s := due_s[done] - clock()) > 0:
                sleep(max(early_s, _SHORTEST_PAUSE_S))
            due = int(due_s.searchsorted(clock(), "right"))
            if due > done:
                yield batch.slice(done, due - done)
                done = due
