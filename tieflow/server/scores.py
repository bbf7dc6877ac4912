"""The endpoints that answer as the commands of the same names do."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query

from tieflow.client import Client
from tieflow.pairs import Pair
from tieflow.rankings import RankedPair, RankedUser
from tieflow.reports import Place, Status
from tieflow.server import requests
from tieflow.server.answers import Answer, Failure
from tieflow.server.changes import stamp_of
from tieflow.server.live import Lags
from tieflow.studies.connectedness import Connectedness, Ranking
from tieflow.studies.connectedness import connectedness as connectedness_of
from tieflow.studies.recommend import Recommendations
from tieflow.studies.recommend import recommend as recommend_to
from tieflow_state.errors import TieflowError

GRAPH_MAX_AGE = "5m"


def score_routes(client: Client, lags: Lags) -> APIRouter:
    router = APIRouter(tags=["Scores"])
    # Long work queues apart, so that it neither fills memory nor holds up the quick questions.
    whole_store, studying = CapacityLimiter(1), CapacityLimiter(4)

    @lru_cache(32)
    def remembered(answer: Callable[[Client, Any], object], asked: requests.Asked, *_as_of: object) -> object:
        return answer(client, asked)

    async def of_whole_store(
        answer: Callable[[Client, Any], object], asked: requests.Ranking | requests.Connecting
    ) -> Answer:
        def current() -> object:
            return remembered(
                answer, asked, stamp_of(client.store), client.models.chosen(asked.model).to_json()
            )

        return Answer(await to_thread.run_sync(current, limiter=whole_store))

    @router.get("/pair", response_model=Pair)
    async def pair(asked: Annotated[requests.OnePair, Query()]) -> Answer:
        """How well two users know each other, and who follows whom. `_ab` is the influence of a on b."""
        extras = {"strength": asked.strength, "geoso": asked.geoso, "explain": asked.explain}
        return Answer(
            await to_thread.run_sync(partial(client.pair, asked.a, asked.b, **extras, **asked.options()))
        )

    @router.post("/pairs", response_model=list[Pair | Failure])
    def pairs(asked: requests.ManyPairs) -> Answer:
        """Many pairs at once, in order. One that cannot be scored gets its error as its item."""
        found = client.pairs(asked.pairs, strength=asked.strength, geoso=asked.geoso, **asked.options())
        return Answer([Failure.of(each) if isinstance(each, TieflowError) else each for each in found])

    @router.get("/top", response_model=list[RankedUser] | list[RankedPair])
    async def top(asked: Annotated[requests.Ranking, Query()]) -> Answer:
        """A user's closest ties, leaders or followers.

        With no user, it ranks the whole store. That reads all of it, once for each state of the store.
        """
        if asked.user is None:
            return await of_whole_store(_top, asked)
        return Answer(await to_thread.run_sync(_top, client, asked))

    @router.get("/place", response_model=Place)
    def place(asked: Annotated[requests.PlaceAt, Query()]) -> Answer:
        """A place's counts and entropy, and who is there."""
        return Answer(client.place(asked.place, asked.at))

    @router.get("/connectedness", response_model=Connectedness | Ranking)
    async def connectedness(asked: Annotated[requests.Connecting, Query()]) -> Answer:
        """How well the people at a place know each other, at one moment or over time.

        With no place, it ranks all places. That reads the whole store, once for each state of it.
        """
        if asked.place is None:
            return await of_whole_store(_connectedness, asked)
        return Answer(await to_thread.run_sync(_connectedness, client, asked, limiter=studying))

    @router.get("/recommend", response_model=Recommendations)
    async def recommend(asked: Annotated[requests.Recommending, Query()]) -> Answer:
        """People a user may know, or places they may like, each with the reason.

        The first call reads the whole store into a graph, which is then used for five minutes.
        """
        arguments = client, asked.user, asked.kind, asked.k
        ask = partial(recommend_to, *arguments, method=asked.method, max_age=GRAPH_MAX_AGE)
        return Answer(await to_thread.run_sync(ask, limiter=studying))

    @router.get("/status", response_model=Status)
    def status() -> Answer:
        """What the store holds, and the parameters it was created with.

        A server that was given `--kafka` adds `lag` and `partitions`.
        """
        held, partitions = vars(client.status()), lags()
        behind = {"lag": sum(partition["lag"] for partition in partitions), "partitions": partitions}
        return Answer(held | behind if partitions else held)

    return router


def _top(client: Client, asked: requests.Ranking) -> object:
    return client.top(asked.user, asked.by, asked.k, **asked.options())


def _connectedness(client: Client, asked: requests.Connecting) -> object:
    return connectedness_of(client, **asked.model_dump(exclude_none=True))
