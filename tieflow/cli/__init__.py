"""The `tieflow` command. Each command is a function in a module that is quick to import."""

import gc
import logging
import os
import sys
from importlib import import_module

import typer

from tieflow.cli.flags import with_flag_groups
from tieflow.cli.output import as_text
from tieflow_state.errors import TieflowError

# Per help panel, each command's module. The function has the command's name.
COMMANDS = {
    "Get check-ins in": {name: name for name in ("demo", "replay", "inspect", "worker", "feed")},
    "Ask": {"pair": "queries", "top": "queries", "place": "queries", "seeds": "seeds", "export": "export"},
    "Serve other programs": {name: name for name in ("serve", "publish", "watch")},
    "Fit and evaluate": {name: name for name in ("fit", "evaluate", "model")},
    "Study": {name: name for name in ("connectedness", "recommend", "friends", "homes", "regions")},
    "Look after a store": {
        "status": "stores",
        "check": "erasing",
        "forget": "erasing",
        "expire": "erasing",
        "backup": "backup",
        "restore": "backup",
        "drop": "stores",
    },
}


def application(only: str | None = None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_tieflow)
    for panel, commands in COMMANDS.items():
        for name, module in commands.items():
            if only in (None, name):
                command = getattr(import_module(f"tieflow.cli.{module}"), name)
                if isinstance(command, typer.Typer):
                    app.add_typer(command, name=name, rich_help_panel=panel)
                else:
                    app.command(name, rich_help_panel=panel)(with_flag_groups(command))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tieflow {version('tieflow')}")
        raise typer.Exit


def _tieflow(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Who knows whom and who follows whom, from check-ins alone."""


def main() -> None:
    # Start-up makes many objects and no garbage. Commands that stay up need short pauses instead.
    gc.set_threshold(200_000 if sys.argv[1:2] in (["worker"], ["serve"]) else 1_000_000)
    # No matrix here is large, and OpenBLAS's idle threads would spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tieflow").setLevel(logging.INFO)
    known = [name for commands in COMMANDS.values() for name in commands if [name] == sys.argv[1:2]]
    try:
        application(*known)(prog_name="tieflow")
    except TieflowError as error:
        sys.exit(f"tieflow: {as_text(str(error))}")
    finally:
        gc.freeze()
