"""Publishing a dump as the stream that it once was."""

from collections.abc import Callable

from tieflow_stream.live.connection import Connection
from tieflow_stream.live.messages import encode
from tieflow_stream.live.publisher import Publisher
from tieflow_stream.pacing import paced
from tieflow_stream.reading import CheckinSource

_ROWS_AT_ONCE = 20_000


def feed(
    source: CheckinSource,
    connection: Connection,
    topic: str,
    speed: float | None,
    on_sent: Callable[[int], None],
) -> None:
    """Returns once Kafka has every check-in.

    Messages are stamped with the time they are sent: with that of the check-in, retention would delete
    an old dump at once.
    """
    publisher = Publisher(connection)
    batches = source.batches(_ROWS_AT_ONCE, in_time_order=True)
    for batch in paced(batches, speed) if speed else batches:
        publisher.send(topic, batch["place"].to_pylist(), encode(batch))
        on_sent(len(batch))
    publisher.flush()
