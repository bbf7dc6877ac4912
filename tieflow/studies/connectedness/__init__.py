"""How well the people at a place know each other: the mean tie strength of the pairs present.

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> _ = store.ingest([(user, "cafe", "2024-05-01T10:00Z") for user in ("ann", "bob", "cai")])
>>> found = connectedness(store, "cafe")
>>> found.people, found.encounters, found.error
(3, 3, 0.0)
"""

from typing import TYPE_CHECKING, Any, Unpack, overload

from tieflow.query import QueryOptions
from tieflow.studies.connectedness.one_place import one_place
from tieflow.studies.connectedness.regressor import Fit
from tieflow.studies.connectedness.request import Request
from tieflow.studies.connectedness.results import Connectedness, RankedPlace, Ranking, Reading, Step
from tieflow_state.durations import Duration, duration_ms
from tieflow_state.errors import BadInput
from tieflow_stream.ids import clean_id
from tieflow_stream.times import Time, time_ms

if TYPE_CHECKING:
    from tieflow.client import Client, Id
    from tieflow_stream.reading import Source

__all__ = ["Connectedness", "Fit", "RankedPlace", "Ranking", "Reading", "Step", "connectedness"]

MOST_SAMPLED = 1_000_000


@overload
def connectedness(client: "Client", place: "Id", at: Time | None = None, **options: Any) -> Connectedness: ...


@overload
def connectedness(
    client: "Client", place: None = None, at: Time | None = None, **options: Any
) -> Ranking: ...


def connectedness(  # type: ignore[misc]
    client: "Client",
    place: "Id | None" = None,
    at: Time | None = None,
    *,
    every: Duration | None = None,
    gap: Duration | None = None,
    labels: "Source | None" = None,
    friends: "Source | None" = None,
    sample: int = 1000,
    k: int = 10,
    min_people: int = 5,
    **options: Unpack[QueryOptions],
) -> Connectedness | Ranking:
    """Of a place `at` a time, by default that of the store's latest check-in.

    `every`, a duration or "auto", gives a time series instead. With no place, the result is the `k` best of
    the places where `min_people` had company: `at` a time, or else over the whole period.

    Tie strength is learnt from `labels` (a, b, strength) or from `friends`; with neither it is `strength`.
    A visit ends after a `gap` with no check-in, by default the store's window. Where there are more than
    `sample` encounters, so many are drawn.
    """
    query = client.query(options)
    at_ms = None if at is None else time_ms(at, options.get("timezone"))
    refusals = {
        "give a time or a step, not both": at is not None and every is not None,
        "a time series needs a place": place is None and every is not None,
        "give labels or friends, not both": labels is not None and friends is not None,
        f"{at} is outside the period": at_ms is not None and not query.period[0] <= at_ms < query.period[1],
        f"the sample must be from 2 to {MOST_SAMPLED:,}, not {sample}": not 2 <= sample <= MOST_SAMPLED,
        f"k must be at least 1, not {k}": k < 1,
    }
    for cause, is_refused in refusals.items():
        if is_refused:
            raise BadInput(cause)
    known = None
    if labels is not None or friends is not None:
        from tieflow.studies.connectedness.labels import Labels

        known = Labels.read(labels, friends)
    elif objection := query.strength_weights.objection(client.store.view().manifest.parameters.window_ms):
        raise BadInput(f"{objection}, or give known ties with --labels or --friends")
    request = Request(options, query, at_ms, None if gap is None else duration_ms(gap), sample, known)
    if place is not None:
        return one_place(client, clean_id(place), request, every)
    from tieflow.studies.connectedness.all_places import all_places

    return all_places(client, request, k, min_people)
