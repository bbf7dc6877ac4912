"""The report's plots, as SVG in data URLs."""

import base64
import io
from collections.abc import Callable

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tieflow.evaluation.metrics import CURVE_RECALLS
from tieflow.evaluation.pairs import TieResult
from tieflow.evaluation.result import Evaluation

_STRESSED = {"strength": "#111111", "ebm": "#d62728", "tlfm": "#d62728", "zero": "#111111"}
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c564b", "#7f7f7f"]


def plots(evaluation: Evaluation) -> dict[str, tuple[str, str]]:
    """For each section, a description of its plot and the plot."""
    drawings: dict[str, tuple[str, Callable[[Axes], None]]] = {
        "ties": ("Precision against recall", lambda axes: _curves(axes, evaluation.ties)),
        "buckets": ("Friend share against score", lambda axes: _buckets(axes, evaluation)),
        "semantics": ("Precision against recall", lambda axes: _curves(axes, evaluation.semantics)),
        "influence": ("Errors of influence", lambda axes: _errors(axes, evaluation)),
        "filter": ("Pairs that pass the filter", lambda axes: _pass_rates(axes, evaluation)),
    }
    return {name: (drawings[name][0], _drawn(drawings[name][1])) for name in evaluation.sections()}


def _drawn(draw: Callable[[Axes], None]) -> str:
    svg = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tieflow"}):
        figure = Figure((9.4, 4))
        axes = figure.add_axes((0.08, 0.13, 0.58, 0.83))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e8eaee")
        axes.set_axisbelow(True)
        draw(axes)
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _line(axes: Axes, method: str, x: object, y: object, marker: str = "") -> None:
    turn, colour = divmod(len(axes.lines), len(_COLOURS))
    stressed = method in _STRESSED
    axes.plot(
        np.array(x),
        np.array(y),
        label=method.replace("_", " "),
        color=_STRESSED.get(method, _COLOURS[colour]),
        linewidth=2.2 if stressed else 1.2,
        linestyle="--" if turn and not stressed else "-",
        marker=marker,
        markersize=4,
    )


def _curves(axes: Axes, results: dict[str, TieResult]) -> None:
    for method, result in results.items():
        _line(axes, method, CURVE_RECALLS, result.precisions)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))


def _buckets(axes: Axes, evaluation: Evaluation) -> None:
    for method in ("strength", "ebm"):
        if result := evaluation.ties.get(method):
            middles = [(bucket.low + bucket.high) / 2 for bucket in result.buckets]
            _line(axes, method, middles, [bucket.friend_share for bucket in result.buckets], "o")
    axes.plot([0, 1], [0, 1], ":", color="#7f7f7f", label="a calibrated probability")
    axes.set(xlabel="strength, or EBM scaled to run from 0 to 1", ylabel="share who are friends")


def _errors(axes: Axes, evaluation: Evaluation) -> None:
    for method, result in evaluation.influence.items():
        _line(axes, method, np.arange(10) / 10 + 0.05, result.error_shares, "o")
    axes.set(xlabel="difference from the ground truth", ylabel="share of friendships", xlim=(0, 1))


def _pass_rates(axes: Axes, evaluation: Evaluation) -> None:
    bands = evaluation.filter_bands
    at = np.arange(len(bands))
    shares = np.array([(band.friends_passing, band.passing) for band in bands], np.float64)
    axes.bar(at - 0.2, shares[:, 0], 0.4, label="friends", color=_COLOURS[0])
    axes.bar(at + 0.2, shares[:, 1], 0.4, label="all pairs", color=_COLOURS[1])
    axes.set_xticks(at, [f"{band.low:g}-{band.high:g}" for band in bands], fontsize=8)
    axes.set(xlabel="followship, as a share of the largest", ylabel="share passing", ylim=(0, 1.02))
