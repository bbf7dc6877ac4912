"""`tieflow worker`."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from tieflow.cli.flags import CreationFlags, StoreFlags, flag
from tieflow.cli.kafka import DEFAULT_TOPIC, KafkaFlags, Topic
from tieflow.cli.reading import VenueFlags
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    from tieflow_stream.live.messages import Decoder

_MESSAGES = "Reading messages"
_LOOPBACK = "127.0.0.1"
_METRICS_PORTS = range(9464, 9528)  # Each worker on a machine takes the first that is free.


@dataclass(frozen=True)
class MessageFlags:
    field: Annotated[
        list[str] | None, flag(_MESSAGES, "Where a field is, like user=payload.uid. Repeatable.", "NAME=PATH")
    ] = None
    time_format: Annotated[
        str | None, flag(_MESSAGES, "strptime directives, or epoch-s or epoch-ms.", "FORMAT")
    ] = None
    timezone: Annotated[str | None, flag(_MESSAGES, "The zone of times that name none.", "UTC")] = None
    clock_change: Annotated[
        Literal["earlier", "later"] | None,
        flag(_MESSAGES, "How to read a time that a clock change repeats or skips."),
    ] = None

    def decoder(self) -> "Decoder":
        from tieflow_stream.live.fields import Fields
        from tieflow_stream.live.messages import Decoder
        from tieflow_stream.reading import ReadOptions

        options = ReadOptions(
            time_format=self.time_format, timezone=self.timezone, clock_change=self.clock_change
        )
        return Decoder(Fields(self.field or ()), options)


@dataclass(frozen=True)
class EventFlags:
    emit_cooccurrences: Annotated[
        str | None, flag("Events", "Publish new and retracted co-occurrences here.", "TOPIC")
    ] = None
    emit_doublets: Annotated[str | None, flag("Events", "The same for doublets.", "TOPIC")] = None
    crowd_size: Annotated[
        int | None, flag("Events", "Among more users than this, a check-in is one crowd event.", "500", min=2)
    ] = None

    def topics(self) -> dict[str, str]:
        given = {"cooccurrences": self.emit_cooccurrences, "doublets": self.emit_doublets}
        return {kind: topic for kind, topic in given.items() if topic is not None}


def worker(
    brokers: KafkaFlags,
    store: StoreFlags,
    creation: CreationFlags,
    messages: MessageFlags,
    events: EventFlags,
    venues: VenueFlags,
    topic: Topic = DEFAULT_TOPIC,
    group: Annotated[
        str | None, flag("Kafka", "The consumer group; by default, one of the store's own.", "NAME")
    ] = None,
    dead_letters: Annotated[
        str | None, flag("Kafka", "Where unreadable messages go; by default TOPIC.dead-letters.", "TOPIC")
    ] = None,
    accept_gap: Annotated[
        bool,
        Option("--accept-gap", help="Carry on if Kafka deleted unread messages.", rich_help_panel="Kafka"),
    ] = False,
    batch_size: Annotated[
        int, Option(help="The most check-ins to write at once. It bounds memory.", min=1, metavar="N")
    ] = 200_000,
    metrics: Annotated[
        str | None,
        Option(
            help="Where to serve /metrics and /health, or off; by default loopback, from port 9464 up.",
            metavar="HOST:PORT",
            envvar="TIEFLOW_METRICS",
        ),
    ] = None,
) -> None:
    """Keep a store current from a Kafka topic. Start more workers to share the work."""
    from tieflow_stream.events import CROWD_SIZE, Recorder
    from tieflow_stream.live.settings import WorkerSettings
    from tieflow_stream.live.worker import Worker
    from tieflow_stream.live.writers import Writers

    host, ports = _metrics_address(metrics)
    settings = WorkerSettings(
        brokers.connection(),
        topic,
        dead_letter_topic=dead_letters or f"{topic}.dead-letters",
        batch_size=batch_size,
        group=group,
        accept_gap=accept_gap,
        event_topics=events.topics(),
        metrics_host=host,
        metrics_ports=ports,
    )
    decoder = messages.decoder()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger("tieflow_stream").setLevel(logging.INFO)
    listed = venues.read()
    with store.open(creation) as client:
        recorder = None
        if settings.event_topics:
            recorder = Recorder(client.store, settings.event_topics, events.crowd_size or CROWD_SIZE)
        with client.writer(listed) as first:
            writers = Writers(client.store, first.manifest, listed, recorder)
        Worker(settings, decoder, writers).run()


def _metrics_address(given: str | None) -> tuple[str, Sequence[int]]:
    if given is None or given == "off":
        return _LOOPBACK, () if given else _METRICS_PORTS
    match = re.fullmatch(r"(?:\[?([\w.:-]*)\]?:)?([0-9]{1,5})", given)
    if not match or int(match[2]) > 65535:
        raise BadInput(f"--metrics takes HOST:PORT, a port or off, not {given!r}")
    return match[1] or _LOOPBACK, [int(match[2])]
