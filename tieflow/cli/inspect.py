"""`tieflow inspect`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

from tieflow.cli.flags import AsJson
from tieflow.cli.output import as_text, print_fields, print_json, print_rows, progress
from tieflow.cli.reading import ReadFlags


def inspect(
    files: Annotated[list[str], Argument(help="Files or globs of check-ins; - is stdin.")],
    reading: ReadFlags,
    as_json: AsJson = False,
) -> None:
    """Show how files will be read, and which rows will not be. No store is touched."""
    from tieflow_stream.reading.survey import survey

    with progress("reading") as advance:
        found = survey(files, reading.options(), advance)
    if as_json:
        print_json(asdict(found) | {"first_rejects": [reject._asdict() for reject in found.first_rejects]})
        return
    for file in found.files:
        fields = {"file": file.name, "format": file.format, "data_starts_at": file.data_starts_at}
        print_fields(fields | file.columns | {"ignored": file.ignored, "times": file.times})
        print()
    print_rows(found.first_rows, if_empty="no check-ins")
    print()
    totals = {
        "read": found.read,
        "rejected": found.rejected,
        "earliest": found.earliest,
        "latest": found.latest,
    }
    seldom = {
        "placed_by_coordinates": found.placed_by_coordinates,
        "dropped_coordinates": found.dropped_coordinates,
    }
    print_fields(totals | {name: count for name, count in seldom.items() if count})
    for reject in found.first_rejects:
        print(as_text(f"rejected {reject}"))
