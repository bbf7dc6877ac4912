"""The Python API: `tieflow.open` and the object that it gives."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, overload

from tieflow import rankings, reports
from tieflow.asking import Asker
from tieflow.models import Shelf, place_weights
from tieflow.pairs import Detail, Pair, Strength, require_two
from tieflow.query import Query, QueryOptions
from tieflow_state.durations import Duration, duration_ms
from tieflow_state.errors import BadInput, UnknownUser
from tieflow_state.store import Store
from tieflow_stream.ids import clean_id
from tieflow_stream.times import Time, time_ms

# Queries start faster without Arrow and the readers, so those are imported where they are used.
if TYPE_CHECKING:
    import pyarrow as pa

    from tieflow.tables import Kind
    from tieflow_state.history import History
    from tieflow_stream.agents import Observer
    from tieflow_stream.reading import Source
    from tieflow_stream.replay import Replayed
    from tieflow_stream.writer import Writer

Id = str | int


def open(
    store: str | os.PathLike[str] | None = None,
    namespace: str = "default",
    *,
    window: Duration | None = None,
    half_life: Duration | None = None,
    span: Duration | None = None,
    resolution: Duration | None = None,
    shards: int | None = None,
    scheme: str | None = None,
) -> "Client":
    """Open a Redis URL, a file or `":memory:"`; by default $TIEFLOW_STORE, or else `tieflow.db`.

    The first write creates the store with the given parameters. Later writes must agree with them.
    """
    durations = {"window_ms": window, "half_life_ms": half_life, "span_ms": span, "resolution_ms": resolution}
    parameters = {name: duration_ms(value) for name, value in durations.items() if value is not None}
    if shards is not None:
        parameters["shards"] = shards
    location = os.environ.get("TIEFLOW_STORE", "tieflow.db") if store is None else os.fspath(store)
    return Client(Store(location, namespace), parameters, scheme)


class Client:
    """One data set. Queries may come from several threads, and run while others write."""

    def __init__(self, store: Store, parameters: dict[str, int], scheme: str | None) -> None:
        self.store = store
        self.models = Shelf(store)
        self.wanted_parameters = parameters
        self.wanted_scheme = scheme
        self.asker = Asker(store)

    def ingest(
        self,
        source: "Source",
        *,
        venues: "Source | None" = None,
        speed: str | float | None = None,
        **reading: Any,
    ) -> "Replayed":
        """Add check-ins from paths, a pandas, polars or Arrow table, or (user, place, time) tuples.

        `reading` takes the fields of `ReadOptions`, such as `columns` and `timezone`.
        """
        from tieflow_stream.pacing import speed_factor
        from tieflow_stream.reading import CheckinSource, ReadOptions, read_venues
        from tieflow_stream.replay import replay

        factor = None if speed is None else speed_factor(speed)
        checkins = CheckinSource(source, ReadOptions(**reading))
        with self.writer(None if venues is None else read_venues(venues)) as writer:
            return replay(checkins, writer, factor)

    def writer(self, venues: "pa.Table | None" = None, observer: "Observer | None" = None) -> "Writer":
        from tieflow_stream.writer import Writer

        return Writer(self.store, self.wanted_parameters, self.wanted_scheme, venues, observer)

    def pair(
        self,
        a: Id,
        b: Id,
        *,
        strength: Strength = False,
        geoso: bool = False,
        explain: bool = False,
        **options: Unpack[QueryOptions],
    ) -> Pair:
        """The scores of any two known users. `explain` adds each place's part, and strength's reasons."""
        ids = require_two(clean_id(a), clean_id(b))
        (answer,) = self.asker.pairs(ids, self.query(options), Detail(strength, geoso, explain))
        if isinstance(answer, UnknownUser):
            raise answer
        return answer

    def pairs(
        self,
        many: Iterable[tuple[Id, Id]],
        *,
        strength: Strength = False,
        geoso: bool = False,
        **options: Unpack[QueryOptions],
    ) -> list[Pair | UnknownUser | BadInput]:
        """`pair` of each, in order. A pair that cannot be scored gets its error as its item."""
        query, ids = self.query(options), []
        refusals: list[BadInput | None] = []
        for a, b in many:
            try:
                ids += require_two(clean_id(a), clean_id(b))
                refusals.append(None)
            except BadInput as error:
                refusals.append(error)
        answers = iter(self.asker.pairs(ids, query, Detail(strength, geoso)))
        return [refusal or next(answers) for refusal in refusals]

    @overload
    def top(
        self, user: Id, by: rankings.By = "ebm", k: int = 10, **options: Unpack[QueryOptions]
    ) -> list[rankings.RankedUser]: ...

    @overload
    def top(
        self, user: None = None, by: rankings.By = "ebm", k: int = 10, **options: Unpack[QueryOptions]
    ) -> list[rankings.RankedUser] | list[rankings.RankedPair]: ...

    def top(
        self, user: Id | None = None, by: rankings.By = "ebm", k: int = 10, **options: Unpack[QueryOptions]
    ) -> list[rankings.RankedUser] | list[rankings.RankedPair]:
        """A user's closest ties, leaders or followers. With no user, those of the whole store."""
        rankings.check_ranking(by, k)
        query = self.query(options)
        if by == "strength":
            window_ms = self.store.read(lambda view: view.manifest.parameters.window_ms)
            if objection := query.strength_weights.objection(window_ms):
                raise BadInput(objection)
        if user is not None:
            return self.asker.top(clean_id(user), by, k, query)
        from tieflow_state.network import Network

        history = self.history(**options)
        if by in ("leaders", "followers"):
            return rankings.top_users(Network(history), by, k, query)
        return rankings.top_pairs(
            Network(history, place_weights(history, query.model.semantics)), by, k, query
        )

    def place(self, place: Id, at: Time | None = None) -> reports.Place:
        """A place's counts and entropy, and who is there `at` a time or else at the latest check-in."""
        at_ms = None if at is None else time_ms(at)
        return self.store.read(lambda view: reports.report_place(view, clean_id(place), at_ms))

    def status(self) -> reports.Status:
        return self.store.read(lambda view: reports.report_status(self.store, view))

    def query(self, options: QueryOptions) -> Query:
        """The period, model and weights that some options stand for in this store."""
        return Query.of(options, self.models.chosen(options.get("model")))

    def history(self, **options: Unpack[QueryOptions]) -> "History":
        from tieflow_state.history import History

        return History.load(self.store, Query.of(options).period)

    def export(self, kind: "Kind", out: str | os.PathLike[str], **options: Any) -> int:
        """Write a table to a .parquet, .csv or .graphml file, in bounded memory. Returns its row count."""
        from tieflow import exporting

        exporting.check_target(kind, Path(out))
        return exporting.write(kind, iter(self._batches(kind, **options)), Path(out))

    def ties(self, **options: Any) -> "pa.Table":
        """Every pair that met. Also takes `min`, `top_per_user`, `every`, `strength` and `geoso`."""
        return self._table("ties", options)

    def influence(self, **options: Any) -> "pa.Table":
        """Every leader's influence on each follower. `probability` adds `influence_probability`."""
        return self._table("influence", options)

    def places(self, **options: Any) -> "pa.Table":
        return self._table("places", options)

    def checkins(self, **options: Any) -> "pa.Table":
        return self._table("checkins", options)

    def cooccurrences(self, **options: Any) -> "pa.Table":
        return self._table("cooccurrences", options)

    def doublets(self, **options: Any) -> "pa.Table":
        return self._table("doublets", options)

    def drop(self) -> None:
        """Remove this namespace, and nothing else."""
        self.store.drop()

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tieflow {self.store.name}>"

    def _batches(
        self,
        kind: "Kind",
        min: float | None = None,
        top_per_user: int | None = None,
        every: Duration | None = None,
        geoso: bool = False,
        strength: bool = False,
        probability: bool = False,
        **options: Unpack[QueryOptions],
    ) -> Iterable["pa.RecordBatch"]:
        from tieflow import tables

        query, history = self.query(options), self.history(**options)
        if strength and (objection := query.strength_weights.objection(history.parameters.window_ms)):
            logging.getLogger("tieflow").warning(objection)
        selection = tables.Selection(query, min, top_per_user, geoso, strength, probability)
        if every is None:
            return tables.batches(kind, history, selection)
        return tables.batches_by_period(kind, history, selection, query.period, duration_ms(every))

    def _table(self, kind: "Kind", options: dict[str, Any]) -> "pa.Table":
        import pyarrow as pa

        from tieflow.tables import plain

        return pa.Table.from_batches(map(plain, self._batches(kind, **options)))
