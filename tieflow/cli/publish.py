"""`tieflow publish`."""

from tieflow.cli.flags import AsJson, StoreFlags
from tieflow.cli.output import print_fields, print_json


def publish(store: StoreFlags, as_json: AsJson = False) -> None:
    """Keep scores under plain Redis keys, for programs in any language."""
    from tieflow.publishing import publish

    with store.open() as client:
        (print_json if as_json else print_fields)(publish(client))
