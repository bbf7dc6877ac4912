"""What `fit` gives."""

from dataclasses import dataclass

from tieflow.evaluation.coverage import Coverage
from tieflow.evaluation.protocol import Protocol
from tieflow.evaluation.result import calibration_section
from tieflow.evaluation.sections import Drawing, Report, Section
from tieflow.fitting.decay import Decay
from tieflow.fitting.orders import Order
from tieflow.fitting.regression import Regression
from tieflow.fitting.strength import StrengthFit
from tieflow.models import Model

_SHOWN_ORDERS = (0, 0.1, 0.2, 0.5, 1, 1.5, 2)


@dataclass(frozen=True, repr=False)
class Fit(Report):
    model: Model
    protocol: Protocol
    coverage: Coverage
    """Of the pairs that the model is judged on."""
    strength: StrengthFit
    shipped_strength: StrengthFit | None
    """On the same pairs. None if the store's window is not that of the shipped weights."""
    target: str
    regressions: dict[str, Regression]
    """By target."""
    default_ebm_average_precision: float
    orders: list[Order]
    decay: Decay
    decay_among_others: Decay
    notes: list[str]

    @property
    def title(self) -> str:
        return f"Fitted model: {self.model.name}"

    def sections(self) -> dict[str, Section]:
        return {
            "strength": Section(
                "Strength",
                self.coverage.recall_of,
                [
                    {
                        "weights": name,
                        "average precision": each.average_precision,
                        "AUC": each.auc,
                        "calibration error": each.calibration.error,
                    }
                    for name, each in (("fitted", self.strength), ("shipped", self.shipped_strength))
                    if each
                ],
            ),
            "calibration": calibration_section(self.strength.calibration, self.strength.buckets),
            "ebm": Section(
                "EBM",
                f"Least squares on normalised inputs; the model takes the weights for {self.target}. The "
                f"default model's EBM has an average precision of {self.default_ebm_average_precision:.3f}.",
                [
                    {
                        "target": target,
                        "alpha": each.alpha,
                        "beta": each.beta,
                        "gamma": each.gamma,
                        "held-out R²": each.r_squared,
                        "average precision": each.average_precision,
                    }
                    for target, each in self.regressions.items()
                ],
            ),
            "q": Section(
                "Order of diversity",
                f"Diversity alone, on the training pairs. The model takes q = {self.model.q:g}.",
                [
                    {
                        "q": f"{order.q:g}",
                        "average precision": order.average_precision,
                        "precision at recall 0.2": order.precisions[1],
                        "at recall 0.4": order.precisions[3],
                    }
                    for order in self.orders
                    if order.q in (*_SHOWN_ORDERS, self.model.q)
                ],
            ),
            "decay": Section(
                "Decay of doublets",
                "A store's half-life and span are fixed: to use these, replay into a new one with "
                "--half-life and --span. A dash means too few doublets, or no decay.",
                [
                    {
                        "among": among,
                        "doublets": sum(decay.doublets),
                        "half-life": _hours(decay.half_life_hours),
                        "span": _hours(decay.span_hours),
                        "share by chance": decay.chance_share,
                        "R²": decay.r_squared,
                        "R² of a power law": decay.power_law_r_squared,
                    }
                    for among, decay in (("friends", self.decay), ("others", self.decay_among_others))
                ],
            ),
        }

    def drawings(self) -> dict[str, Drawing]:
        from tieflow.fitting.plots import drawings

        return drawings(self)


def _hours(hours: float | None) -> str | None:
    return None if hours is None else f"{hours:g}h"
