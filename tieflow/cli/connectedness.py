"""`tieflow connectedness`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tieflow.cli.flags import AsJson, PeriodFlags, StoreFlags, flag
from tieflow.cli.output import fields_of, note, print_fields, print_json, print_rows, progress
from tieflow.cli.reading import FriendFlags, read_list

if TYPE_CHECKING:
    import pyarrow as pa

    from tieflow.studies.connectedness import Connectedness, Fit, Ranking, Reading

_LABELS = "Known tie strengths"


@dataclass(frozen=True)
class LabelFlags(FriendFlags):
    friends: Annotated[
        str | None, flag("Friend list", "Learn from friends: listed pairs are 1, all others 0.", "FILE")
    ] = None  # type: ignore[assignment]
    labels: Annotated[str | None, flag(_LABELS, "Learn from rows of a, b and strength.", "FILE")] = None
    label_columns: Annotated[str | None, flag(_LABELS, "Roles in order, or as strength=x.", "ROLES")] = None
    label_encoding: Annotated[str | None, flag(_LABELS, "The text encoding.", "utf-8")] = None
    label_sheet: Annotated[str | None, flag(_LABELS, "The sheet of a workbook.", "NAME")] = None
    label_rejects: Annotated[str | None, flag(_LABELS, "Set unreadable rows aside here.", "FILE")] = None

    def tables(self) -> dict[str, "pa.Table"]:
        tables = {} if self.friends is None else {"friends": self.read()}
        if self.labels is not None:
            from tieflow.studies.connectedness.labels import read_labels

            tables["labels"] = read_list(read_labels, self.labels, "label", asdict(self))
        return tables


def connectedness(
    store: StoreFlags,
    period: PeriodFlags,
    known: LabelFlags,
    place: Annotated[str | None, Argument(help="Leave out to rank all places.")] = None,
    at: Annotated[str | None, Option(help="Then, not at the latest check-in.", metavar="TIME")] = None,
    every: Annotated[str | None, Option(help="A time series, in such steps.", metavar="1h|auto")] = None,
    gap: Annotated[
        str | None, Option(help="The silence that ends a visit; by default the window.", metavar="1h")
    ] = None,
    sample: Annotated[int, Option(help="The most encounters to score for one figure.")] = 1000,
    k: Annotated[int, Option("-k", help="How many places to rank.")] = 10,
    min_people: Annotated[int, Option(help="Rank only places where so many had company.")] = 5,
    model: Annotated[str | None, Option(help="Take strength from this saved model.", metavar="NAME")] = None,
    as_json: AsJson = False,
) -> None:
    """How well the people at a place know each other: at one moment, over time, or ranked by place."""
    from tieflow.studies.connectedness import Ranking, connectedness

    options = {"every": every, "gap": gap, "sample": sample, "k": k, "min_people": min_people, "model": model}
    with store.open() as client, progress("scoring pairs"):
        found = connectedness(client, place, at, **options, **known.tables(), **period.options())
    if as_json:
        return print_json(found)
    if isinstance(found, Ranking):
        _print_ranking(found, min_people)
    else:
        _print_place(found)
    return _print_fit(found.fit)


def _print_place(found: "Connectedness") -> None:
    head = {"place": found.place, "name": found.name, "at": found.at, "every": found.every}
    print_fields({name: value for name, value in head.items() if value} | _figures(found, [found]))
    if steps := [step for step in found.series or () if step.encounters]:
        print()
        print_rows([{"since": step.since} | _figures(step, steps) for step in steps])
    elif found.series is None and not found.encounters:
        note("fewer than two people were there then; `--every auto` shows when people met")


def _print_ranking(found: "Ranking", min_people: int) -> None:
    named = any(each.name for each in found.places)
    rows = [
        {"#": rank, "place": each.place}
        | ({"name": each.name} if named else {})
        | _figures(each, found.places)
        for rank, each in enumerate(found.places, 1)
    ]
    print_rows(rows, f"at no place did {min_people} people have company; try a lower --min-people")


def _figures(reading: "Reading", beside: "list[Any]") -> dict[str, Any]:
    """Sampling is mentioned only if it was needed."""
    names = ["people", "encounters", "connectedness"]
    if any(each.sampled < each.encounters for each in beside):
        names += ["error", "sampled"]
    return {name: getattr(reading, name) for name in names}


def _print_fit(fit: "Fit | None") -> None:
    if fit:
        titles = {
            "pairs": "learnt from pairs",
            "error": "10-fold mean squared error",
            "count_only_error": "  with counts only",
            "constant_error": "  with no features",
        }
        print()
        print_fields({titles.get(name, name): value for name, value in fields_of(fit).items()})
