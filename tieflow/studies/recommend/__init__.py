"""People you may know and places you may like, by a random walk on one graph of users and places.

>>> import tieflow
>>> store = tieflow.open(":memory:")
>>> _ = store.ingest([("ann", "cafe", "2024-05-01"), ("cai", "park", "2024-05-02")])
>>> [found] = recommend(store, "ann", friends=[("ann", "bob"), ("bob", "cai")]).suggestions
>>> found.id, found.reason
('cai', '1 mutual friend')
"""

from typing import TYPE_CHECKING

from tieflow.query import Query
from tieflow.studies.recommend.evaluation import Evaluation, evaluate
from tieflow.studies.recommend.links import Links
from tieflow.studies.recommend.methods import METHODS, Kind, Method
from tieflow.studies.recommend.reasons import Suggestion
from tieflow.studies.recommend.recommender import Recommendations, Recommender, check_request
from tieflow.studies.recommend.reuse import recommender_of
from tieflow_state.durations import Duration, duration_ms
from tieflow_state.parameters import ALL_TIME
from tieflow_state.users import look_up
from tieflow_stream.ids import clean_id
from tieflow_stream.times import Time

if TYPE_CHECKING:
    from tieflow.client import Client, Id
    from tieflow_stream.reading import Source

__all__ = [
    "METHODS",
    "Evaluation",
    "Kind",
    "Links",
    "Method",
    "Recommendations",
    "Recommender",
    "Suggestion",
    "evaluate",
    "recommend",
]


def recommend(
    client: "Client",
    user: "Id",
    kind: Kind = "friends",
    k: int = 10,
    *,
    method: Method = "default",
    friends: "Source | None" = None,
    max_age: Duration = "0",
    since: Time | None = None,
    until: Time | None = None,
    timezone: str | None = None,
) -> Recommendations:
    """k users who are not yet the user's friends, or k places that the user has not been to.

    A client keeps its graph for as long as the store is unchanged or the graph is younger than `max_age`.
    With `friends` or a period it is built anew; to ask often, keep a `Recommender(Links.load(...))`.
    """
    check_request(kind, k, method)
    user, max_age_s = clean_id(user), duration_ms(max_age) / 1000
    period = Query.of({"since": since, "until": until, "timezone": timezone}).period
    if friends is not None or period != ALL_TIME:
        return Recommender(Links.load(client, friends, period)).recommend(user, kind, k, method)
    recommender = recommender_of(client, max_age_s)
    if max_age_s and recommender.links.number_of(user) is None:
        # The store may know a user who came after the graph was built.
        client.store.read(lambda view: look_up(view, [user]))
        return recommender.for_newcomer(user, kind, k, method)
    return recommender.recommend(user, kind, k, method)
