"""`tieflow backup` and `restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tieflow.cli.flags import AsJson, CreationFlags, StoreFlags
from tieflow.cli.output import print_fields, print_json, progress


def backup(
    out: Annotated[Path, Argument(help="A .zip file.")], store: StoreFlags, as_json: AsJson = False
) -> None:
    """Write the check-ins, venues, friend list, models and forget list to one file."""
    from tieflow.backups import backup

    with store.open() as client, progress("backing up"):
        copied = backup(client, out)
    (print_json if as_json else print_fields)(copied)


def restore(
    file: Annotated[Path, Argument(help="What `tieflow backup` wrote.")],
    store: StoreFlags,
    creation: CreationFlags,
    as_json: AsJson = False,
) -> None:
    """Make a store from a backup. Parameters that are not given are the backup's."""
    from tieflow.backups import restore

    with store.open(creation) as client, progress("restoring"):
        copied = restore(client, file)
    (print_json if as_json else print_fields)(copied)
