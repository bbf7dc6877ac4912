"""The endpoints that answer as the commands of the same names do."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query

from tieflow.client import Client
from tieflow.pairs import Pair
from tieflow.rankings import RankedPair, RankedUser
from tieflow.reports import Place, Status
from tieflow.server import requests
from tieflow.server.answers import Answer, Failure
from tieflow.server.live import Lags
from tieflow.server.queues import Queues
from tieflow.server.routing import QuickRoute
from tieflow.studies.connectedness import Connectedness, Ranking
from tieflow.studies.connectedness import connectedness as connectedness_of
from tieflow.studies.recommend import Recommendations
from tieflow.studies.recommend import recommend as recommend_to
from tieflow_state.errors import BadInput, TieflowError

GRAPH_MAX_AGE = "5m"


def score_routes(client: Client, lags: Lags) -> APIRouter:
    router, queues = APIRouter(tags=["Scores"], route_class=QuickRoute), Queues(client)

    @router.get("/pair", response_model=Pair)
    async def pair(asked: Annotated[requests.OnePair, Query()]) -> Answer:
        """How well two users know each other, and who follows whom. `_ab` is the influence of a on b."""
        return await queues.answer(Client.pair, asked)

    @router.post("/pairs", response_model=list[Pair | Failure])
    async def pairs(asked: requests.ManyPairs) -> Answer:
        """Many pairs at once, in order. One that cannot be scored gets its error as its item."""
        return await queues.answer(_pairs, asked)

    @router.get("/top", response_model=list[RankedUser] | list[RankedPair])
    async def top(asked: Annotated[requests.Ranking, Query()]) -> Answer:
        """A user's closest ties, leaders or followers.

        With no user, it ranks the whole store. That reads all of it, once for each state of the store.
        """
        return await queues.answer(Client.top, asked)

    @router.get("/place", response_model=Place)
    async def place(asked: Annotated[requests.PlaceAt, Query()]) -> Answer:
        """A place's counts and entropy, and who is there."""
        return await queues.answer(Client.place, asked)

    @router.get("/connectedness", response_model=Connectedness | Ranking)
    async def connectedness(asked: Annotated[requests.Connecting, Query()]) -> Answer:
        """How well the people at a place know each other, at one moment or over time.

        With no place, it ranks all places. That reads the whole store, once for each state of it.
        """
        return await queues.answer(connectedness_of, asked)

    @router.get("/recommend", response_model=Recommendations)
    async def recommend(asked: Annotated[requests.Recommending, Query()]) -> Answer:
        """People a user may know, or places they may like, each with the reason.

        The first call reads the whole store into a graph, which is then used for five minutes.
        """
        return await queues.answer(partial(recommend_to, max_age=GRAPH_MAX_AGE), asked)

    @router.get("/status", response_model=Status)
    def status(asked: Annotated[requests.WithLag, Query()]) -> Answer:
        """What the store holds, and the parameters it was created with."""
        held, partitions = vars(client.status()), lags() if asked.kafka else []
        if asked.kafka and not partitions:
            raise BadInput("this server was started without --kafka")
        behind = {"lag": sum(partition["lag"] for partition in partitions), "partitions": partitions}
        return Answer(held | behind if partitions else held)

    return router


def _pairs(client: Client, pairs: Any, **options: Any) -> list[Pair | Failure]:
    found = client.pairs(pairs, **options)
    return [Failure.of(each) if isinstance(each, TieflowError) else each for each in found]
