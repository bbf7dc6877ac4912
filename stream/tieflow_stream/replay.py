"""Replaying files and frames into a store."""

from collections.abc import Callable
from dataclasses import dataclass

from tieflow_stream.pacing import paced
from tieflow_stream.reading import CheckinSource, Reject
from tieflow_stream.writer import Writer


@dataclass(frozen=True)
class Replayed:
    """`read` is the sum of the other four counts."""

    read: int
    new: int
    repeated: int
    rejected: int
    erased: int
    """Left out because their user is forgotten or their time expired."""
    first_rejects: list[Reject]


def replay(
    source: CheckinSource,
    writer: Writer,
    speed: float | None = None,
    on_written: Callable[[int], None] | None = None,
) -> Replayed:
    """Write all of a source: at once, or in time order at `speed` times real time."""
    new = 0
    for batch in paced(source.batches(in_time_order=True), speed) if speed else source.batches():
        new += writer.write(batch)
        if on_written:
            on_written(len(batch))
    repeated = source.accepted - new - writer.erased
    return Replayed(source.read, new, repeated, source.rejected, writer.erased, list(source.first_rejects))
