"""What `evaluate` gives."""

import os
from dataclasses import dataclass
from pathlib import Path

from tieflow.evaluation.coverage import Coverage
from tieflow.evaluation.influence import FilterBand, InfluenceResult
from tieflow.evaluation.pairs import TieResult
from tieflow.evaluation.protocol import Protocol
from tieflow.evaluation.sections import Section
from tieflow_state.errors import BadInput


@dataclass(frozen=True)
class Evaluation:
    store: str
    model: str
    protocol: Protocol
    coverage: Coverage
    ties: dict[str, TieResult]
    semantics: dict[str, TieResult]
    """Weighted frequency and EBM under each variant. Empty if no place has a category."""
    influence: dict[str, InfluenceResult]
    filter_bands: list[FilterBand]
    trained_on_this_data: list[str]
    """The methods whose model saw check-ins that it is scored on, and whose figures therefore flatter."""
    notes: list[str]

    def sections(self) -> dict[str, Section]:
        sections = {
            "ties": self._tie_section(
                "Ties",
                f"{self.coverage.recall_of} The last column sets all of those against as many random others.",
                self.ties,
            ),
            "buckets": Section(
                "Friends by strength",
                "The share of friends among the candidates in each tenth of the range.",
                [
                    {"method": method, "score": f"{bucket.low:g} to {bucket.high:g}"}
                    | {"pairs": bucket.pairs, "friend share": bucket.friend_share}
                    for method in ["strength" if "strength" in self.ties else "ebm"]
                    for bucket in self.ties[method].buckets
                ],
            ),
            "semantics": self._tie_section(
                "Place semantics", "The same pairs, with each way of weighing a place.", self.semantics
            ),
            "influence": Section(
                "Influence",
                f"Both directions of {self.coverage.friend_pairs:,} friendships, against the Jaccard index "
                "over the follower's number of friends. The error rewards predicting nothing, as the row for zero "
                "shows, so go by the rank correlation.",
                [
                    {"method": method, "rank correlation": result.rank_correlation}
                    | {"mean error": result.mean_error, "error under 0.1": result.error_shares[0]}
                    for method, result in self.influence.items()
                ],
            ),
            "filter": Section(
                "The filter",
                "Ordered pairs by followship, as a share of the largest. A pair passes if its breadth is at "
                "least a tenth of the largest.",
                [
                    {"followship": f"{band.low:g} to {band.high:g}", "friend pairs": band.friend_pairs}
                    | {
                        "friends passing": band.friends_passing,
                        "all pairs": band.pairs,
                        "all passing": band.passing,
                    }
                    for band in self.filter_bands
                ],
            ),
        }
        return {name: section for name, section in sections.items() if section.rows}

    def html(self) -> str:
        """One page with its plots, which loads nothing else."""
        from tieflow.evaluation.report import page

        return page(self)

    def write_html(self, out: str | os.PathLike[str]) -> None:
        try:
            Path(out).write_text(self.html(), "utf-8", "backslashreplace")
        except OSError as error:
            raise BadInput(f"cannot write {os.fspath(out)!r}: {error.strerror}") from None

    def _repr_html_(self) -> str:
        from tieflow.evaluation.report import article

        return article(self)

    def _tie_section(self, title: str, text: str, results: dict[str, TieResult]) -> Section:
        return Section(
            title,
            text,
            [
                {
                    "method": method + " (saw this data)" * (method in self.trained_on_this_data),
                    "average precision": result.average_precision,
                    "AUC": result.auc,
                    "precision at recall 0.7": result.precision_at(0.7),
                    "AUC, all pairs": result.all_pairs_auc,
                }
                for method, result in results.items()
            ],
        )
