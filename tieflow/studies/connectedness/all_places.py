"""Places ranked by their connectedness."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from tieflow.query import moment
from tieflow.strength import Survey
from tieflow.studies.connectedness.encounters import Encounters
from tieflow.studies.connectedness.request import Request, measure
from tieflow.studies.connectedness.results import RankedPlace, Ranking
from tieflow.studies.connectedness.visits import Visits
from tieflow_state.arrays import Array
from tieflow_state.columns import to_arrow, to_numpy
from tieflow_state.history import History
from tieflow_state.places import Labels
from tieflow_state.ranking import best

if TYPE_CHECKING:
    from tieflow.client import Client


def all_places(client: "Client", request: Request, k: int, min_people: int) -> Ranking:
    history = History.load(client.store, request.query.period)
    # Most places of a large store have too few visitors to be ranked.
    rows = (history.heads["visitors"] >= (2 if request.labels else min_people))[history.places]
    checkins = history.places[rows], history.users[rows], history.times_ms[rows]
    visits = Visits.of(*checkins, request.gap_ms(history.parameters))

    def strength(first: Array, second: Array) -> Array:
        weights = request.query.strength_weights
        return Survey.of(history).strengths(weights, visits.users[first], visits.users[second])

    score, fit = request.learnt(visits, history.user_ids) if request.labels else (strength, None)
    encounters = Encounters.by_place(visits, len(history.heads), request.at_ms)
    sizes = np.where(encounters.people(in_company=True) >= min_people, request.sample, 0)
    figures = measure(encounters, encounters.people(), sizes, score)
    ranked = figures.sampled.nonzero()[0]
    by_id = to_numpy(pc.rank(history.place_ids.take(to_arrow(ranked))), np.int64)
    places = [
        RankedPlace(
            *figures.of(place),
            history.place_ids[place].as_py(),
            Labels.unpack(history.packed_labels[place].tobytes()).name[1] or None,
        )
        for place in ranked[best(figures.means[ranked], k, by_id)].tolist()
    ]
    return Ranking(None if request.at_ms is None else moment(request.at_ms), places, fit)
