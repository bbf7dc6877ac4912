"""The look that all plots share."""

import io

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tieflow.evaluation.metrics import Bucket
from tieflow.evaluation.sections import Drawing

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#8c564b", "#7f7f7f", "#9a9a00", "#6a3d9a"]
_STRESSED = {"strength": "#111111", "ebm": "#d62728", "tlfm": "#d62728"}


def svg(draw: Drawing) -> bytes:
    out = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tieflow"}):
        figure = Figure((9.4, 3.6), layout="constrained")
        axes = figure.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e8eaee")
        axes.set_axisbelow(True)
        draw(axes)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(out, format="svg", metadata={"Date": None, "Creator": None})
    return out.getvalue()


def line(axes: Axes, label: str, x: object, y: object, marker: str = "") -> None:
    plain = sum(each.get_label() not in _STRESSED for each in axes.lines)
    axes.plot(
        np.array(x),
        np.array(y),
        label=label,
        color=_STRESSED.get(label, COLOURS[plain % len(COLOURS)]),
        linewidth=2.4 if label in _STRESSED else 1.3,
        marker=marker,
        markersize=4,
    )


def calibration(axes: Axes, buckets: list[Bucket]) -> None:
    line(axes, "strength", [each.mean for each in buckets], [each.friend_share for each in buckets], "o")
    axes.plot([0, 1], [0, 1], ":", color="#7f7f7f", label="a perfect probability")
    axes.set(xlabel="mean strength", ylabel="share who are friends")
