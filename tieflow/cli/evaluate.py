"""`tieflow evaluate`, and the flags and output that `fit` shares with it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tieflow.cli.flags import AsJson, QueryFlags, StoreFlags, flag
from tieflow.cli.friends import OptionalFriendFlags
from tieflow.cli.output import note, print_json, progress
from tieflow.cli.reading import read_list
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    from tieflow.evaluation.sections import Report

_PROTOCOL = "Protocol"
_SEMANTICS = "Place semantics"

Html = Annotated[Path | None, typer.Option(help="Also write a report with plots.", metavar="FILE")]


@dataclass(frozen=True)
class ProtocolFlags:
    min_cooccurrences: Annotated[int, flag(_PROTOCOL, "Only pairs that met this often.", "N")] = 1
    split: Annotated[
        Literal["longitude", "places", "time", "users"] | None,
        flag(_PROTOCOL, "Keep one part for training and score the other."),
    ] = None
    seed: Annotated[int, flag(_PROTOCOL, "For splits, folds and samples.", "N")] = 0
    listed_only: Annotated[
        bool,
        typer.Option(
            "--listed-only", help="Leave out users with no friend in the list.", rich_help_panel=_PROTOCOL
        ),
    ] = False


@dataclass(frozen=True)
class CategoryFlags:
    popularity: Annotated[
        str | None, flag(_SEMANTICS, "Other check-ins to take the popularity of categories from.", "FILE")
    ] = None
    popularity_store: Annotated[
        str | None, flag(_SEMANTICS, "Or another store to take it from.", "URL|FILE")
    ] = None
    stays: Annotated[str | None, flag(_SEMANTICS, "Each category's average stay.", "FILE")] = None
    stay_tau: Annotated[str, flag(_SEMANTICS, "How fast a shorter stay loses weight.", "DURATION")] = "89h"
    stay_columns: Annotated[str | None, flag(_SEMANTICS, "Such as category=type,minutes=mean.", "ROLES")] = (
        None
    )
    stay_encoding: Annotated[str | None, flag(_SEMANTICS, "The text encoding.", "utf-8")] = None
    stay_sheet: Annotated[str | None, flag(_SEMANTICS, "The sheet of a workbook.", "NAME")] = None
    stay_rejects: Annotated[str | None, flag(_SEMANTICS, "Set unreadable rows aside here.", "FILE")] = None

    @contextmanager
    def options(self) -> Iterator[dict[str, Any]]:
        from tieflow.evaluation.categories import read_stays

        if self.popularity is not None and self.popularity_store is not None:
            raise BadInput("give --popularity or --popularity-store, not both")
        stays = None if self.stays is None else read_list(read_stays, self.stays, "stay", asdict(self))
        other = self.popularity_store
        with nullcontext(self.popularity) if other is None else StoreFlags(other).open() as popularity:
            yield {"popularity": popularity, "stays": stays, "stay_tau": self.stay_tau}


def evaluate(
    friends: OptionalFriendFlags,
    store: StoreFlags,
    protocol: ProtocolFlags,
    categories: CategoryFlags,
    query: QueryFlags,
    html: Html = None,
    walk2friends: Annotated[
        bool, typer.Option("--walk2friends", help="Add the embedding baseline, which takes minutes.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """How well each measure finds the friends in a list, and their influence on one another."""
    from tieflow import evaluation

    check_report_path(html)
    with store.open() as client, categories.options() as semantics, progress("evaluating"):
        result = evaluation.evaluate(
            client,
            friends.given(),
            walk2friends=walk2friends,
            **vars(protocol),
            **semantics,
            **query.options(),
        )
    show(result, as_json, html)


def check_report_path(html: Path | None) -> None:
    """Refuses before the long work, and before a slip can overwrite the data."""
    if html is not None and html.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"end the report's name with .html, not as in {str(html)!r}")
    if html is not None and not html.parent.is_dir():
        raise BadInput(f"cannot write {str(html)!r}: there is no folder {str(html.parent)!r}")


def show(report: "Report", as_json: bool, html: Path | None) -> None:
    (print_json if as_json else print)(report)
    if html is not None:
        report.write_html(html)
        note(f"wrote {html}")
