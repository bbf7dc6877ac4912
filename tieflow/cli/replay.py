"""`tieflow replay`."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tieflow.cli.flags import AsJson, CreationFlags, StoreFlags, flag
from tieflow.cli.output import fields_of, note, print_fields, print_json, progress
from tieflow.cli.reading import ReadFlags, VenueFlags
from tieflow_state.errors import EmptyStore


@dataclass(frozen=True)
class EventFlags:
    emit_cooccurrences: Annotated[
        Path | None, flag("Events", "Append new and retracted co-occurrences as JSON Lines.", "FILE")
    ] = None
    emit_doublets: Annotated[Path | None, flag("Events", "The same for doublets.", "FILE")] = None
    crowd_size: Annotated[
        int | None, flag("Events", "Among more users than this, a check-in is one crowd event.", "500", min=2)
    ] = None

    def paths(self) -> dict[str, Path]:
        given = {"cooccurrences": self.emit_cooccurrences, "doublets": self.emit_doublets}
        return {kind: path for kind, path in given.items() if path}


def replay(
    files: Annotated[list[str], Argument(help="Files or globs of check-ins, in any order; - is stdin.")],
    store: StoreFlags,
    creation: CreationFlags,
    reading: ReadFlags,
    events: EventFlags,
    venues: VenueFlags,
    speed: Annotated[
        str | None, Option(help="Play in time order, this much faster than life.", metavar="3600x")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add check-ins from files to a store. Repeats change nothing, so it is safe to run again."""
    from tieflow_stream.pacing import speed_factor
    from tieflow_stream.reading import CheckinSource
    from tieflow_stream.replay import replay

    factor = None if speed is None else speed_factor(speed)
    with store.open(creation) as client, ExitStack() as stack:
        with suppress(EmptyStore):
            if held := client.store.read(
                lambda view: sum(shard.counts("checkins")[0] for shard in view.shards)
            ):
                note(f"adding to {client.store.name}, which holds {held:,} check-ins")
        listed = venues.read()
        emitted = None
        if events.paths():
            from tieflow_stream.events.files import EventFiles, SmallBatches

            emitted = stack.enter_context(EventFiles(client.store, events.paths(), events.crowd_size))
        source = reading.read(files, SmallBatches if emitted else CheckinSource)
        with (
            client.writer(listed, emitted.recorder if emitted else None) as writer,
            progress("writing", source.accepted) as advance,
        ):

            def on_written(count: int) -> None:
                advance(count)
                if emitted:
                    emitted.catch_up()

            counts = fields_of(replay(source, writer, factor, on_written))
    if as_json:
        print_json(counts | {"first_rejects": [reject._asdict() for reject in source.first_rejects]})
    else:
        print_fields(
            {
                name: count
                for name, count in counts.items()
                if name != "first_rejects" and (count or name != "erased")
            }
        )
