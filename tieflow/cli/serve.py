"""`tieflow serve`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from tieflow.cli.flags import StoreFlags
from tieflow.cli.kafka import DEFAULT_TOPIC, KafkaFlags, Topic

Port = Annotated[int, Option(help="0 takes any free port.", min=0, max=65535)]
DEFAULT_PORT = 8420


def serve(
    store: StoreFlags,
    kafka: KafkaFlags,
    port: Port = DEFAULT_PORT,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None, Option(help="Answer only those who send this secret.", envvar="TIEFLOW_TOKEN")
    ] = None,
    topic: Topic = DEFAULT_TOPIC,
) -> None:
    """A read-only HTTP API, and an explorer for the browser."""
    from tieflow.server.running import Server, impatient, listen

    store = replace(store, store=impatient(store.store))
    with listen(host, port, token) as listener, store.open() as client:
        Server(client, token, lambda: kafka.lags(client.store, topic)).serve_on(listener)
