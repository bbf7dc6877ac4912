"""The Faust app: one agent, which decodes each fetch and hands it to the committer."""

import tempfile
from typing import Any

import faust
from faust.app.base import BootStrategy
from faust.types import TP

from tieflow_stream.live import consumer
from tieflow_stream.live.inbox import Inbox
from tieflow_stream.live.messages import Decoder
from tieflow_stream.live.settings import WorkerSettings


class _ConsumeOnly(BootStrategy):
    enable_kafka_producer = False
    enable_web = False


class Intake:
    """Fills an inbox from this worker's share of a topic."""

    def __init__(self, settings: WorkerSettings, group: str, decoder: Decoder, inbox: Inbox) -> None:
        self._topic = settings.topic
        self._unused_directory = tempfile.TemporaryDirectory(prefix="tieflow-")  # Faust insists on one.
        self._app = app = _new_app(group, self._unused_directory.name)
        consumer.install(app, settings.connection, settings.topic, inbox)

        topic = app.topic(settings.topic, key_serializer="raw", value_serializer="raw", acks=False)

        @app.agent(topic)
        async def checkins(fetches: faust.StreamT[Any]) -> None:
            async for fetch in fetches:
                try:
                    inbox.put(decoder.decode(fetch))
                except Exception as error:  # Faust would restart the agent, only to meet the same fetch.
                    await app.crash(error)

        @app.on_partitions_revoked.connect
        async def on_revoked(*_: Any, **__: Any) -> None:
            inbox.assign(frozenset())

        @app.on_partitions_assigned.connect
        async def on_assigned(*arguments: Any, **_: Any) -> None:
            assigned: set[TP] = arguments[1]
            inbox.assign(frozenset(tp.partition for tp in assigned))

    async def in_group(self) -> bool:
        await consumer.thread_of(self._app).raise_if_refused()
        return self._app.rebalancing_count > 0 and not self._app.rebalancing

    async def run(self) -> None:
        """Returns after `stop`, or raises what made Faust stop."""
        await self._app.start()
        await self._app.wait_until_stopped()
        if self._app.crash_reason:
            raise self._app.crash_reason

    async def copy_to_group(self, offsets: dict[int, int]) -> None:
        """Lets ordinary lag monitors and autoscalers see how far the store is."""
        await consumer.thread_of(self._app).commit({TP(self._topic, at): offsets[at] for at in offsets})

    async def stop(self) -> None:
        """Leaves the group, so that the other workers take over at once."""
        await self._app.stop()
        self._unused_directory.cleanup()


def _new_app(group: str, directory: str) -> faust.App:
    app = faust.App(
        group,
        datadir=directory,
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        stream_wait_empty=False,
        stream_recovery_delay=0,
    )
    app.boot_strategy = _ConsumeOnly(app)
    return app
