"""The connectedness of one place, from that place and its visitors alone."""

from datetime import UTC
from typing import TYPE_CHECKING

import numpy as np

from tieflow.query import moment
from tieflow.reports import now_ms, read_place
from tieflow.strength.bulk import strengths
from tieflow.studies.connectedness.encounters import Encounters, Scorer
from tieflow.studies.connectedness.request import Request, measure
from tieflow.studies.connectedness.results import Connectedness, Step
from tieflow.studies.connectedness.visits import Visits
from tieflow_state.arrays import Array, Ragged, distinct
from tieflow_state.durations import DAY_MS, Duration, duration_ms, duration_text, round_step_ms
from tieflow_state.errors import BadInput
from tieflow_state.parameters import ALL_TIME, Period
from tieflow_state.places import Labels
from tieflow_state.store import View
from tieflow_state.timeline import TIME, USER
from tieflow_state.users import ids_of
from tieflow_stream.times import MILLISECOND, zone_named

if TYPE_CHECKING:
    from tieflow.client import Client

MOST_STEPS = 10_000


def one_place(client: "Client", place: str, request: Request, every: Duration | None) -> Connectedness:
    name, at_ms, ids, visits = client.store.read(lambda view: _read(view, place, request, every is None))
    steps = None if every is None else _steps(visits, request, every)

    def strength(first: Array, second: Array) -> Array:
        return strengths(client, request.options, ids, visits.users[first], visits.users[second])

    score: Scorer = strength
    fit = None
    if request.labels:
        from tieflow_state.columns import to_strings

        score, fit = request.learnt(visits, to_strings(Ragged.of_bytes([text.encode() for text in ids])))
    sizes = np.array(request.sample)
    whole = Encounters.by_place(visits, 1, at_ms)
    overall = measure(whole, whole.people(), sizes, score).of(0)
    if steps is None:
        return Connectedness(*overall, place, name, moment(at_ms or 0), None, None, fit)
    by_step = Encounters.by_step(visits, steps.start, steps.step, len(steps))
    figures = measure(by_step, by_step.people(), sizes, score)
    series = [Step(*figures.of(number), moment(since_ms)) for number, since_ms in enumerate(steps)]
    return Connectedness(*overall, place, name, None, _step_text(steps.step), series, fit)


def _read(
    view: View, place: str, request: Request, is_moment: bool
) -> tuple[str | None, int | None, list[str], Visits]:
    """The place's name, the moment asked about, its visitors' ids in order, and their visits."""
    archive, period = read_place(view, place), request.query.period
    gap_ms, at_ms = request.gap_ms(view.manifest.parameters), request.at_ms
    if is_moment and at_ms is None:
        at_ms = max(period.since_ms, min(now_ms(view), period.until_ms - 1))
    if at_ms is not None and not request.labels:
        period = Period(max(period.since_ms, at_ms - gap_ms), at_ms + 1)
    rows = archive.all_rows(period).values
    digests = distinct(rows[:, USER])
    found = ids_of(view, digests)
    # Numbered by id, because digests differ from store to store, and samples must not.
    order = sorted(range(len(found)), key=found.__getitem__)
    users = np.argsort(order)[digests.searchsorted(rows[:, USER])]
    kept = users >= found.count("")
    visits = Visits.of(np.zeros(kept.sum(), np.int64), users[kept], rows[kept, TIME], gap_ms)
    name = Labels.unpack(archive.places.packed_labels[0].tobytes()).name[1]
    return name or None, at_ms, [found[at] for at in order], visits


def _steps(visits: Visits, request: Request, every: Duration) -> range:
    """When each step begins: counted from `since`, or else from a midnight."""
    period, first_ms, last_ms = request.query.period, 0, -1
    if len(visits.starts_ms):
        first_ms, last_ms = int(visits.starts_ms.min()), min(int(visits.ends_ms.max()), period.until_ms - 1)
    step_ms = round_step_ms(last_ms - first_ms) if every == "auto" else duration_ms(every)
    origin_ms = period.since_ms
    if not 0 < step_ms <= 1 << 42:
        raise BadInput(f"a step must be from 1ms to 100 years, not {every}")
    if origin_ms == ALL_TIME.since_ms:
        local = moment(first_ms).astimezone(zone_named(request.options.get("timezone")))
        origin_ms = first_ms - (first_ms + (local.replace(tzinfo=UTC) - local) // MILLISECOND) % DAY_MS
    steps = range(first_ms - (first_ms - origin_ms) % step_ms, last_ms + 1, step_ms)
    if len(steps) > MOST_STEPS:
        raise BadInput(f"that makes {len(steps):,} steps, and {MOST_STEPS:,} is the most; choose longer ones")
    return steps if len(visits.starts_ms) else steps[:0]


def _step_text(step_ms: int) -> str:
    return duration_text(step_ms) if step_ms % DAY_MS else f"{step_ms // DAY_MS}d"
