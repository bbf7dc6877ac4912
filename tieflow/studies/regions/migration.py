"""The floating population of a store, checked against where its users were seen."""

from dataclasses import dataclass

import numpy as np

from tieflow.studies.areas import Division, main_regions
from tieflow.studies.regions.floating import FloatingScore, State, estimates, message_habits, score_floating
from tieflow.studies.regions.interactions import Messages
from tieflow.studies.regions.tally import region_matrix
from tieflow_state.arrays import Array
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.parameters import Period

MOST_REGIONS = 500


@dataclass(frozen=True)
class Move:
    home: str
    remote: str
    users: float
    seen: int


@dataclass(frozen=True)
class Movers:
    region: str
    immigrants: float
    emigrants: float


@dataclass(frozen=True)
class Migration:
    lambda_: float
    chi: float
    away: float
    """How many users the model puts away from home."""
    seen_away: int
    """How many checked in mostly in one region while at home, and mostly in another otherwise."""
    scores: dict[str, FloatingScore]
    """Of the model and its two baselines, against those who were seen away. Empty if none was."""
    moves: list[Move]
    """The largest."""
    regions: list[Movers]


def measure_migration(
    history: History,
    division: Division,
    messages: Messages,
    at_home: Period,
    lambda_: float | None,
    chi: float | None,
    k: int,
    seed: int,
) -> Migration:
    def within(times_ms: Array) -> Array:
        return (times_ms >= at_home.since_ms) & (times_ms < at_home.until_ms)

    homes, remotes = (
        main_regions(history.where(within(history.times_ms) == home), division, 1)[0]
        for home in (True, False)
    )
    used = (division.sizes(homes) + division.sizes(remotes)).nonzero()[0]
    if not 2 <= len(used) <= MOST_REGIONS:
        raise BadInput(
            f"the floating population needs 2 to {MOST_REGIONS} regions with users, not {len(used):,}; "
            "choose other --regions"
        )

    def state(whereabouts: Array, home: bool) -> State:
        edges = messages.where(within(messages.times_ms) == home)
        matrix, _ = region_matrix([edges], whereabouts, len(division))
        if not matrix.nnz:
            when = "within" if home else "outside"
            raise BadInput(f"the floating population needs check-ins and messages {when} the time at home")
        # The sampler counts messages, so weights that are fractions are scaled up to 1 on average.
        counts = matrix[used][:, used].toarray() / min(1, edges.weights.mean())
        return State(counts, division.sizes(whereabouts)[used])

    usual, now = state(homes, True), state(remotes, False)
    both, seen = (homes >= 0) & (remotes >= 0), np.zeros_like(now.messages)
    np.add.at(seen, (used.searchsorted(homes[both]), used.searchsorted(remotes[both])), 1)
    # Users who were seen at only one of the two times would pass for gains and losses.
    gains = (seen.sum(axis=0) - seen.sum(axis=1)) / max(1, seen.sum())
    lambda_, chi = message_habits(now, usual, lambda_, chi, gains)
    found = estimates(now, usual, lambda_, chi, seed)
    estimate = found["state_difference"]
    for people in (estimate, seen):
        np.fill_diagonal(people, 0)
    scores = {name: score_floating(people, seen) for name, people in found.items()} if seen.any() else {}
    names = [division.names[region] for region in used]
    largest = (-estimate).argsort(axis=None, kind="stable")[: min(k, np.count_nonzero(estimate))]
    return Migration(
        lambda_,
        chi,
        float(estimate.sum()),
        int(seen.sum()),
        scores,
        [
            Move(names[home], names[remote], float(estimate[home, remote]), int(seen[home, remote]))
            for home, remote in zip(*np.divmod(largest, len(used)), strict=True)
        ],
        list(map(Movers, names, estimate.sum(axis=0).tolist(), estimate.sum(axis=1).tolist())),
    )
