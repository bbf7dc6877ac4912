"""`homes` and `regions`: their accuracy, and their speed beside replaying the same check-ins.

usage: python bench/regions.py [accuracy | speed | plots]     (plots redraws the pictures in docs/images)
"""

import sys
import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

import tieflow
from harness import ROOT, SHARED, TIEFLOW, header, median_run, row, timed, workload
from servers.redis import RedisServer
from tieflow.studies.regions import estimates, message_habits, plant_migration, score_floating, stability

GOWALLA = SHARED / "data" / "gowalla-nyc"
FRIENDS = GOWALLA / "friends.tsv"
SIZES = range(5, 10)
SEEDS = range(10)
REPEATS = 3
COLOURS = ["#0072b2", "#e69f00", "#7f7f7f"]


def table(columns, rows):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for cells in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in cells)} |")


def new_york():
    store = tieflow.open(":memory:")
    store.ingest(GOWALLA / "checkins.tsv.gz")
    return store


def homes_by_size(store):
    """Per size of cell, the accuracy of listed friends, of inferred ties and of the most populous region."""
    found = {}
    for size in SIZES:
        listed, inferred = (tieflow.homes(store, f"h3:{size}", friends=one) for one in (FRIENDS, None))
        found[size] = listed.accuracy, inferred.accuracy, listed.baseline
    return found


def migration(seed=0, **planting):
    planted = plant_migration(seed=seed, **planting)
    habits = message_habits(planted.now, planted.at_home)
    return planted, habits, estimates(planted.now, planted.at_home, *habits)


def diffusions(matrix, count=200):
    """As in the paper's 6.3: each adds 1% to the weight, sent from one region much as it has sent before."""
    random, matrix = np.random.default_rng(0), matrix.toarray()
    for sender in random.choice(matrix.sum(axis=1).nonzero()[0], count):
        after, reached = matrix.copy(), matrix[sender].nonzero()[0]
        after[sender, reached] += random.multinomial(
            matrix.sum() // 100, random.dirichlet(matrix[sender, reached])
        )
        yield stability(matrix, after)


def accuracy():
    store = new_york()
    table(
        ["regions", "users", "friends P", "R", "F1", "inferred P", "R", "F1", "most populous F1"],
        [
            [f"h3:{size}", listed.users, *astuple(listed)[3:], *astuple(inferred)[3:], populous.f1]
            for size, (listed, inferred, populous) in homes_by_size(store).items()
        ],
    )
    rows = []
    for size in SIZES:
        listed, inferred = (tieflow.regions(store, f"h3:{size}", friends=one) for one in (FRIENDS, None))
        shuffled, forecast = f"{listed.shuffled.mean:.3f} ± {listed.shuffled.deviation:.3f}", listed.forecast
        figures = listed.social_entropy, inferred.modularity, forecast.dirichlet, forecast.proportional
        rows.append([f"h3:{size}", listed.modularity, shuffled, *figures])
    table(["regions", "Q", "shuffled", "social entropy", "Q of influence", "Dirichlet", "proportional"], rows)

    tests = list(diffusions(tieflow.regions(store, "h3:5", friends=FRIENDS).matrix()[0]))
    groups = {verdict: [test for test in tests if test.stable == verdict] for verdict in (True, False)}
    table(
        ["stable", "increments", "Q did not fall", "entropy did not rise"],
        [
            [
                verdict,
                len(own),
                sum(one.modularity_change >= 0 for one in own),
                sum(one.entropy_change <= 0 for one in own),
            ]
            for verdict, own in groups.items()
        ],
    )

    for affinity in (1, 0):
        runs = [migration(seed, affinity=affinity) for seed in SEEDS]
        scores = [[astuple(score_floating(one, p.people)) for one in found.values()] for p, _, found in runs]
        table(
            [f"affinity {affinity}", "correlation", "immigrant overlap", "emigrant overlap"],
            [[name, *means] for name, means in zip(runs[0][2], np.mean(scores, axis=0), strict=True)],
        )
        print(
            "\nlambda and chi, planted as 0.25 and 0.35:", np.mean([run[1] for run in runs], axis=0).round(2)
        )


def plots():
    figure = Figure((8, 3), layout="constrained")
    store = new_york()
    found = homes_by_size(store)
    for axes, measure in zip(figure.subplots(1, 2, sharey=True), ("precision", "recall"), strict=True):
        for at, label in enumerate(["listed friends", "inferred ties", "most populous region"]):
            figures = [getattr(found[size][at], measure) for size in SIZES]
            axes.plot([f"h3:{size}" for size in SIZES], figures, "o-", color=COLOURS[at], label=label)
        axes.set(title=measure, ylim=(0, 1))
    figure.axes[1].legend(frameon=False)
    save(figure, "homes")

    figure = Figure((8, 3.4), layout="constrained")
    both = figure.subplots(1, 2)
    for axes, friends in zip(both, (FRIENDS, None), strict=True):
        result = tieflow.regions(store, friends=friends)
        matrix, names = result.matrix()
        largest = [names.index(one.region) for one in result.regions[:20]]
        chance = np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) / matrix.sum()
        ratios = (matrix.toarray() / chance.clip(1e-12))[largest][:, largest]
        image = axes.imshow(ratios.clip(0.1), "RdBu_r", LogNorm(0.1, 10), extent=(0.5, 20.5, 20.5, 0.5))
        axes.set(
            title=f"{result.interactions}, Q = {result.modularity:.2f}",
            xticks=[1, 10, 20],
            yticks=[1, 10, 20],
        )
        axes.set(xlabel="receiving region, by population", ylabel="sending region")
    figure.colorbar(image, ax=both, label="weight over that expected by chance", format="%g")
    save(figure, "regions")

    figure = Figure((8, 3), layout="constrained")
    planted, _, found = migration()
    away = ~np.eye(len(planted.people), dtype=bool)
    for axes, (name, people) in zip(figure.subplots(1, 3, sharey=True), found.items(), strict=True):
        axes.scatter(planted.people[away], people[away], 6, COLOURS[0], alpha=0.5, linewidths=0)
        axes.axline((0, 0), slope=1, color=COLOURS[2], linewidth=0.8)
        correlation = score_floating(people, planted.people).correlation
        axes.set(title=f"{name.replace('_', ' ')}, r = {correlation:.2f}", xlabel="planted movers")
    figure.axes[0].set(ylabel="estimated movers")
    save(figure, "floating-population")


def save(figure, name):
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    (ROOT / "docs" / "images").mkdir(exist_ok=True)
    figure.savefig(ROOT / "docs" / "images" / f"{name}.png", dpi=100)


def speed():
    world = workload("world")
    with RedisServer() as server, tempfile.TemporaryDirectory() as folder:
        # The workload is 46 copies of the city, whose user ids are 200,000 apart.
        friends, pairs = Path(folder, "friends.tsv"), np.loadtxt(FRIENDS, int, skiprows=1)
        np.savetxt(friends, np.concatenate([pairs + 200_000 * copy for copy in range(46)]), "%d", "\t")
        replays = [
            timed(TIEFLOW, "replay", world, "--store", server.url, "--namespace", turn)
            for turn in range(REPEATS)
        ]
        replay = median_run(replays).seconds
        print()
        header()
        for study in ("homes", "regions"):
            for ties, flags in (("inferred", []), ("a friend list", ["--friends", friends])):
                command = TIEFLOW, study, "--store", server.url, "--namespace", 0, *flags
                run = median_run([timed(*command) for _ in range(REPEATS)])
                figures = f"{run.seconds:.1f} s and {run.peak_bytes / 1e9:.1f} GB; replay {replay:.1f} s"
                row(f"`{study}` on world, {ties}", figures, run.seconds / replay, at_most=1)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed, "plots": plots}[part]()
