"""`tieflow model`."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option, Typer

from tieflow.cli.flags import AsJson, StoreFlags, with_flag_groups
from tieflow.cli.output import note, print_fields, print_json, print_rows
from tieflow_state.errors import BadInput
from tieflow_stream.files import explained

model = Typer(no_args_is_help=True, help="List, choose, copy and remove fitted models.")

Name = Annotated[str, Argument(help="A model's name.")]


@model.command("list")
@with_flag_groups
def list_models(store: StoreFlags, as_json: AsJson = False) -> None:
    """The models of a store, and which is in use."""
    with store.open() as client:
        used = client.models.in_use().name
        rows = [
            {"name": each.name, "in_use": each.name == used}
            | {name: float(getattr(each, name)) for name in ("q", "alpha", "beta", "gamma")}
            | {
                "semantics": each.semantics and each.semantics.variant,
                "strength": "own" if each.strength else "shipped",
            }
            for each in map(client.models.load, client.models.names())
        ]
    (print_json if as_json else print_rows)(rows)


@model.command()
@with_flag_groups
def show(
    store: StoreFlags,
    name: Annotated[str | None, Argument(help="Leave out for the model in use.")] = None,
    as_json: AsJson = False,
) -> None:
    """A model's weights and notes."""
    with store.open() as client:
        found = client.models.chosen(name)
    if as_json:
        return print_json(found)
    fields = msgspec.structs.asdict(found)
    for field in ("diversity_range", "weighted_frequency_range"):
        fields[field] = f"{fields[field].low:.4g} to {fields[field].high:.4g}"
    fields["semantics"] = found.semantics and found.semantics.variant
    fields["strength"] = "own" if found.strength else "shipped"
    notes = fields.pop("notes")
    notes = {name: value for name, value in notes.items() if name not in (*fields, "fingerprint")}
    return print_fields(fields | notes)


@model.command()
@with_flag_groups
def use(name: Name, store: StoreFlags) -> None:
    """Score with this model from now on; `default` goes back."""
    with store.open() as client:
        client.models.use(name)
    note(f"using model {name}")


@model.command()
@with_flag_groups
def remove(name: Name, store: StoreFlags) -> None:
    """Remove a model. If it is in use, the default takes its place."""
    with store.open() as client:
        client.models.remove(name)
        note(f"removed model {name}; using {client.models.in_use().name}")


@model.command()
@with_flag_groups
def export(
    name: Name,
    store: StoreFlags,
    out: Annotated[Path | None, Argument(help="A JSON file; leave out to print.")] = None,
) -> None:
    """Write a model as JSON, to keep it or to use it on another store."""
    # A slip must not overwrite the store, or the data.
    if out is not None and out.suffix.lower() != ".json":
        raise BadInput(f"end the file's name with .json, not as in {str(out)!r}")
    with store.open() as client:
        found = client.models.load(name)
    if out is None:
        return print_json(found)
    with explained("write", out):
        out.write_bytes(found.to_json())
    return note(f"wrote model {name} to {out}")


@model.command("import")
@with_flag_groups
def import_model(
    file: Annotated[Path, Argument(help="A file from `tieflow model export`.")],
    store: StoreFlags,
    name: Annotated[str | None, Option(help="Save it under this name instead of its own.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a model of the same name.")] = False,
) -> None:
    """Save a model from a file. It takes effect through --model or `tieflow model use`."""
    import json

    from tieflow.models import Model

    with explained("read", file):
        saved = file.read_bytes()
    try:
        # `json` reads whichever Unicode encoding an editor or a shell saved.
        fields = json.loads(saved)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{str(file)!r} is not JSON: {error}") from None
    if name is not None and isinstance(fields, dict):
        fields["name"] = name
    found = Model.from_json(json.dumps(fields), repr(str(file)))
    with store.open() as client:
        if not replace and found.name in client.models.names():
            raise BadInput(f"a model is already called {found.name!r}; give --name or --replace")
        client.models.save(found)
    note(f"saved model {found.name}")
