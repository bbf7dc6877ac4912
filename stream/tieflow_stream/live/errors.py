"""What can go wrong with Kafka."""

from tieflow_state.errors import TieflowError


class KafkaUnavailable(TieflowError):
    """The brokers or the topic cannot be reached. Trying again later may work."""

    code = "kafka_unavailable"


class UnknownTopic(KafkaUnavailable):
    code = "unknown_topic"

    def __init__(self, topic: str) -> None:
        super().__init__(f"topic {topic!r} does not exist")


class KafkaRefused(TieflowError):
    """Kafka answers, and says no: a wrong password, a missing permission, an untrusted certificate."""

    code = "kafka_refused"


class CheckinsLost(TieflowError):
    """Kafka deleted messages that never reached the store."""

    code = "checkins_lost"
