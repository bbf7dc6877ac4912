"""`tieflow feed`."""

from typing import Annotated

from typer import Argument, Option

from tieflow.cli.flags import AsJson, flag
from tieflow.cli.kafka import DEFAULT_TOPIC, KafkaFlags, Topic
from tieflow.cli.output import note, print_fields, print_json, progress
from tieflow.cli.reading import ReadFlags


def feed(
    files: Annotated[list[str], Argument(help="Files or globs of check-ins, in any order; - is stdin.")],
    brokers: KafkaFlags,
    reading: ReadFlags,
    topic: Topic = DEFAULT_TOPIC,
    partitions: Annotated[int, flag("Kafka", "If the topic has to be created.", "N", min=1)] = 12,
    speed: Annotated[str | None, Option(help="Publish this much faster than life.", metavar="3600x")] = None,
    as_json: AsJson = False,
) -> None:
    """Publish check-ins from files to a Kafka topic, in time order and keyed by place."""
    from tieflow_stream.live.admin import Admin, checked_topic_name
    from tieflow_stream.live.feed import feed
    from tieflow_stream.pacing import speed_factor
    from tieflow_stream.reading import CheckinSource

    factor = None if speed is None else speed_factor(speed)
    checked_topic_name(topic)
    connection = brokers.connection()
    # In this order, a wrong address shows before a long read, and a bad file before a new topic.
    with Admin(connection) as admin:
        with progress("reading") as advance:
            source = CheckinSource(files, reading.options(), advance)
        admin.ensure_topic(topic, partitions)
    for reject in source.first_rejects:
        note(f"rejected {reject}")
    with progress("publishing", source.accepted) as advance:
        feed(source, connection, topic, factor, advance)
    counts = {"read": source.read, "published": source.accepted, "rejected": source.rejected}
    if as_json or source.dropped_coordinates:
        counts["dropped_coordinates"] = source.dropped_coordinates
    (print_json if as_json else print_fields)(counts)
