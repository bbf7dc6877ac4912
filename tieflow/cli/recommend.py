"""`tieflow recommend`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from tieflow.cli.flags import AsJson, PeriodFlags, StoreFlags, flag
from tieflow.cli.friends import OptionalFriendFlags
from tieflow.cli.output import fields_of, note, print_fields, print_json, print_rows, progress
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    from tieflow.studies.recommend import Evaluation, Recommendations

_PANEL = "Compare the methods, in place of USER"


@dataclass(frozen=True)
class EvaluationFlags:
    later_friends: Annotated[
        str | None, flag(_PANEL, "Predict the friendships that only this list has.", "FILE")
    ] = None
    split: Annotated[str | None, flag(_PANEL, "Predict the places first visited from then on.", "TIME")] = (
        None
    )
    sample: Annotated[int | None, flag(_PANEL, "Predict for at most so many users.", "N")] = None


def recommend(
    store: StoreFlags,
    period: PeriodFlags,
    friends: OptionalFriendFlags,
    test: EvaluationFlags,
    user: Annotated[str | None, Argument(help="Whom to recommend to.")] = None,
    kind: Annotated[Literal["friends", "places"], Option(help="What to recommend.")] = "friends",
    k: Annotated[int, Option("-k", help="How many to recommend.")] = 10,
    method: Annotated[
        Literal["default", "weighted", "unweighted", "user-user", "user-place", "adamic-adar"] | None,
        Option(help="The default walk, one on a graph of the paper, or Adamic/Adar."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """People a user may know, or places they may like, each with the reason."""
    from tieflow.studies.recommend import METHODS, evaluate, recommend

    if (user is None) == (test == EvaluationFlags()):
        raise BadInput("give either a user, or --later-friends FILE or --split TIME to compare the methods")
    options: dict[str, Any] = period.options() | {"friends": friends.given()}
    with store.open() as client:
        if user is not None:
            found = recommend(client, user, kind, k, method=method or "default", **options)
            return print_json(found) if as_json else _print_suggestions(found)
        options |= vars(test) | {"later_friends": replace(friends, friends=test.later_friends).given()}
        with progress("comparing methods"):
            result = evaluate(client, k=k, methods=[method] if method else METHODS, **options)
    return print_json(result) if as_json else _print_evaluation(result)


def _print_suggestions(found: "Recommendations") -> None:
    if found.friends == "inferred":
        note("there is no friend list, so close ties inferred from check-ins count as friends")
    if found.users_without_checkins:
        note(f"users in the friend list who have no check-ins: {found.users_without_checkins:,}")
    named = any(each.name for each in found.suggestions)
    titles = {"id": "user" if found.kind == "friends" else "place"}
    rows = [{"#": rank} | fields_of(each) for rank, each in enumerate(found.suggestions, 1)]
    print_rows(
        [{titles.get(name, name): row[name] for name in row if named or name != "name"} for row in rows],
        "nothing is left to recommend",
    )


def _print_evaluation(result: "Evaluation") -> None:
    print_fields({name: value for name, value in fields_of(result).items() if name != "accuracies"})
    print()
    print_rows(
        [{name.removeprefix("recall_"): v for name, v in vars(row).items()} for row in result.accuracies]
    )
