"""What each endpoint takes, and its limits. A misspelt parameter is refused, never ignored."""

from enum import Enum, auto
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from tieflow.pairs import Strength
from tieflow.rankings import By
from tieflow.studies.recommend import Kind, Method
from tieflow_state.parameters import MAX_Q, Direction
from tieflow_stream.checkins import MAX_ID_BYTES

MOST_BODY_BYTES = 1 << 20
MOST_PAIRS = 1000
MOST_RESULTS = 1000
MOST_TIMELINES = 20
MOST_SAMPLED = 1000

Text = Annotated[str, Field(min_length=1, max_length=MAX_ID_BYTES)]
User = Annotated[Text, Field(description="A user's id.")]
PlaceId = Annotated[Text, Field(description="A place's id.")]
Count = Annotated[int, Field(ge=1, le=MOST_RESULTS, description="How many to give.")]
Weight = Annotated[float, Field(ge=-1e9, le=1e9)]


def _optional(description: str, **limits: Any) -> Any:
    return Field(None, description=description, **limits)


class Cost(Enum):
    INSTANT = auto()
    QUICK = auto()
    SOMETIMES_LONG = auto()
    WHOLE_STORE = auto()


class Asked(BaseModel):
    """Its fields have the names of the library's arguments."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @property
    def cost(self) -> Cost:
        return Cost.QUICK


class InPeriod(Asked):
    since: Text | None = _optional("Use only check-ins from this time on.")
    until: Text | None = _optional("Use only check-ins before this time.")
    timezone: Text | None = _optional("The zone of times that name none; UTC if left out.")

    def _cost_of(self, geoso: bool, strength: bool) -> Cost:
        """Both rest on figures about the whole store, which it keeps only for all time."""
        if (geoso or strength) and (self.since or self.until):
            return Cost.WHOLE_STORE
        return Cost.SOMETIMES_LONG if geoso or strength else Cost.QUICK


class Scored(InPeriod):
    model: Text | None = _optional("A saved model, instead of the one in use.")
    q: float | None = _optional("The order of diversity.", ge=0, le=MAX_Q)
    alpha: Weight | None = _optional("EBM's weight on diversity.")
    beta: Weight | None = _optional("EBM's weight on weighted frequency.")
    gamma: Weight | None = _optional("EBM's constant.")
    epsilon: Weight | None = _optional("Added to breadth in influence.")
    direction: Direction | None = _optional("Whether only who came first can lead at a place.")


class ScoredPairs(Scored):
    strength: Strength = Field(
        "if_ready", description="The chance of a tie. `true` surveys the whole store if that is needed."
    )
    geoso: bool = Field(False, description="Add GEOSO's distance and similarity.")

    @property
    def cost(self) -> Cost:
        return self._cost_of(self.geoso, self.strength is True)


class OnePair(ScoredPairs):
    a: User
    b: User
    explain: bool = Field(False, description="Add what each place contributed.")

    @property
    def cost(self) -> Cost:
        is_plain = not (self.since or self.until or self.geoso or self.explain or self.strength is True)
        return Cost.INSTANT if is_plain else super().cost


class ManyPairs(ScoredPairs):
    pairs: tuple[tuple[Text | StrictInt, Text | StrictInt], ...] = Field(
        max_length=MOST_PAIRS, description="Each is a list of two users.", examples=[[["ada1", "hana10"]]]
    )


class Ranking(Scored):
    user: Text | None = _optional("Leave out to rank the whole store.")
    by: By = Field("ebm", description="What to rank by.")
    k: Count = 10

    @property
    def cost(self) -> Cost:
        return (
            self._cost_of(self.by == "geoso_distance", self.by == "strength")
            if self.user
            else Cost.WHOLE_STORE
        )


class PlaceAt(Asked):
    place: PlaceId
    at: Text | None = _optional("Who was there then, not at the latest check-in.")


class Connecting(InPeriod):
    place: Text | None = _optional("Leave out to rank all places.")
    at: Text | None = _optional("Then, not at the latest check-in.")
    every: Text | None = _optional("A time series, in steps such as 1h, or auto.")
    gap: Text | None = _optional("The silence that ends a visit; by default the window.")
    sample: int = Field(
        1000, ge=2, le=MOST_SAMPLED, description="The most encounters to score for one figure."
    )
    min_people: int = Field(5, ge=0, le=10**9, description="Rank only places where so many had company.")
    model: Text | None = _optional("Take strength from this saved model.")
    k: Count = 10

    @property
    def cost(self) -> Cost:
        return self._cost_of(geoso=False, strength=True) if self.place else Cost.WHOLE_STORE


class Recommending(Asked):
    user: User
    kind: Kind = Field("friends", description="What to recommend.")
    method: Method = Field("default", description="The default walk, one of the paper's, or Adamic/Adar.")
    k: Count = 10

    @property
    def cost(self) -> Cost:
        return Cost.SOMETIMES_LONG


class WithLag(Asked):
    kafka: bool = Field(False, description="Ask the brokers, and add `lag` and `partitions`.")


class Searching(Asked):
    text: Text = Field(description="A part of a user's id, or of a place's id or name, in any case.")
    k: Count = 10


class InBox(Asked):
    south: float | None = _optional("Any edge leaves out the places that have no coordinates.", ge=-90, le=90)
    west: float | None = _optional("In degrees, like the other edges.", ge=-180, le=180)
    north: float | None = _optional("The greatest latitude.", ge=-90, le=90)
    east: float | None = _optional("The greatest longitude.", ge=-180, le=180)
    k: Count = 10

    def box(self) -> tuple[float, ...] | None:
        edges = [(self.south, -90), (self.west, -180), (self.north, 90), (self.east, 180)]
        if all(given is None for given, _ in edges):
            return None
        return tuple(farthest if given is None else given for given, farthest in edges)


class OfUser(Asked):
    user: User
    k: Count = 10


class OfPlace(Asked):
    place: PlaceId
    k: Count = 10


class AtPlaces(InPeriod):
    a: User
    b: User
    place: list[Text] = Field(
        min_length=1, max_length=MOST_TIMELINES, description="Repeat it for more places."
    )
