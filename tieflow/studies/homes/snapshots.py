"""Which snapshot of the friend graph best tells the homes of which period."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow.friends import Origin, inferred, listed, symmetric
from tieflow.query import moment
from tieflow.studies.areas import Division, main_regions
from tieflow.studies.homes.accuracy import Accuracy, leave_one_out, vote
from tieflow_state.arrays import Array
from tieflow_state.columns import to_mask, to_numpy
from tieflow_state.durations import DAY_MS, Duration, duration_ms
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.parameters import ALL_TIME, Period

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from tieflow.client import Client
    from tieflow_stream.reading import Source

Graphs = dict[str, "csr_array"]
Group = Literal["all", "movers", "stayers", "friends_changed", "friends_same"]

MOST_PERIODS = 60


@dataclass(frozen=True)
class SnapshotScore:
    since: datetime
    until: datetime
    snapshot: str
    group: Group
    accuracy: Accuracy


def periods_of(history: History, whole: Period, every: Duration | None) -> list[Period]:
    """From `since`, or else from the first check-in's day, to the last check-in."""
    first_ms, last_ms = int(history.times_ms.min()), int(history.times_ms.max())
    if every is None:
        return [Period(first_ms, last_ms + 1)]
    length_ms = duration_ms(every)
    if length_ms < 1:
        raise BadInput("every must be at least 1ms")
    if whole.since_ms == ALL_TIME.since_ms:
        first_ms -= first_ms % min(length_ms, DAY_MS)
    else:
        first_ms -= (first_ms - whole.since_ms) % length_ms
    starts = range(first_ms, last_ms + 1, length_ms)
    if len(starts) > MOST_PERIODS:
        raise BadInput(f"every {every} makes {len(starts):,} periods; at most {MOST_PERIODS} are compared")
    end_ms = last_ms + 1 if whole.until_ms == ALL_TIME.until_ms else whole.until_ms
    return [Period(start, min(start + length_ms, end_ms)) for start in starts]


def listed_graphs(
    client: "Client", history: History, friends: "Source | Mapping[str, Source] | None", skip: bool
) -> tuple[pa.Array, Graphs, Origin]:
    """The history's users followed by those who are only listed, and each snapshot's graph over them all."""
    sources = friends if isinstance(friends, Mapping) else {"friends": friends}
    lists = {} if skip else {str(name): listed(client, source) for name, source in sources.items()}
    origin: Origin = next((origin for _, origin in lists.values()), "inferred")
    if origin == "inferred":
        return history.user_ids, {}, origin
    ids = {name: pairs.ids.cast(pa.large_string()) for name, (pairs, _) in lists.items()}
    numbers = {name: history.user_numbers(some) for name, some in ids.items()}
    unknown = {name: some.filter(to_mask(numbers[name] < 0)) for name, some in ids.items()}
    strangers = pc.unique(pa.concat_arrays(list(unknown.values())))
    user_ids, graphs = pa.concat_arrays([history.user_ids, strangers]), {}
    for name, (pairs, _) in lists.items():
        own = numbers[name]
        own[own < 0] = len(history.user_ids) + to_numpy(pc.index_in(unknown[name], strangers), np.int32)
        graphs[name] = symmetric(own[pairs.a], own[pairs.b], len(user_ids))
    return user_ids, graphs, origin


def compare_snapshots(
    history: History, division: Division, periods: list[Period], graphs: Graphs, min_checkins: int
) -> list[SnapshotScore]:
    """Every period with every snapshot. With no snapshots, each period's inferred ties are one."""
    count, known = len(history.user_ids), {}
    # Only users with check-ins have a home to vote with or to check.
    snapshots = {name: graph[:count, :count] for name, graph in graphs.items()}
    for period in periods:
        part = history.during(period)
        if len(part.users):
            known[period] = main_regions(part, division, min_checkins)[0]
            if not graphs:
                start = moment(period.since_ms).isoformat().removesuffix("+00:00").removesuffix("T00:00:00")
                snapshots[f"ties {start}"] = inferred(part)
    groups = _groups(np.array(list(known.values())), list(snapshots.values()))
    scores = []
    for period, homes in known.items():
        since, until = map(moment, period)
        for name, graph in snapshots.items():
            guesses, _ = vote(graph, homes, division)
            scores += [
                SnapshotScore(since, until, name, group, leave_one_out(homes[members], guesses[members]))
                for group, members in groups.items()
            ]
    return scores


def _groups(known: Array, snapshots: list["csr_array"]) -> dict[Group, Array]:
    """Movers and stayers have a home in at least two periods."""
    groups: dict[Group, Array] = {"all": known.max(axis=0) >= 0}
    if len(known) > 1:
        moved = ((known >= 0) & (known != known.max(axis=0))).any(axis=0)
        groups |= {"movers": moved, "stayers": ((known >= 0).sum(axis=0) > 1) & ~moved}
    if len(snapshots) > 1:
        changed = np.logical_or.reduce([np.diff((one != snapshots[0]).indptr) for one in snapshots[1:]])
        groups |= {"friends_changed": changed, "friends_same": ~changed}
    return {group: members.nonzero()[0] for group, members in groups.items()}
