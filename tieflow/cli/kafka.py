"""The flags that say where Kafka is, for every command that talks to it."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tieflow.cli.flags import flag

if TYPE_CHECKING:
    from tieflow_state.store import Store
    from tieflow_stream.live.connection import Connection

Topic = Annotated[str, flag("Kafka", "The topic of check-ins.", "NAME", envvar="TIEFLOW_TOPIC")]
DEFAULT_TOPIC = "checkins"


@dataclass(frozen=True)
class KafkaFlags:
    kafka: Annotated[
        str | None,
        flag("Kafka", "One or more brokers, with commas between.", "HOST:PORT", envvar="TIEFLOW_KAFKA"),
    ] = None
    kafka_config: Annotated[
        Path | None,
        flag("Kafka", "SASL and TLS settings, as NAME=VALUE lines.", "FILE", envvar="TIEFLOW_KAFKA_CONFIG"),
    ] = None

    @property
    def named(self) -> bool:
        return bool(self.kafka or self.kafka_config)

    def connection(self) -> "Connection":
        from tieflow_stream.live.connection import Connection

        # The clients log every retry. tieflow says once what went wrong, and once that it is over.
        for library in ("aiokafka", "faust", "librdkafka", "mode"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        return Connection.configured(self.kafka, self.kafka_config)

    def lags(self, store: "Store", topic: str) -> list[dict[str, Any]]:
        """One row for each partition, or none if no Kafka was named."""
        if not self.named:
            return []
        from tieflow_stream.live.admin import partition_lags

        return [lag._asdict() for lag in partition_lags(store, self.connection(), topic)]
