"""`fit`: each part of a model, and how it does on pairs that it did not learn from."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from tieflow.client import Client
from tieflow.evaluation.categories import Categories
from tieflow.evaluation.coverage import SHIPPED_NOTE, Coverage, load_parts
from tieflow.evaluation.fingerprints import fingerprint
from tieflow.evaluation.metrics import Ranking
from tieflow.evaluation.protocol import Part, Protocol, Split
from tieflow.fitting.decay import fit_decays
from tieflow.fitting.graph_strength import TARGETS, Target
from tieflow.fitting.orders import best_order, sweep_orders
from tieflow.fitting.regression import regress
from tieflow.fitting.result import Fit
from tieflow.fitting.strength import fit_strength
from tieflow.models import DEFAULT, Model, Variant
from tieflow.query import Query
from tieflow_state.arrays import Array
from tieflow_state.durations import Duration
from tieflow_state.errors import BadInput
from tieflow_state.scores import ebm
from tieflow_stream.times import Time

if TYPE_CHECKING:
    from tieflow_stream.reading import Source

_HELD_OUT = "The model learnt from the training part alone, and is judged on the other part."
_FOLDED = (
    "The model learnt from all pairs. For strength and R², each pair is predicted from pairs that share "
    "no user with it."
)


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
    listed_only: bool = False,
    since: Time | None = None,
    until: Time | None = None,
    timezone: str | None = None,
) -> Fit:
    """Fit a model to a friend list, or else to the stored one, and save it. That changes no score.

    With a `split`, the model learns from one part and is judged on the other. With none, it learns from
    everything, and is judged by learning again on folds that share no user with the pairs they predict.
    Without `q`, it takes the best of a sweep, if that clearly beats 0.1.
    `popularity` and `stays` are as for `evaluate`.
    """
    protocol = Protocol(min_cooccurrences, split, seed, listed_only)
    period = Query.of({"since": since, "until": until, "timezone": timezone}).period
    _check(client, Model(name, DEFAULT.q if q is None else q), target, save, replace)
    training, held_out, notes = load_parts(client, friends, protocol, period)
    chosen_semantics = Categories.gather(training.history, popularity, stays, stay_tau).semantics(semantics)

    orders = sweep_orders(training)
    unfitted = Model(name, best_order(orders) if q is None else float(q), semantics=chosen_semantics)
    known = _candidates(training, unfitted)
    unseen = known if held_out is training else _candidates(held_out, unfitted)
    with ThreadPoolExecutor(1) as background:
        learnt = background.submit(fit_strength, training, held_out)
        fitted = {each: regress(each, held_out, known, unseen) for each in TARGETS}
        decay, decay_among_others = fit_decays(training)
    (line, regression), (weights, strength, shipped_strength) = fitted[target], learnt.result()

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
    is_friend = held_out.are_friends(unseen["user"], unseen["other"])
    default_ebm = ebm(held_out.met, DEFAULT.scoring())[held_out.candidates(held_out.met)]
    return Fit(
        model,
        protocol,
        Coverage.of(held_out, is_friend),
        strength,
        shipped_strength,
        target,
        {each: regression for each, (_, regression) in fitted.items()},
        Ranking.of(default_ebm, is_friend).average_precision,
        orders,
        decay,
        decay_among_others,
        [*notes, _HELD_OUT if split else _FOLDED, *([SHIPPED_NOTE] if shipped_strength else [])],
    )


def _check(client: Client, model: Model, target: str, save: bool, replace: bool) -> None:
    """Refuses before the long work."""
    if target not in TARGETS:
        raise BadInput(f"cannot fit to {target!r}; choose one of {', '.join(TARGETS)}")
    if save and model.name == DEFAULT.name:
        raise BadInput("the default model cannot be replaced; choose another name")
    if save and not replace and model.name in client.models.names():
        raise BadInput(f"a model is already called {model.name!r}; give --name or --replace")


def _candidates(part: Part, model: Model) -> Array:
    is_default = model.q == DEFAULT.q and model.semantics is None
    ties = part.met if is_default else part.ties(model.scoring(), model.semantics)
    return ties.compress(part.candidates(ties))
