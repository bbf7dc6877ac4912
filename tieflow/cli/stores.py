"""`tieflow status` and `drop`."""

from tieflow.cli.flags import AsJson, StoreFlags, Yes
from tieflow.cli.output import confirm, note, print_fields, print_json


def status(store: StoreFlags, as_json: AsJson = False) -> None:
    """What a store holds, and the parameters it was created with."""
    with store.open() as client:
        (print_json if as_json else print_fields)(client.status())


def drop(store: StoreFlags, yes: Yes = False) -> None:
    """Remove one namespace, and nothing else."""
    with store.open() as client:
        confirm(f"Remove everything in {client.store.name}?", yes)
        client.drop()
        note(f"dropped {client.store.name}")
