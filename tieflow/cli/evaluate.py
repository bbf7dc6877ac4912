"""`tieflow evaluate`, and the flags and output that `fit` shares with it."""

import textwrap
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tieflow.cli.flags import AsJson, QueryFlags, StoreFlags, flag
from tieflow.cli.output import as_text, note, print_json, print_rows, progress
from tieflow.cli.reading import FriendFlags, _read_list
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    from tieflow.evaluation import Evaluation
    from tieflow.fitting import Fit

_PROTOCOL = "Protocol"
_SEMANTICS = "Place semantics"
_TEXT_WIDTH = 100


@dataclass(frozen=True)
class ProtocolFlags:
    min_cooccurrences: Annotated[int, flag(_PROTOCOL, "Only pairs that met this often.", "N")] = 1
    split: Annotated[
        Literal["longitude", "places", "time", "users"] | None,
        flag(_PROTOCOL, "Keep one part for training and score the other."),
    ] = None
    seed: Annotated[int, flag(_PROTOCOL, "For splits, folds and samples.", "N")] = 0


@dataclass(frozen=True)
class CategoryFlags:
    popularity: Annotated[
        str | None, flag(_SEMANTICS, "Other check-ins to take the popularity of categories from.", "FILE")
    ] = None
    stays: Annotated[str | None, flag(_SEMANTICS, "Each category's average stay.", "FILE")] = None
    stay_tau: Annotated[str, flag(_SEMANTICS, "How fast a shorter stay loses weight.", "DURATION")] = "89h"
    stay_columns: Annotated[str | None, flag(_SEMANTICS, "Such as category=type,minutes=mean.", "ROLES")] = (
        None
    )
    stay_encoding: Annotated[str | None, flag(_SEMANTICS, "The text encoding.", "utf-8")] = None
    stay_sheet: Annotated[str | None, flag(_SEMANTICS, "The sheet of a workbook.", "NAME")] = None
    stay_rejects: Annotated[str | None, flag(_SEMANTICS, "Set unreadable rows aside here.", "FILE")] = None

    def options(self) -> dict[str, Any]:
        from tieflow.evaluation.categories import read_stays

        stays = None if self.stays is None else _read_list(read_stays, self.stays, "stay", asdict(self))
        return {"popularity": self.popularity, "stays": stays, "stay_tau": self.stay_tau}


def evaluate(
    friends: FriendFlags,
    store: StoreFlags,
    protocol: ProtocolFlags,
    categories: CategoryFlags,
    query: QueryFlags,
    html: Annotated[Path | None, typer.Option(help="Also write a report with plots.", metavar="FILE")] = None,
    walk2friends: Annotated[
        bool, typer.Option("--walk2friends", help="Add the embedding baseline, which takes minutes.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """How well each measure finds the friends in a list, and their influence on one another."""
    from tieflow import evaluation

    if html is not None and html.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"end the report's name with .html, not as in {str(html)!r}")
    if html is not None and not html.parent.is_dir():
        raise BadInput(f"cannot write {str(html)!r}: there is no folder {str(html.parent)!r}")
    with store.open() as client, progress("evaluating"):
        result = evaluation.evaluate(
            client,
            friends.read(),
            walk2friends=walk2friends,
            **vars(protocol),
            **categories.options(),
            **query.options(),
        )
    print_result(result, as_json)
    if html is not None:
        result.write_html(html)
        note(f"wrote {html}")


def print_result(result: "Evaluation | Fit", as_json: bool) -> None:
    if as_json:
        return print_json(result)
    for text in result.notes:
        print(textwrap.fill(as_text(text), _TEXT_WIDTH))
    for section in result.sections().values():
        typer.secho(f"\n{section.title}", bold=True)
        print(textwrap.fill(section.text, _TEXT_WIDTH), end="\n\n")
        print_rows(
            [
                {name: round(value, 3) if isinstance(value, float) else value for name, value in row.items()}
                for row in section.rows
            ]
        )
    return None
