"""The endpoints for finding one's way around a store, and for seeing the evidence behind scores."""

from typing import Annotated

from fastapi import APIRouter, Query

from tieflow.client import Client
from tieflow.pairs import require_two
from tieflow.server import requests
from tieflow.server.answers import Answer
from tieflow.server.directory import Busiest, Directory, Matches
from tieflow.server.profiles import Activity, UserProfile, place_activity, user_profile
from tieflow.server.routing import QuickRoute
from tieflow.server.timelines import PlaceTimeline, pair_timelines
from tieflow_stream.ids import clean_id


def browsing_routes(client: Client) -> APIRouter:
    router = APIRouter(tags=["Browsing"], route_class=QuickRoute)
    store, directory = client.store, Directory(client.store)

    @router.get("/search", response_model=Matches)
    def search(asked: Annotated[requests.Searching, Query()]) -> Answer:
        """Users and places by a part of their id or name. Ask again while `complete` is false."""
        return Answer(directory.search(asked.text, asked.k))

    @router.get("/places", response_model=Busiest)
    def places(asked: Annotated[requests.InBox, Query()]) -> Answer:
        """The places with the most check-ins. Ask again while `complete` is false."""
        return Answer(directory.busiest(asked.k, asked.box()))

    @router.get("/user", response_model=UserProfile)
    def user(asked: Annotated[requests.OfUser, Query()]) -> Answer:
        """A user's counts, and the places they visit most."""
        return Answer(store.read(lambda view: user_profile(view, clean_id(asked.user), asked.k)))

    @router.get("/activity", response_model=Activity)
    def activity(asked: Annotated[requests.OfPlace, Query()]) -> Answer:
        """A place's check-ins, visitors and entropy over time, and its regulars."""
        return Answer(store.read(lambda view: place_activity(view, clean_id(asked.place), asked.k)))

    @router.get("/timelines", response_model=list[PlaceTimeline])
    def timelines(asked: Annotated[requests.AtPlaces, Query()]) -> Answer:
        """Two users' latest 200 check-ins at each of some places, and the doublets that those form."""
        ids, places = require_two(clean_id(asked.a), clean_id(asked.b)), list(map(clean_id, asked.place))
        period = client.query({"since": asked.since, "until": asked.until, "timezone": asked.timezone}).period
        return Answer(store.read(lambda view: pair_timelines(view, ids, places, period)))

    return router
