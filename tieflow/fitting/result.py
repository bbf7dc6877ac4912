"""What `fit` gives."""

from dataclasses import dataclass

from tieflow.evaluation.coverage import Coverage
from tieflow.evaluation.protocol import Protocol
from tieflow.evaluation.sections import Section
from tieflow.fitting.decay import Decay
from tieflow.fitting.regression import Order
from tieflow.models import Model


@dataclass(frozen=True)
class Regression:
    """EBM fitted to one target. The weights are on normalised inputs; the rest is on held-out pairs."""

    alpha: float
    beta: float
    gamma: float
    r_squared: float | None
    average_precision: float


@dataclass(frozen=True)
class StrengthFit:
    """On held-out pairs."""

    average_precision: float
    auc: float
    calibration_error: float


@dataclass(frozen=True)
class Fit:
    model: Model
    protocol: Protocol
    coverage: Coverage
    """Of the held-out pairs."""
    target: str
    regressions: dict[str, Regression]
    orders: list[Order]
    decay: Decay
    decay_among_others: Decay
    strength: StrengthFit | None
    """None if there are too few pairs to learn from, as a note then says."""
    notes: list[str]

    def sections(self) -> dict[str, Section]:
        sections = {
            "ebm": Section(
                "EBM",
                f"Least squares on normalised inputs; the model takes the weights for {self.target}. "
                + self.coverage.recall_of,
                [
                    {"target": target, "alpha": each.alpha, "beta": each.beta, "gamma": each.gamma}
                    | {"held-out R²": each.r_squared, "average precision": each.average_precision}
                    for target, each in self.regressions.items()
                ],
            ),
            "q": Section(
                "Order of diversity",
                f"Diversity alone, on the training pairs. The model takes q = {self.model.q:g}.",
                [
                    {"q": f"{order.q:g}", "average precision": order.average_precision}
                    | {"precision at recall 0.2": order.precisions[1], "at 0.4": order.precisions[3]}
                    for order in self.orders
                    if order.q in (0, 0.1, 0.2, 0.5, 1, 1.5, 2, self.model.q)
                ],
            ),
            "decay": Section(
                "Decay of doublets",
                "A store's half-life and span are fixed: to use these, replay into a new one with --half-life "
                "and --span. A dash means too few doublets, or no decay.",
                [
                    {"among": among, "doublets": sum(decay.doublets)}
                    | {"half-life": _hours(decay.half_life_hours), "span": _hours(decay.span_hours)}
                    | {"by chance": decay.chance_share, "R²": decay.r_squared}
                    | {"R² of a power law": decay.power_law_r_squared}
                    for among, decay in (("friends", self.decay), ("others", self.decay_among_others))
                ],
            ),
        }
        if self.strength:
            sections["strength"] = Section(
                "Strength",
                "On the held-out pairs.",
                [
                    {"average precision": self.strength.average_precision, "AUC": self.strength.auc}
                    | {"calibration error": self.strength.calibration_error}
                ],
            )
        return sections


def _hours(hours: float | None) -> str | None:
    return None if hours is None else f"{hours:g}h"
