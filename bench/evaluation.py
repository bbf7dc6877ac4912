"""`evaluate` and `fit` on three cities: their speed, and the figures in the docs of both.

    python bench/evaluation.py [--walk2friends] [--plot docs/images/precision-recall.svg]

The embedding baseline adds several minutes a city.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import tieflow
from harness import SHARED, TIEFLOW, header, median_run, row, timed
from tieflow.evaluation.drawing import svg
from tieflow.models import popularities

CITIES = {
    "Gowalla New York": ("gowalla-nyc", "checkins.tsv.gz", "friends.tsv"),
    "Foursquare Kuala Lumpur": ("foursquare-kuala-lumpur", "checkins.csv.gz", "friends_new.csv"),
    "Foursquare New York": ("foursquare-nyc", "checkins.csv.gz", "friends_new.csv"),
}
GOWALLA, KUALA_LUMPUR, FOURSQUARE_NEW_YORK = CITIES


def files(city):
    folder, *names = CITIES[city]
    return [SHARED / "data" / folder / name for name in names]


def speed(folder):
    checkins, friends = files(KUALA_LUMPUR)
    commands = {
        "replay": [checkins],
        "evaluate": ["--friends", friends, "--html", folder / "report.html"],
        "fit": ["--friends", friends],
    }
    rounds = [
        [timed(TIEFLOW, name, *given, "--store", folder / f"{turn}.db") for name, given in commands.items()]
        for turn in range(3)
    ]
    replay, *others = map(median_run, zip(*rounds, strict=True))
    for name, run, most in zip(("evaluate --html", "fit"), others, (10, None), strict=True):
        figures = f"{run.seconds:.1f} s and {run.peak_bytes / 1e6:.0f} MB; replay {replay.seconds:.1f} s"
        row(f"`{name}` on Kuala Lumpur, to `replay`", figures, run.seconds / replay.seconds, at_most=most)


def table(title, results, figures):
    """`figures` turns one city's result into a value, or several, per row."""
    columns = {city: figures(result) for city, result in results.items()}
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        print(f"| {name} | {' | '.join(text(column.get(name)) for column in columns.values())} |")


def text(value):
    if isinstance(value, tuple):
        return " / ".join(map(text, value))
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else f"{value:,}"


def counts(result):
    names = "candidates", "candidate_friends", "friend_pairs"
    return {name: getattr(result.coverage, name) for name in names}


def ties(evaluation):
    return counts(evaluation) | {
        name: (each.average_precision, each.auc, each.all_pairs_auc) for name, each in evaluation.ties.items()
    }


def precisions(evaluation):
    return counts(evaluation) | {
        name: (each.average_precision, each.precision_at(0.7)) for name, each in evaluation.ties.items()
    }


def semantics(evaluation):
    return {name: each.average_precision for name, each in evaluation.semantics.items()}


def influence(evaluation):
    bands = [band for band in evaluation.filter_bands if band.low >= 0.5]
    return {
        name: (each.rank_correlation, each.error_shares[0]) for name, each in evaluation.influence.items()
    } | {
        "followship from 0.5: pairs / passing": (
            sum(band.pairs for band in bands),
            round(sum(band.pairs * (band.passing or 0) for band in bands)),
        )
    }


def fitted(fit):
    strength, by_q = fit.strength, {order.q: order.average_precision for order in fit.orders}
    rows = {
        "strength, average precision": strength.average_precision,
        "calibration error / from 0.1": (strength.calibration.error, strength.calibration.error_from_a_tenth),
        "default EBM": fit.default_ebm_average_precision,
        "q taken": fit.model.q,
        "diversity at q = 0 / 0.1 / 1 / 2": tuple(by_q[q] for q in (0, 0.1, 1, 2)),
    }
    for name, each in fit.regressions.items():
        rows[f"{name}: alpha / beta / R² / average precision"] = (
            each.alpha,
            each.beta,
            each.r_squared,
            each.average_precision,
        )
    for name, decay in (("friends", fit.decay), ("others", fit.decay_among_others)):
        rows[f"{name}: half-life / by chance / R² / power law's"] = (
            decay.half_life_hours,
            decay.chance_share,
            decay.r_squared,
            decay.power_law_r_squared,
        )
    return rows


def made_up_stays(store):
    """No real stays go with these categories, which are bare numbers."""
    random = np.random.default_rng(0)
    return [(category, f"{random.integers(481)}m") for category in popularities(store.history())]


def accuracy(walk2friends, plot):
    stores = {city: tieflow.open(":memory:") for city in CITIES}
    for city, store in stores.items():
        store.ingest(files(city)[0])

    def run(command, cities=CITIES, **options):
        return {city: command(stores[city], files(city)[1], **options) for city in cities}

    fits = run(tieflow.fit, save=False)
    for city, fit in fits.items():
        row(f"calibration error after `fit`, {city}", "", fit.strength.calibration.error, at_most=0.05)
    table("fit", fits, fitted)
    table("fit --split places", run(tieflow.fit, [GOWALLA], save=False, split="places"), fitted)
    by_longitude = {"split": "longitude", "min_cooccurrences": 2}
    table(f"fit, {by_longitude}", run(tieflow.fit, [GOWALLA], save=False, **by_longitude), fitted)

    plain = run(tieflow.evaluate, walk2friends=walk2friends)
    table("average precision / AUC / all pairs' AUC", plain, ties)
    table("met twice: average precision / at 0.7", run(tieflow.evaluate, min_cooccurrences=2), precisions)
    table(f"the same, {by_longitude}", run(tieflow.evaluate, [GOWALLA], **by_longitude), precisions)
    table("influence: rank correlation / within 0.1", run(tieflow.evaluate, split="places"), influence)
    with_stays = {
        city: tieflow.evaluate(stores[city], files(city)[1], stays=made_up_stays(stores[city]))
        for city in (KUALA_LUMPUR, FOURSQUARE_NEW_YORK)
    }
    table("semantics, with random stays of up to 8 h", with_stays, semantics)
    if plot:
        plot.write_bytes(svg(plain[KUALA_LUMPUR].drawings()["ties"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--walk2friends", action="store_true")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    header()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
    accuracy(arguments.walk2friends, arguments.plot)
