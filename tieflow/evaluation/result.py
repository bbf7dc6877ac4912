"""What `evaluate` gives."""

from dataclasses import dataclass

from tieflow.evaluation import glossary
from tieflow.evaluation.coverage import Coverage
from tieflow.evaluation.influence import FilterBand, InfluenceResult
from tieflow.evaluation.metrics import Bucket, Calibration
from tieflow.evaluation.pairs import TieResult
from tieflow.evaluation.protocol import Protocol
from tieflow.evaluation.sections import Cell, Drawing, Report, Section


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    store: str
    model: str
    protocol: Protocol
    coverage: Coverage
    ties: dict[str, TieResult]
    """By method. `strength` is missing if the model's window is not the store's, as a note then says."""
    calibration: Calibration | None
    """Of strength."""
    semantics: dict[str, TieResult]
    """Weighted frequency and EBM under each variant. Empty if no place has a category."""
    influence: dict[str, InfluenceResult]
    filter_bands: list[FilterBand]
    fitted_on_this_data: bool
    """Whether `fit` showed the model check-ins that are scored here, so that its figures flatter."""
    notes: list[str]

    @property
    def title(self) -> str:
        return f"Evaluation of {self.store}"

    def sections(self) -> dict[str, Section]:
        coverage = self.coverage
        sections = {
            "ties": Section(
                "Ties",
                f"{coverage.recall_of} Guessing has an average precision of "
                f"{coverage.candidate_friends / coverage.candidates:.3f} and an AUC of 0.5. The all-pairs "
                "AUC sets every friend pair, met or not, against as many random others.",
                _tie_rows(self.ties),
                glossary.TIES,
            ),
            "calibration": self.calibration
            and calibration_section(self.calibration, self.ties["strength"].buckets),
            "buckets": Section(
                "Friends by EBM",
                "EBM is no probability, so it is scaled here to run from 0 to 1 over the pairs.",
                [
                    {"scaled EBM": _band(each), "pairs": each.pairs, "friend share": each.friend_share}
                    for each in self.ties["ebm"].buckets
                ],
            ),
            "semantics": Section(
                "Place semantics",
                "The same pairs, with each way of weighing a place.",
                _tie_rows(self.semantics),
                glossary.SEMANTICS,
            ),
            "influence": Section(
                "Influence",
                f"Both directions of {coverage.friend_pairs:,} friendships. The ground truth is the Jaccard "
                "index of the two users' friends, over the follower's number of friends. The error rewards "
                "predicting nothing, as the row for zero shows, so go by the rank correlation.",
                [
                    {
                        "method": method,
                        "rank correlation": result.rank_correlation,
                        "mean error": result.mean_error,
                        "share within 0.1": result.error_shares[0],
                    }
                    for method, result in self.influence.items()
                ],
                glossary.INFLUENCE,
            ),
            "filter": Section(
                "The breadth filter",
                "Leaders and followers by followship, as a share of the largest. A pair passes if its "
                "breadth is at least a tenth of the largest.",
                [
                    {
                        "followship": _band(band),
                        "friend pairs": band.friend_pairs,
                        "friends passing": band.friends_passing,
                        "all pairs": band.pairs,
                        "all passing": band.passing,
                    }
                    for band in self.filter_bands
                ],
            ),
        }
        return {name: section for name, section in sections.items() if section and section.rows}

    def drawings(self) -> dict[str, Drawing]:
        from tieflow.evaluation.plots import drawings

        return drawings(self)


def calibration_section(calibration: Calibration, buckets: list[Bucket]) -> Section:
    likely = calibration.error_from_a_tenth
    return Section(
        "Friends by strength",
        "If strength is a true probability, its mean equals the friend share in each row. The gap, averaged "
        f"over pairs, is a calibration error of {calibration.error:.3f}"
        + ("." if likely is None else f", and of {likely:.3f} without the pairs below 0.1."),
        [
            {
                "strength": _band(each),
                "pairs": each.pairs,
                "mean strength": each.mean,
                "friend share": each.friend_share,
            }
            for each in buckets
        ],
    )


def _tie_rows(results: dict[str, TieResult]) -> list[dict[str, Cell]]:
    return [
        {
            "method": method,
            "average precision": result.average_precision,
            "AUC": result.auc,
            "precision at recall 0.7": result.precision_at(0.7),
            "all-pairs AUC": result.all_pairs_auc,
        }
        for method, result in results.items()
    ]


def _band(band: Bucket | FilterBand) -> str:
    return f"{band.low:g} to {band.high:g}"
