"""Whole networks and listings as streams of Arrow batches, with ids as dictionary columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from tieflow import strength
from tieflow.models import place_weights
from tieflow.query import Query
from tieflow_state.arrays import Array
from tieflow_state.columns import TIMESTAMP, to_arrow, to_numpy
from tieflow_state.durations import DAY_MS
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_state.network import CHUNK_ROWS, Network
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.ranking import best_per_user
from tieflow_state.scores import TIE, ebm, geoso_distance, influence_probability

Kind = Literal["ties", "influence", "places", "checkins", "cooccurrences", "doublets"]
Columns = dict[str, pa.Array]


@dataclass(frozen=True)
class Selection:
    query: Query
    least: float | None = None
    """The lowest EBM of a tie, influence of a pair, or count of check-ins of a place."""
    top_per_user: int | None = None
    geoso: bool = False
    strength: bool = False
    probability: bool = False


def batches(kind: Kind, history: History, selection: Selection) -> Iterator[pa.RecordBatch]:
    """At least one batch, so that even an empty result has columns."""
    if kind not in _LISTINGS:
        raise BadInput(f"cannot export {kind!r}; choose one of {', '.join(_LISTINGS)}")
    if selection.top_per_user is not None and (
        selection.top_per_user < 1 or kind not in ("ties", "influence")
    ):
        raise BadInput("top-per-user is a number from 1 up, for ties or influence")
    if selection.least is not None and kind not in ("ties", "influence", "places"):
        raise BadInput("min is for ties, influence or places")
    if (selection.strength or selection.geoso) and kind != "ties":
        raise BadInput("strength and geoso are for ties")
    if selection.probability and kind != "influence":
        raise BadInput("probability is for influence")
    return map(pa.record_batch, _LISTINGS[kind](history, selection))


def batches_by_period(
    kind: Kind, history: History, selection: Selection, whole: Period, length_ms: int
) -> Iterator[pa.RecordBatch]:
    """One result per period, told apart by `period_start` and `period_end`."""
    if length_ms < 1:
        raise BadInput("every must be at least 1ms")
    start_ms = whole.since_ms
    if start_ms == ALL_TIME.since_ms and len(history.times_ms):
        start_ms = int(history.times_ms.min()) // min(length_ms, DAY_MS) * min(length_ms, DAY_MS)
    for period, part in history.periods(start_ms, length_ms) if len(history.times_ms) else [(whole, history)]:
        for batch in batches(kind, part, selection):
            bounds = {"period_start": period.since_ms, "period_end": min(period.until_ms, whole.until_ms)}
            for at, (name, time_ms) in enumerate(bounds.items()):
                batch = batch.add_column(at, name, to_arrow(np.full(len(batch), time_ms), TIMESTAMP))
            yield batch


def plain(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The same batch with text in place of dictionaries."""
    columns = [
        column.dictionary_decode().cast(pa.string()) if pa.types.is_dictionary(column.type) else column
        for column in batch.columns
    ]
    return pa.record_batch(columns, names=batch.schema.names)


def _ties(history: History, selection: Selection) -> Iterator[Columns]:
    network = Network(history, place_weights(history, selection.query.model.semantics))
    scoring, k = selection.query.scoring, selection.top_per_user
    strengths = _strengths(history, selection.query.strength_weights) if selection.strength else None
    chunks = network.ties(scoring, both_ways=k is not None, geoso=selection.geoso)
    if k is not None:
        chunks = _once(
            ties[best_per_user(ties["user"], ebm(ties, scoring), k, ties["other"])] for ties in chunks
        )
    for ties in chunks:
        if selection.least is not None:
            ties = ties[ebm(ties, scoring) >= selection.least]
        columns = {"a": _named(ties["user"], history.user_ids), "b": _named(ties["other"], history.user_ids)}
        columns |= _fields(ties, "cooccurrences", "places", "diversity", "weighted_frequency")
        columns["ebm"] = to_arrow(ebm(ties, scoring))
        if strengths:
            columns["strength"] = strengths(ties)
        if selection.geoso:
            columns["geoso_distance"] = to_arrow(geoso_distance(ties, network.peak_squares()))
        yield columns


def _strengths(history: History, weights: strength.Weights) -> Callable[[Array], pa.Array]:
    if weights.objection(history.parameters.window_ms):
        return lambda ties: pa.nulls(len(ties), pa.float64())
    survey = strength.Survey.of(history)
    return lambda ties: to_arrow(survey.strengths(weights, ties["user"], ties["other"]))


def _once(chunks: Iterator[Array]) -> Iterator[Array]:
    """Ties that may come from either end, each once with the lesser user first."""
    ties = np.concatenate([np.empty(0, TIE), *chunks])
    ties["user"], ties["other"] = (
        np.minimum(ties["user"], ties["other"]),
        np.maximum(ties["user"], ties["other"]),
    )
    yield ties[np.unique(ties["user"].astype(np.int64) << 32 | ties["other"], return_index=True)[1]]


def _influence(history: History, selection: Selection) -> Iterator[Columns]:
    for pairs in Network(history).influences(selection.query.scoring):
        if selection.least is not None:
            pairs = pairs[pairs["influence"] >= selection.least]
        if selection.top_per_user is not None:
            pairs = pairs[
                best_per_user(pairs["user"], pairs["influence"], selection.top_per_user, pairs["other"])
            ]
        leaders, followers = (_named(pairs[end], history.user_ids) for end in ("user", "other"))
        columns = {"leader": leaders, "follower": followers, **_fields(pairs, "influence")}
        if selection.probability:
            columns["influence_probability"] = to_arrow(influence_probability(pairs["influence"]))
        yield columns


def _places(history: History, selection: Selection) -> Iterator[Columns]:
    places = (history.heads["checkins"] >= max(1, selection.least or 0)).nonzero()[0]
    entropy = history.entropies[places]
    yield {
        "place": _named(places, history.place_ids),
        **_fields(history.heads[places], "checkins", "visitors"),
        "entropy": to_arrow(entropy),
        "effective_visitors": to_arrow(np.exp(entropy)),
        **_details(history, places),
    }


def _checkins(history: History, _: Selection) -> Iterator[Columns]:
    for start in range(0, max(1, len(history.users)), CHUNK_ROWS):
        rows = np.arange(start, min(start + CHUNK_ROWS, len(history.users)))
        places = history.offsets.searchsorted(rows, "right") - 1
        yield {
            "user": _named(history.users[rows], history.user_ids),
            "place": _named(places, history.place_ids),
            "time": to_arrow(history.times_ms[rows], TIMESTAMP),
            **_details(history, places),
        }


def _cooccurrences(history: History, _: Selection) -> Iterator[Columns]:
    return (_meetings(history, "a", "b", *ends) for ends in Network(history).cooccurrences())


def _doublets(history: History, _: Selection) -> Iterator[Columns]:
    return (_meetings(history, "leader", "follower", *ends) for ends in Network(history).doublets())


def _meetings(history: History, first: str, second: str, earlier: Array, later: Array) -> Columns:
    return {
        first: _named(earlier["user"], history.user_ids),
        second: _named(later["user"], history.user_ids),
        "place": _named(earlier["place"], history.place_ids),
        f"{first}_time": to_arrow(earlier["time"], TIMESTAMP),
        f"{second}_time": to_arrow(later["time"], TIMESTAMP),
    }


def _details(history: History, places: Array) -> Columns:
    degrees = {name: history.heads[name][places] for name in ("lat", "lon")}
    columns = {name: to_arrow(values, valid=~np.isnan(values)) for name, values in degrees.items()}
    for name, labels in history.labels.items():
        numbers = to_numpy(labels.indices, np.int32, null=-1)[places]
        columns[name] = _named(numbers, labels.dictionary, valid=numbers >= 0)
    return columns


def _named(numbers: Array, ids: pa.Array, valid: Array | None = None) -> pa.Array:
    return pa.DictionaryArray.from_arrays(to_arrow(numbers.astype(np.int32), valid=valid), ids, safe=False)


def _fields(records: Array, *names: str) -> Columns:
    return {name: to_arrow(records[name]) for name in names}


_LISTINGS: dict[str, Callable[[History, Selection], Iterator[Columns]]] = {
    "ties": _ties,
    "influence": _influence,
    "places": _places,
    "checkins": _checkins,
    "cooccurrences": _cooccurrences,
    "doublets": _doublets,
}
