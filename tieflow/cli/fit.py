"""`tieflow fit`."""

from typing import Annotated, Literal

from typer import Option

from tieflow.cli.evaluate import CategoryFlags, Html, ProtocolFlags, check_report_path, show
from tieflow.cli.flags import AsJson, PeriodFlags, StoreFlags
from tieflow.cli.friends import OptionalFriendFlags
from tieflow.cli.output import note, progress


def fit(
    friends: OptionalFriendFlags,
    store: StoreFlags,
    protocol: ProtocolFlags,
    categories: CategoryFlags,
    period: PeriodFlags,
    name: Annotated[str, Option(help="What to save the model as.")] = "fitted",
    replace: Annotated[bool, Option("--replace", help="Replace a model of the same name.")] = False,
    target: Annotated[
        Literal["jaccard", "adamic_adar", "katz"], Option(help="The strength in the friend graph to fit to.")
    ] = "katz",
    q: Annotated[
        float | None, Option("--q", help="The order of diversity; else the best of a sweep.")
    ] = None,
    semantics: Annotated[
        Literal["entropy", "category_visitors", "category_checkins", "category_entropy", "stay"],
        Option(help="How weighted frequency weighs a place."),
    ] = "entropy",
    html: Html = None,
    as_json: AsJson = False,
) -> None:
    """Fit EBM, strength and the half-life to a friend list, and save them as a model."""
    from tieflow import fitting

    check_report_path(html)
    with store.open() as client, categories.options() as tables, progress("fitting"):
        result = fitting.fit(
            client,
            friends.given(),
            name=name,
            replace=replace,
            target=target,
            q=q,
            semantics=semantics,
            **vars(protocol),
            **tables,
            **period.options(),
        )
        in_use = client.models.in_use().name == name
    show(result, as_json, html)
    advice = "it is in use" if in_use else f"use it with --model {name}, or `tieflow model use {name}`"
    note(f"saved model {name}; {advice}")
