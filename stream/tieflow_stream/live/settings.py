"""What an operator chooses for a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tieflow_state.errors import BadInput
from tieflow_stream.live.admin import checked_topic_name
from tieflow_stream.live.connection import Connection


@dataclass(frozen=True)
class WorkerSettings:
    connection: Connection
    topic: str
    dead_letter_topic: str
    batch_size: int
    """The most check-ins written at once. One more batch waits meanwhile, and nothing else is kept."""
    group: str | None = None
    accept_gap: bool = False
    event_topics: Mapping[str, str] = field(default_factory=dict)
    metrics_host: str = "127.0.0.1"
    metrics_ports: Sequence[int] = ()
    """The first that is free is used. With none, metrics are not served."""

    def __post_init__(self) -> None:
        topics = [self.topic, self.dead_letter_topic, *set(self.event_topics.values())]
        if len(set(map(checked_topic_name, topics))) < len(topics):
            raise BadInput("check-ins, dead letters and events each need a topic of their own")
