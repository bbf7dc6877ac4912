"""`fit`: each part of a model, and how it does on pairs that it did not learn from."""

from typing import TYPE_CHECKING

from tieflow.client import Client
from tieflow.evaluation.categories import Categories
from tieflow.evaluation.coverage import Coverage, load_parts
from tieflow.evaluation.fingerprints import fingerprint
from tieflow.evaluation.metrics import Ranking, r_squared
from tieflow.evaluation.protocol import Part, Protocol, Split
from tieflow.fitting.decay import fit_decays
from tieflow.fitting.graph_strength import TARGETS, Target, graph_strength
from tieflow.fitting.regression import Line, sweep_orders
from tieflow.fitting.result import Fit, Regression
from tieflow.models import DEFAULT, Model, Variant, place_weights
from tieflow.query import Query
from tieflow_state.arrays import Array
from tieflow_state.durations import Duration
from tieflow_state.errors import BadInput
from tieflow_stream.times import Time

if TYPE_CHECKING:
    from tieflow_stream.reading import Source


def fit(
    client: Client,
    friends: "Source | None" = None,
    *,
    name: str = "fitted",
    save: bool = True,
    replace: bool = False,
    target: Target = "katz",
    q: float | None = None,
    semantics: Variant = "entropy",
    popularity: "Client | Source | None" = None,
    stays: "Source | None" = None,
    stay_tau: Duration = "89h",
    min_cooccurrences: int = 1,
    split: Split | None = None,
    seed: int = 0,
    since: Time | None = None,
    until: Time | None = None,
    timezone: str | None = None,
) -> Fit:
    """Fit a model to a friend list, or else to the stored one, and save it. That changes no score.

    With a `split`, the model learns from one part and is judged on the other. With none, it learns from
    everything, and is judged by learning again on folds that share no user with the pairs they predict.
    Without `q`, it takes the best of a sweep. `popularity` and `stays` are as for `evaluate`.
    """
    protocol = Protocol(min_cooccurrences, split, seed)
    period = Query.of({"since": since, "until": until, "timezone": timezone}).period
    _check(client, Model(name, DEFAULT.q if q is None else q), target, save, replace)
    training, held_out, notes = load_parts(client, friends, protocol, period)
    chosen_semantics = Categories.gather(training.history, popularity, stays, stay_tau).semantics(semantics)

    orders = sweep_orders(training)
    if q is None:
        q = max(orders, key=lambda order: (order.average_precision, -abs(order.q - DEFAULT.q))).q
    unfitted = Model(name, float(q), semantics=chosen_semantics)
    known = _candidates(training, unfitted)
    unseen = known if held_out is training else _candidates(held_out, unfitted)
    fitted = {each: _regress(each, held_out, known, unseen) for each in TARGETS}
    line, regression = fitted[target]
    decay, decay_among_others = fit_decays(training)
    weights, strength = None, None

    model = Model(
        name,
        unfitted.q,
        line.alpha,
        line.beta,
        line.gamma,
        line.diversity_range,
        line.weighted_frequency_range,
        chosen_semantics,
        weights,
        {
            "target": target,
            "held_out_r_squared": regression.r_squared,
            "half_life_hours": decay.half_life_hours,
            "span_hours": decay.span_hours,
            **vars(protocol),
            "fingerprint": fingerprint(training.history, training.members),
        },
    )
    if save:
        client.models.save(model)
    coverage = Coverage.of(held_out, held_out.are_friends(unseen["user"], unseen["other"]))
    regressions = {str(each): regression for each, (_, regression) in fitted.items()}
    notes.insert(1, _HELD_OUT if split else _FOLDED)
    return Fit(
        model, protocol, coverage, target, regressions, orders, decay, decay_among_others, strength, notes
    )


_HELD_OUT = "The model learned from the training part alone, and held-out figures are of the other part."
_FOLDED = "The model learned from all pairs. Held-out figures predict each pair from pairs that share no user with it."


def _check(client: Client, model: Model, target: str, save: bool, replace: bool) -> None:
    """Refuses before the long work."""
    if target not in TARGETS:
        raise BadInput(f"cannot fit to {target!r}; choose one of {', '.join(TARGETS)}")
    if save and model.name == DEFAULT.name:
        raise BadInput("the default model cannot be replaced; choose another name")
    if save and not replace and model.name in client.models.names():
        raise BadInput(f"a model is already called {model.name!r}; give --name or --replace")


def _candidates(part: Part, model: Model) -> Array:
    ties = part.ties(model.scoring(), place_weights(part.history, model.semantics))
    return ties[part.candidates(ties)]


def _regress(target: Target, held_out: Part, known: Array, unseen: Array) -> tuple[Line, Regression]:
    observed = graph_strength(target, held_out.friends, unseen["user"], unseen["other"])
    if known is unseen:
        line = Line.fit(known, observed)
        predicted = held_out.out_of_fold(
            known["user"],
            known["other"],
            lambda some, others: Line.fit(known.take(some), observed[some]).predict(known.take(others)),
        )
    else:
        line = Line.fit(known, graph_strength(target, held_out.friends, known["user"], known["other"]))
        predicted = line.predict(unseen)
    ranking = Ranking.of(predicted, held_out.are_friends(unseen["user"], unseen["other"]))
    return line, Regression(
        line.alpha, line.beta, line.gamma, r_squared(predicted, observed), ranking.average_precision
    )
