"""`evaluate`: every method on the same pairs."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Unpack

import numpy as np

from tieflow.client import Client
from tieflow.evaluation.baselines.cranshaw import cranshaw
from tieflow.evaluation.baselines.li import trajectory_similarity
from tieflow.evaluation.baselines.meetings import Meetings
from tieflow.evaluation.baselines.pgt import pgt
from tieflow.evaluation.baselines.walk2friends import require_gensim
from tieflow.evaluation.baselines.walk2friends import walk2friends as embedding_cosines
from tieflow.evaluation.categories import Categories
from tieflow.evaluation.coverage import SHIPPED_NOTE, Coverage, load_parts
from tieflow.evaluation.fingerprints import found_in
from tieflow.evaluation.influence import compare_influence, filter_bands
from tieflow.evaluation.metrics import Calibration
from tieflow.evaluation.pairs import JudgedPairs, TieResult
from tieflow.evaluation.protocol import Part, Protocol, Split
from tieflow.evaluation.result import Evaluation
from tieflow.models import place_weights
from tieflow.query import QueryOptions
from tieflow.strength import Survey
from tieflow_state.arrays import Array
from tieflow_state.durations import Duration
from tieflow_state.parameters import Scoring
from tieflow_state.scores import ebm

if TYPE_CHECKING:
    from tieflow_stream.reading import Source

_SEEN_NOTE = (
    "This model was fitted on check-ins that are scored here, so its strength and EBM are not held out. "
    "Give fit and evaluate the same --split and --seed."
)


def evaluate(
    client: Client,
    friends: "Source | None" = None,
    *,
    min_cooccurrences: int = 1,
    split: Split | None = None,
    seed: int = 0,
    listed_only: bool = False,
    popularity: "Client | Source | None" = None,
    stays: "Source | None" = None,
    stay_tau: Duration = "89h",
    walk2friends: bool = False,
    **options: Unpack[QueryOptions],
) -> Evaluation:
    """Compare the methods on a friend list, or else on the stored one. Nothing in the store changes.

    With a `split`, only the part that `fit` holds out is scored. `popularity` is another store, or other
    check-ins, to take the popularity of categories from; `stays` is a table of their average stays.
    """
    protocol, query = Protocol(min_cooccurrences, split, seed, listed_only), client.query(options)
    if walk2friends:
        require_gensim()
    training, part, notes = load_parts(client, friends, protocol, query.period)
    categories = Categories.gather(training.history, popularity, stays, stay_tau)
    ties = part.ties(query.scoring, query.model.semantics, geoso=True)
    pairs = JudgedPairs.of(part, ties)
    weights, results = query.strength_weights, {}
    objection = weights.objection(part.history.parameters.window_ms)

    with ThreadPoolExecutor(1) as background:
        strengths = (
            None
            if objection
            else background.submit(lambda: Survey.of(part.history).strengths(weights, pairs.a, pairs.b))
        )
        influence = background.submit(compare_influence, part, query.scoring, ties, ebm(ties, query.scoring))
        bands = background.submit(filter_bands, part, query.scoring)
        similarities = background.submit(trajectory_similarity, part.history, pairs.a, pairs.b)
        meetings = Meetings.of(part.network)
        baselines = _compare_ties(part, ties, pairs, query.scoring, meetings)
        semantics = _compare_semantics(part, ties, pairs, query.scoring, meetings, categories)
    if strengths is None:
        notes.append(f"There is no row for strength: {objection}.")
    else:
        results["strength"] = pairs.judge(strengths.result(), is_probability=True)
        notes += [SHIPPED_NOTE] if query.model.strength is None else []
    results |= baselines | {"li": pairs.judge(similarities.result())}
    if walk2friends:
        results["walk2friends"] = pairs.judge(embedding_cosines(part, pairs.a, pairs.b))

    seen = found_in(part.history, part.members, str(query.model.notes.get("fingerprint", "")))
    return Evaluation(
        client.store.name,
        query.model.name,
        protocol,
        Coverage.of(part, pairs.is_friend[: pairs.candidate_count]),
        results,
        None if objection else Calibration.of(results["strength"].buckets),
        semantics,
        influence.result(),
        bands.result(),
        seen,
        [f"Model {query.model.name}. {notes[0]}", *([_SEEN_NOTE] if seen else []), *notes[1:]],
    )


def _compare_ties(
    part: Part, ties: Array, pairs: JudgedPairs, scoring: Scoring, meetings: Meetings
) -> dict[str, TieResult]:
    scores = {name: ties[name] for name in ("cooccurrences", "diversity", "weighted_frequency")} | {
        "ebm": ebm(ties, scoring),
        "geoso": ties["closeness"],
        # Whatever its constants, Crandall's probability rises with this number and depends on nothing else.
        "crandall": ties["places"],
        "pgt": pgt(part, meetings),
    }
    results = {method: pairs.judge(pairs.spread(values)) for method, values in scores.items()}
    results["cranshaw"] = pairs.judge(pairs.spread(cranshaw(part, ties, meetings)), is_probability=True)
    return results


def _compare_semantics(
    part: Part, ties: Array, pairs: JudgedPairs, scoring: Scoring, meetings: Meetings, categories: Categories
) -> dict[str, TieResult]:
    frequencies, ebms, ties = {}, {}, ties.copy()
    for variant in categories.variants if len(categories.variants) > 1 else ():
        weights = place_weights(part.history, categories.semantics(variant))
        ties["weighted_frequency"] = meetings.per_pair(np.add, weights[meetings.places])
        frequencies[f"weighted_frequency/{variant}"] = pairs.judge(pairs.spread(ties["weighted_frequency"]))
        ebms[f"ebm/{variant}"] = pairs.judge(pairs.spread(ebm(ties, scoring)))
    return frequencies | ebms
