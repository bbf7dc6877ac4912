"""The plots of a fit."""

import numpy as np
from matplotlib.axes import Axes

from tieflow.evaluation.drawing import calibration, line
from tieflow.evaluation.sections import Drawing
from tieflow.fitting.orders import SWEEP_RECALLS, Order
from tieflow.fitting.result import Fit


def drawings(fit: Fit) -> dict[str, Drawing]:
    return {
        "calibration": lambda axes: calibration(axes, fit.strength.buckets),
        "q": lambda axes: _sweep(axes, fit.orders),
        "decay": lambda axes: _decays(axes, fit),
    }


def _sweep(axes: Axes, orders: list[Order]) -> None:
    for at, recall in enumerate(SWEEP_RECALLS):
        precisions = [order.precisions[at] for order in orders]
        line(axes, f"at recall {recall:g}", [order.q for order in orders], precisions)
    axes.set(xlabel="q", ylabel="precision of diversity", ylim=(0, 1.02))


def _decays(axes: Axes, fit: Fit) -> None:
    for among, decay in (("friends", fit.decay), ("others", fit.decay_among_others)):
        edges = np.array(decay.edges_hours)
        middles, shares = (edges[1:] + edges[:-1]) / 2, np.array(decay.doublets) / max(1, sum(decay.doublets))
        line(axes, among, middles, shares)
        if among == "friends" and decay.fitted_shares:
            axes.plot(middles, decay.fitted_shares, "--", color="#111111", label="fitted to friends")
    axes.set(xlabel="span in hours", ylabel="share of doublets", xlim=(0, None), ylim=(0, None))
