"""Where users live, by their check-ins or else by their friends (Hironaka, Yoshida and Umemura, 2018).

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> _ = store.ingest([("ann", "cafe", f"2024-05-0{day}") for day in range(1, 6)])
>>> found = homes(store, {"cafe": "Soho"}, friends=[("ann", "bob")])
>>> found.home("ann").source, found.home("bob")
('checkins', Home(user='bob', region='Soho', source='friends', support=1))
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Unpack

import numpy as np

from tieflow.query import Query, QueryOptions
from tieflow.studies.areas import DEFAULT_REGIONS, RegionSource, divide, main_regions
from tieflow.studies.homes.accuracy import Accuracy, leave_one_out, most_populous, vote
from tieflow.studies.homes.report import Home, HomeRegion, Homes, Placed, user_table
from tieflow.studies.homes.snapshots import SnapshotScore, compare_snapshots, listed_graphs, periods_of
from tieflow_state.durations import Duration
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    from tieflow.client import Client
    from tieflow_stream.reading import Source

__all__ = ["Accuracy", "Home", "HomeRegion", "Homes", "SnapshotScore", "homes"]

MIN_CHECKINS = 5


def homes(
    client: "Client",
    regions: RegionSource = DEFAULT_REGIONS,
    *,
    region_property: str | None = None,
    friends: "Source | Mapping[str, Source] | None" = None,
    inferred: bool = False,
    every: Duration | None = None,
    min_checkins: int = MIN_CHECKINS,
    **options: Unpack[QueryOptions],
) -> Homes:
    """Each user's home region, and how well friends alone would have told it.

    `friends` is one list, or snapshots by name from the oldest to the newest. Without it the stored list is
    used or, if there is none or `inferred` is set, inferred ties. `every` compares periods of that length.
    """
    from tieflow.friends import inferred as inferred_graph

    if inferred and friends is not None:
        raise BadInput("give --friends or --inferred, not both")
    history = client.history(**options)
    if not len(history.users):
        raise BadInput("there are no check-ins in this period")
    periods = periods_of(history, Query.of(options).period, every)
    user_ids, graphs, origin = listed_graphs(client, history, friends, inferred)
    with ThreadPoolExecutor(1) as background:
        ties = None if graphs else background.submit(inferred_graph, history)
        division = divide(history, regions, region_property)
        known, checkins = main_regions(history, division, min_checkins)
    graph = list(graphs.values())[-1] if ties is None else ties.result()

    # Those who are only in a friend list are numbered last.
    strangers = (0, len(user_ids) - len(known))
    known, checkins = np.pad(known, strangers, constant_values=-1), np.pad(checkins, strangers)
    guesses, votes = vote(graph, known, division)
    guessed = np.where(known < 0, guesses, -1)
    seen, told = division.sizes(known), division.sizes(guessed)
    compared = every is not None or len(graphs) > 1
    return Homes(
        users=len(user_ids),
        by_checkins=int(seen.sum()),
        by_friends=int(told.sum()),
        checkins_outside=division.checkins_outside(history),
        friends=origin,
        friendships=graph.nnz // 2,
        accuracy=leave_one_out(known, guesses),
        baseline=leave_one_out(known, most_populous(known, division)),
        regions=[
            HomeRegion(division.names[at], int(seen[at] + told[at]), int(seen[at]), int(told[at]))
            for at in (-(seen + told)).argsort(kind="stable").tolist()
        ],
        snapshots=compare_snapshots(history, division, periods, graphs, min_checkins) if compared else [],
        placed=Placed(user_table(user_ids, division, known, checkins, guessed, votes), division),
    )
