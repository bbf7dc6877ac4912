"""The topic that receives the messages that cannot be read."""

import base64
import logging
import time
from typing import Any

import msgspec

from tieflow_stream.live.admin import Admin
from tieflow_stream.live.inbox import DeadLetter
from tieflow_stream.live.publisher import Publisher
from tieflow_stream.live.settings import WorkerSettings

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_WARNINGS = 10


class DeadLetterTopic:
    def __init__(self, settings: WorkerSettings, admin: Admin) -> None:
        self._source, self._name = settings.topic, settings.dead_letter_topic
        self._admin = admin
        self._publisher = Publisher(settings.connection)
        self._quiet_until = 0.0
        admin.ensure_topic(self._name)  # A missing permission shows now, not at the first bad message.

    def send(self, letters: list[DeadLetter]) -> None:
        """Returns once Kafka has them. A message that is read again gives the same key and value."""
        self._admin.ensure_topic(self._name)
        keys = [f"{self._source}:{letter.partition}:{letter.offset}" for letter in letters]
        self._publisher.send(self._name, keys, map(self._envelope, letters))
        self._publisher.flush()
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
            log.warning("sent %d to %s, such as %s: %s", len(letters), self._name, keys[0], letters[0].cause)

    def _envelope(self, letter: DeadLetter) -> bytes:
        envelope: dict[str, Any] = {
            "version": 1,
            "topic": self._source,
            "partition": letter.partition,
            "offset": letter.offset,
            "cause": letter.cause,
            "size": letter.size,
        }
        try:
            envelope["value"] = letter.value.decode()
        except UnicodeDecodeError:
            envelope["value_base64"] = base64.b64encode(letter.value).decode()
        return msgspec.json.encode(envelope)
