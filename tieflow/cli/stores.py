"""`tieflow status` and `drop`."""

from tieflow.cli.flags import AsJson, StoreFlags, Yes
from tieflow.cli.kafka import DEFAULT_TOPIC, KafkaFlags, Topic
from tieflow.cli.output import confirm, fields_of, note, print_fields, print_json, print_rows


def status(
    store: StoreFlags, brokers: KafkaFlags, topic: Topic = DEFAULT_TOPIC, as_json: AsJson = False
) -> None:
    """What a store holds and was created with. With --kafka, also how far it is behind each partition."""
    with store.open() as client:
        held, lags = fields_of(client.status()), brokers.lags(client.store, topic)
    if lags:
        held["lag"] = sum(partition["lag"] for partition in lags)
    if as_json:
        print_json(held | {"partitions": lags} if lags else held)
        return
    print_fields(held)
    if lags:
        print()
        print_rows(lags)


def drop(store: StoreFlags, yes: Yes = False) -> None:
    """Remove one namespace, and nothing else."""
    with store.open() as client:
        confirm(f"Remove everything in {client.store.name}?", yes)
        client.drop()
        note(f"dropped {client.store.name}")
