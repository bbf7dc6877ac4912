"""Connectedness against a count-only baseline, on a planted canteen and on Gowalla New York; and its speed.

`--plot` also redraws docs/images/connectedness.png.
"""

import sys
import time

import numpy as np
import pyarrow as pa

import tieflow
from harness import ROOT, SHARED, header, row, workload
from links.canteen import DAY, MIDNIGHT, Canteen
from servers.redis import RedisServer
from tieflow.friends import friend_graph
from tieflow.studies.connectedness.encounters import Encounters
from tieflow.studies.connectedness.features import FEATURES
from tieflow.studies.connectedness.labels import Labels, predicting
from tieflow.studies.connectedness.visits import Visits
from tieflow_state.durations import MINUTE_MS

GOWALLA = SHARED / "data" / "gowalla-nyc"
METHODS = {"chosen features": FEATURES, "count only": ("encounters",)}
SENSORS = {
    "noise": [{"noise": share} for share in (0, 0.2, 0.4, 0.6, 0.8)],
    "interval": [{"interval": minutes} for minutes in (1, 2, 5, 10, 20)],
}
MOMENTS = [day * DAY + minute for day in range(30) for minute in range(11 * 60, 14 * 60 + 1, 30)]
LEAST_PRESENT, LEAST_IN_COMPANY, SEEDS = 5, 20, 5


def visits_of(canteen, interval=1, noise=0.0):
    people, times_ms = canteen.detections(interval, noise)
    return Visits.of(np.zeros_like(people), people, times_ms, max(5, interval) * MINUTE_MS)


def canteen_errors(sensor, seed):
    """Per method, the RMS error of ties and of connectedness, for other people than were learnt from."""
    taught, tested = Canteen.generate(2 * seed), Canteen.generate(2 * seed + 1)
    labels, visits = Labels.read(taught.labels(), None), visits_of(tested, **sensor)
    met = np.unique(Encounters.by_place(visits, 1).sample(np.array(10**6)).pairs)
    first, second = met >> 32, met & 0xFFFFFFFF
    true_ties = tested.ties[visits.users[first], visits.users[second]]
    stays = tested.stays
    moments = [at for at in MOMENTS if ((stays[:, 1] <= at) & (at <= stays[:, 2])).sum() >= LEAST_PRESENT]
    samples = [
        Encounters.by_place(visits, 1, MIDNIGHT + at * MINUTE_MS).sample(np.array(10**6)) for at in moments
    ]
    truth, errors = np.array([tested.connectedness(at) for at in moments]), []
    for among in METHODS.values():
        regressor = labels.teach(visits_of(taught, **sensor), pa.array(taught.ids, pa.large_string()), among)
        score = predicting(regressor, visits)
        found = np.array([sample.averages(score)[0][0] for sample in samples])
        errors.append([rms(score(first, second) - true_ties), rms(found - truth)])
    return errors


def rms(differences):
    return np.sqrt(np.nanmean(differences**2))


def planted():
    curves = {}
    for name, sensors in SENSORS.items():
        curves[name] = np.array(
            [np.mean([canteen_errors(sensor, seed) for seed in range(SEEDS)], axis=0) for sensor in sensors]
        )
        for sensor, (ours, counts) in zip(sensors, curves[name], strict=True):
            figures = f"ties {ours[0]:.3f} against {counts[0]:.3f}; "
            figures += f"connectedness {ours[1]:.3f} against {counts[1]:.3f}"
            row(f"canteen, {name} {sensor[name]}: RMS error", figures, ours[0] / counts[0], at_most=1)
    return curves


def real(client):
    """Each busy place's connectedness without labels, and the share of its encounters between friends."""
    client.ingest(GOWALLA / "checkins.tsv.gz")
    fit = tieflow.connectedness(client, friends=GOWALLA / "friends.tsv").fit
    figures = f"{fit.error:.4f}; count only {fit.count_only_error:.4f}; constant {fit.constant_error:.4f}"
    row(f"Gowalla, {fit.pairs:,} pairs: 10-fold error", figures, fit.error / fit.count_only_error, at_most=1)
    history = client.history()
    friends = friend_graph(client, history, GOWALLA / "friends.tsv").matrix
    visits = Visits.of(history.places, history.users, history.times_ms, history.parameters.window_ms)
    sample = Encounters.by_place(visits, len(history.heads)).sample(np.array(10**6))
    shares = sample.averages(lambda a, b: friends[visits.users[a], visits.users[b]])[0]
    ranked = tieflow.connectedness(client, k=10**6, min_people=LEAST_IN_COMPANY).places
    found = np.array([place.connectedness for place in ranked])
    truth = shares[history.place_numbers(pa.array([place.place for place in ranked]))]
    figures = (
        f"correlation {np.corrcoef(found, truth)[0, 1]:.2f}; means {found.mean():.2f}, {truth.mean():.2f}"
    )
    row(f"Gowalla, {len(ranked)} places: no labels against the share of friends", figures)
    return found, truth


def speed(client, name):
    client.ingest(workload(name))
    places = client.places().sort_by([("checkins", "descending")])
    place = places["place"][0].as_py()
    history = client.history()
    times_ms = history.times_ms[history.places == history.place_numbers(pa.array([place]))]
    earlier = times_ms.searchsorted(times_ms - history.parameters.window_ms)
    busiest = int(times_ms[(np.arange(len(times_ms)) - earlier).argmax()])
    tieflow.connectedness(client, place, busiest)  # Makes the table of profiles behind strength.
    questions = {"moment": (place, busiest, None), "series": (place, None, "auto"), "ranking": (None,) * 3}
    for question, (where, at, every) in questions.items():
        start = time.perf_counter()
        found = tieflow.connectedness(client, where, at, every=every)
        size = f", {found.people:,} people, {found.encounters:,} encounters" if where else ""
        row(f"{name}: {question}", f"{time.perf_counter() - start:.2f} s{size}")


def plot(curves, found, truth):
    from matplotlib.figure import Figure

    figure = Figure((10, 3.1), layout="constrained")
    *panels, scatter = figure.subplots(1, 3)
    titles = {"noise": "share of detections lost", "interval": "minutes between polls"}
    for axes, (name, sensors) in zip(panels, SENSORS.items(), strict=True):
        for at, (method, colour) in enumerate(zip(METHODS, ["#0072b2", "#e69f00"], strict=True)):
            axes.plot([each[name] for each in sensors], curves[name][:, at, 0], "o-", c=colour, label=method)
        axes.set(xlabel=titles[name], ylabel="RMS error of ties", ylim=(0, None), title="Planted canteen")
    panels[0].legend(frameon=False, loc="lower right")
    scatter.plot([0, 1], [0, 1], c="#bbbbbb", lw=1)
    scatter.scatter(truth, found, s=12, c="#0072b2")
    scatter.set(xlabel="share of encounters between friends", ylabel="connectedness, no labels")
    scatter.set_title("Places of Gowalla New York")
    figure.savefig(ROOT / "docs" / "images" / "connectedness.png", dpi=90)


if __name__ == "__main__":
    header()
    with RedisServer() as server:
        results = planted(), *real(tieflow.open(server.url, "gowalla"))
        if "--plot" in sys.argv:
            plot(*results)
        for name in ("city", "stadium", "sensors"):
            speed(tieflow.open(server.url, name), name)
