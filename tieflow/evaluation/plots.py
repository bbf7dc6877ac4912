"""The plots of an evaluation."""

import numpy as np
from matplotlib.axes import Axes

from tieflow.evaluation.drawing import COLOURS, calibration, line
from tieflow.evaluation.influence import FilterBand, InfluenceResult
from tieflow.evaluation.metrics import CURVE_RECALLS, Bucket
from tieflow.evaluation.pairs import TieResult
from tieflow.evaluation.result import Evaluation
from tieflow.evaluation.sections import Drawing


def drawings(evaluation: Evaluation) -> dict[str, Drawing]:
    frequencies = {
        name.partition("/")[2]: result
        for name, result in evaluation.semantics.items()
        if name.startswith("weighted_frequency")
    }
    return {
        "ties": lambda axes: _curves(axes, evaluation.ties, "precision"),
        "calibration": lambda axes: calibration(axes, evaluation.ties["strength"].buckets),
        "buckets": lambda axes: _friend_shares(axes, evaluation.ties["ebm"].buckets),
        "semantics": lambda axes: _curves(axes, frequencies, "precision of weighted frequency"),
        "influence": lambda axes: _errors(axes, evaluation.influence),
        "filter": lambda axes: _pass_rates(axes, evaluation.filter_bands),
    }


def _curves(axes: Axes, results: dict[str, TieResult], label: str) -> None:
    """The best comes first in the legend."""
    for method, result in sorted(results.items(), key=lambda each: -each[1].average_precision):
        line(axes, method, CURVE_RECALLS, result.precisions)
    axes.set(xlabel="recall", ylabel=label, xlim=(0, 1), ylim=(0, 1.02))


def _friend_shares(axes: Axes, buckets: list[Bucket]) -> None:
    bars = axes.bar(range(len(buckets)), [each.friend_share for each in buckets], color=COLOURS[0])
    axes.bar_label(bars, [f"of {each.pairs:,}" for each in buckets], fontsize=8, padding=2)
    _label_bands(axes, buckets)
    axes.set(xlabel="EBM, scaled to run from 0 to 1", ylabel="share who are friends", ylim=(0, 1.08))


def _errors(axes: Axes, results: dict[str, InfluenceResult]) -> None:
    for method, result in results.items():
        line(axes, method, np.arange(10) / 10 + 0.05, result.error_shares, "o")
    axes.set(xlabel="difference from the ground truth", ylabel="share of friendships", xlim=(0, 1))
    axes.set_yscale("log", nonpositive="mask")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()


def _pass_rates(axes: Axes, bands: list[FilterBand]) -> None:
    at = np.arange(len(bands))
    shares = np.array([(band.friends_passing, band.passing) for band in bands], np.float64)
    counts = [(band.friend_pairs, band.pairs) for band in bands]
    for side, label in enumerate(["friends", "all pairs"]):
        heights = np.nan_to_num(shares[:, side])
        bars = axes.bar(at - 0.22 + 0.44 * side, heights, 0.44, label=label, color=COLOURS[side])
        axes.bar_label(bars, [f"of {each[side]:,}" for each in counts], fontsize=6.5, padding=2)
    _label_bands(axes, bands)
    axes.set(xlabel="followship, as a share of the largest", ylabel="share passing", ylim=(0, 1.08))


def _label_bands(axes: Axes, bands: list[Bucket] | list[FilterBand]) -> None:
    axes.set_xticks(range(len(bands)), [f"{band.low:g} to\n{band.high:g}" for band in bands], fontsize=9)
