"""How far a social network follows a division into regions (Zhang and others, 2017).

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> _ = store.ingest([(user, place, "2024-05-01") for user, place in zip("abcd", "xxyy")])
>>> regions(store, {"x": "east", "y": "west"}, friends=[("a", "b"), ("c", "d")]).modularity
0.5
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TYPE_CHECKING, Unpack

from tieflow.query import Query, QueryOptions
from tieflow.studies.areas import DEFAULT_REGIONS, RegionSource, divide, main_regions
from tieflow.studies.regions.floating import (
    FloatingScore,
    State,
    estimates,
    floating_population,
    message_habits,
    score_floating,
)
from tieflow.studies.regions.forecasting import Forecast, dirichlet_shares, forecast_users, joining_order
from tieflow.studies.regions.homophily import Stability, modularity, social_entropy, stability
from tieflow.studies.regions.interactions import ahead, choose_interactions
from tieflow.studies.regions.migration import Migration, measure_migration
from tieflow.studies.regions.planted import plant_migration
from tieflow.studies.regions.report import Flow, Mapped, Region, Regions, heaviest_flows, region_rows
from tieflow.studies.regions.tally import Shuffled, Shuffles, region_matrix
from tieflow_state.errors import BadInput
from tieflow_stream.times import Time, time_ms

if TYPE_CHECKING:
    from tieflow.client import Client
    from tieflow_stream.reading import ReadOptions, Source

__all__ = [
    "FloatingScore",
    "Flow",
    "Forecast",
    "Migration",
    "Region",
    "Regions",
    "Shuffled",
    "Stability",
    "State",
    "dirichlet_shares",
    "estimates",
    "floating_population",
    "forecast_users",
    "message_habits",
    "modularity",
    "plant_migration",
    "regions",
    "score_floating",
    "social_entropy",
    "stability",
]


def regions(
    client: "Client",
    regions: RegionSource = DEFAULT_REGIONS,
    *,
    region_property: str | None = None,
    interactions: "Source | None" = None,
    reading: "ReadOptions | None" = None,
    friends: "Source | Mapping[str, Source] | None" = None,
    inferred: bool = False,
    splits: Sequence[Time] = (),
    at_home: tuple[Time, Time] | None = None,
    lambda_: float | None = None,
    chi: float | None = None,
    min_checkins: int = 1,
    k: int = 10,
    seed: int = 0,
    **options: Unpack[QueryOptions],
) -> Regions:
    """Who interacts with whom, region by region. Each user is in the region of most of their check-ins.

    `interactions` are sender, receiver, time and perhaps weight, read with `reading`. `friends` is one list,
    or snapshots by name from the oldest to the newest. With neither, the stored list is used or, if there is
    none or `inferred` is set, inferred influence. Stability is tested from each of `splits` to the next.
    `at_home` is the start and end of a time when everyone is at home; it adds the floating population.
    """
    if (interactions is not None) + (friends is not None) + inferred > 1:
        raise BadInput("give only one of --interactions, --friends and --inferred")
    if at_home is not None and interactions is None:
        raise BadInput("the floating population is read from messages; give --interactions FILE")
    if at_home is None and (lambda_, chi) != (None, None):
        raise BadInput("lambda and chi belong to the floating population; give --at-home START END")
    if k < 1 or seed < 0:
        raise BadInput("k must be at least 1, and the seed at least 0")
    query, zone = client.query(options), options.get("timezone")
    splits_ms = sorted({time_ms(split, zone) for split in splits})
    history = client.history(**options)
    if not len(history.users):
        raise BadInput("there are no check-ins in this period")
    chosen = choose_interactions(
        client, history, query, zone, interactions, reading, friends, inferred, splits_ms
    )
    *earlier, last = chosen.stages.values()
    with ThreadPoolExecutor(1) as background:
        everything = ahead(last, background)
        division = divide(history, regions, region_property)
        homes, _ = main_regions(history, division, min_checkins)
        shuffles = Shuffles(homes, seed)
        whole, left_out = region_matrix(everything, homes, len(division), shuffles)
        stages = [region_matrix(ahead(edges, background), homes, len(division))[0] for edges in earlier]
    if not whole.nnz:
        raise BadInput(f"there are no interactions ({chosen.origin}) between two users who have a region")
    names, matrices = list(chosen.stages), [*stages, whole]
    migration = None
    if at_home is not None and chosen.messages is not None:
        period = Query.of({"since": at_home[0], "until": at_home[1], "timezone": zone}).period
        migration = measure_migration(history, division, chosen.messages, period, lambda_, chi, k, seed)
    sizes = division.sizes(homes)
    return Regions(
        interactions=chosen.origin,
        users=int(sizes.sum()),
        checkins_outside=division.checkins_outside(history),
        weight=float(whole.sum()),
        weight_left_out=left_out,
        inside_share=float(whole.diagonal().sum() / whole.sum()),
        modularity=modularity(whole),
        shuffled=shuffles.modularity(),
        social_entropy=social_entropy(whole),
        matrix_entropy=social_entropy(whole, pooled=False),
        stability=[
            stability(before, after, *span)
            for span, (before, after) in zip(pairwise(names), pairwise(matrices), strict=True)
            if before.nnz and after.nnz
        ],
        forecast=forecast_users(joining_order(history, homes), len(division)),
        migration=migration,
        flows=heaviest_flows(whole, division, k),
        regions=region_rows(whole, division, sizes, dirichlet_shares(sizes)[0]),
        mapped=Mapped(whole, division),
    )
