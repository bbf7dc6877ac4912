"""What is known about categories of places: their popularity, and how long people stay."""

import logging
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from tieflow.client import Client, open
from tieflow.models import VARIANTS, Popularity, Semantics, Variant, popularities
from tieflow_state.durations import HOUR_MS, Duration, duration_ms
from tieflow_state.errors import BadInput
from tieflow_state.history import History

if TYPE_CHECKING:
    from tieflow_stream.reading import ReadOptions, Source

_STAY_NAMES = ("stay", "duration", "averagestay", "averageduration", "ads")


@dataclass(frozen=True)
class Categories:
    popularity: dict[str, Popularity]
    stay_hours: dict[str, float]
    tau_hours: float

    @classmethod
    def gather(
        cls, history: History, popularity: "Client | Source | None", stays: "Source | None", tau: Duration
    ) -> "Categories":
        """Popularity comes from another store, from other check-ins, or else from `history`."""
        own = popularities(history)
        found = cls(
            own if popularity is None else _popularity_in(popularity),
            {} if stays is None else _stay_hours(stays),
            duration_ms(tau) / HOUR_MS,
        )
        for name, given, table in (
            ("popularity", popularity, found.popularity),
            ("stays", stays, found.stay_hours),
        ):
            if given is not None and not own.keys() & table.keys():
                ours = f"are such as {min(own)!r}" if own else "have none"
                raise BadInput(f"no category in {name} is that of a place in the store, which {ours}")
            if given is not None and (missing := own.keys() - table.keys()):
                logging.getLogger("tieflow").warning(
                    f"{name} lacks {len(missing):,} of the store's categories, such as {min(missing)!r}"
                )
        return found

    @property
    def variants(self) -> list[Variant]:
        """Those that there is data for."""
        return [
            variant
            for variant in VARIANTS
            if variant == "entropy" or (self.stay_hours if variant == "stay" else self.popularity)
        ]

    def semantics(self, variant: Variant) -> Semantics | None:
        if variant == "stay":
            return Semantics(variant, stay_hours=self.stay_hours, tau_hours=self.tau_hours)
        return None if variant == "entropy" else Semantics(variant, self.popularity)


def read_stays(source: "Source", options: "ReadOptions | None" = None) -> pa.Table:
    """Columns `category` and `hours`, from a column of hours, of minutes, or of durations such as 90m.

    >>> read_stays([("Bar", "90m")]).to_pylist()
    [{'category': 'Bar', 'hours': 1.5}]
    """
    from tieflow_stream.reading import CATEGORY, ReadOptions, Role, read_table

    def amount(unit: str, *forms: str) -> Role:
        aliases = [name + form for name in ("", *_STAY_NAMES) for form in (unit, *forms)]
        return Role(unit, "number", tuple(aliases), required=False)

    roles = [
        Role("category", "id", CATEGORY.aliases, (*CATEGORY.weak_aliases, "type", "kind")),
        Role("stay", "label", _STAY_NAMES, required=False),
        amount("hours", "h", "hrs"),
        amount("minutes", "min", "mins"),
    ]
    table = read_table(source, roles, options or ReadOptions())
    if table.num_columns != 2:
        raise BadInput(
            "a table of stays needs categories, and values in one of the columns hours, minutes and stay"
        )
    unit, hours = table.column_names[1], dict[str, float]()
    for category, given in zip(*table.to_pydict().values(), strict=True):
        # A spreadsheet's total would pass for the longest stay, against which all others are weighed.
        if given is None or category.lower() in ("total", "grand total", "sum"):
            continue
        try:
            stay = (
                duration_ms(given) / HOUR_MS if unit == "stay" else given / (60 if unit == "minutes" else 1)
            )
        except BadInput as error:
            raise BadInput(
                f"the stay at {category!r}: {error}, or name the column hours or minutes"
            ) from None
        if not 0 <= stay < math.inf:
            raise BadInput(f"the stay at {category!r} must be at least 0, not {stay:g} hours")
        if hours.setdefault(category, stay) != stay:
            raise BadInput(f"the table of stays gives {category!r} two different stays")
    return pa.table({"category": list(hours), "hours": list(hours.values())})


def _stay_hours(source: "Source") -> dict[str, float]:
    return dict(zip(*read_stays(source).to_pydict().values(), strict=True))


def _popularity_in(source: "Client | Source") -> dict[str, Popularity]:
    if isinstance(source, Client):
        return popularities(source.history())
    with open(":memory:") as elsewhere:
        try:
            rejected = elsewhere.ingest(source).rejected
        except BadInput as error:
            advice = "if it needs flags, replay it into a store and give that as --popularity-store"
            raise BadInput(f"cannot read the check-ins for popularity ({advice}): {error}") from None
        if rejected:
            logging.getLogger("tieflow").warning(f"popularity leaves out {rejected:,} unreadable rows")
        return popularities(elsewhere.history())
