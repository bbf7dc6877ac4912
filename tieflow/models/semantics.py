"""What a co-occurrence is worth, given the category of its place (section 4.2.8 of the thesis).

    entropy            exp(-entropy of the place), as without semantics         4.13
    category_visitors  1 / mean visitors of the category's places               4.16
    category_checkins  1 / mean check-ins of the category's places              4.17
    category_entropy   exp(-mean entropy of the category's places)              4.18
    stay               exp(-entropy) · exp(-(longest stay - the stay) / tau)    4.23

A place whose category is unknown or not listed is judged by its own counts, and gets the mean stay.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, get_args

import msgspec
import numpy as np

from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.places import Labels, entropies

if TYPE_CHECKING:
    from tieflow_state.history import History
    from tieflow_state.scene import Scene

Variant = Literal["entropy", "category_visitors", "category_checkins", "category_entropy", "stay"]
VARIANTS: tuple[Variant, ...] = get_args(Variant)


class Popularity(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Means over the places of one category."""

    visitors: float
    checkins: float
    entropy: float

    def __post_init__(self) -> None:
        if not (self.visitors >= 1 and self.checkins >= 1 and self.entropy >= 0):
            raise BadInput("a category has at least 1 visitor and 1 check-in, and an entropy of at least 0")


class Semantics(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Such as `Semantics("category_entropy", popularities(history))`."""

    variant: Variant
    popularity: dict[str, Popularity] = {}
    """By category. The three `category_` variants need it; it may come from another data set."""
    stay_hours: dict[str, float] = {}
    """The average duration of stay by category, for `stay`."""
    tau_hours: float = 89.0

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS:
            raise BadInput(f"no semantics is called {self.variant!r}; choose one of {', '.join(VARIANTS)}")
        if self.variant.startswith("category") and not self.popularity:
            raise BadInput(f"{self.variant} needs places that have a category")
        if self.variant == "stay" and not self.stay_hours:
            raise BadInput("stay needs a table of the average stay in each category")
        if not (self.tau_hours > 0 and all(0 <= hours < math.inf for hours in self.stay_hours.values())):
            raise BadInput("tau must be above 0, and every stay finite and at least 0")

    def weights(self, heads: Array, categories: Sequence[str], numbers: Array) -> Array:
        """For places whose categories are `categories[numbers]`, -1 standing for none."""

        def listed(table: dict[str, float], otherwise: Array | float) -> Array:
            values = np.array([*(table.get(category, np.nan) for category in categories), np.nan])[numbers]
            return np.where(np.isnan(values), otherwise, values)

        entropy, measure = entropies(heads), self.variant.removeprefix("category_")
        if self.variant == "entropy":
            return np.exp(-entropy)
        if self.variant == "stay":
            stays = list(self.stay_hours.values())
            shortfall = max(stays) - listed(self.stay_hours, sum(stays) / len(stays))
            return np.exp(-entropy - shortfall / self.tau_hours)
        table = {category: getattr(means, measure) for category, means in self.popularity.items()}
        if measure == "entropy":
            return np.exp(-listed(table, entropy))
        return 1 / listed(table, np.maximum(heads[measure], 1))


def place_weights(history: "History", semantics: Semantics | None) -> Array:
    """One weight per place, for the ties of `Network(history, weights)`. Influence takes no semantics."""
    if semantics is None:
        return np.exp(-history.entropies)
    return semantics.weights(history.heads, *_categories(history))


def nearby_weights(scene: "Scene", semantics: Semantics | None) -> Array:
    """`place_weights` for the places of a query."""
    if semantics is None:
        return scene.weights
    places = scene.places
    categories = [Labels.unpack(labels).category[1] for labels in places.packed_labels.to_bytes()]
    numbers = np.where([bool(category) for category in categories], np.arange(len(categories)), -1)
    return semantics.weights(places.heads, categories, numbers)


def popularities(history: "History") -> dict[str, Popularity]:
    """The means of each category, over its places that have check-ins."""
    categories, numbers = _categories(history)
    counted = (numbers >= 0) & (history.heads["checkins"] > 0)
    measures = np.ones(len(numbers)), history.heads["visitors"], history.heads["checkins"], history.entropies
    sums = [np.bincount(numbers[counted], each[counted], len(categories)).tolist() for each in measures]
    return {
        category: Popularity(*(total / places for total in totals))
        for category, places, *totals in sorted(zip(categories, *sums, strict=True))
        if places
    }


def _categories(history: "History") -> tuple[list[str], Array]:
    from tieflow_state.columns import to_numpy

    column = history.labels["category"]
    return column.dictionary.to_pylist(), to_numpy(column.indices, np.int32, null=-1)
