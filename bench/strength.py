"""How well strength finds friends in a city that it never saw, and what it costs.

usage: python bench/strength.py [accuracy] [speed]     both by default
       python bench/strength.py ship                   train on all three cities, and write shipped.json

Gowalla: Cho, Myers and Leskovec, KDD 2011. Foursquare: Yang, Qu, Yang and Cudré-Mauroux, WWW 2019.
"""

import random
import sys
import time
from functools import partial

import msgspec
import numpy as np

import tieflow
from harness import SHARED, header, latencies, quantile, row, workload
from servers.redis import RedisServer
from tieflow import strength
from tieflow.evaluation.metrics import Calibration, Ranking, buckets
from tieflow.evaluation.protocol import Protocol
from tieflow.friends import friend_graph
from tieflow.pair_keys import ends_of, pair_keys
from tieflow.strength.prediction import HEAD, UNMET
from tieflow.strength.training import Sample, fit_head
from tieflow.strength.weights import SHIPPED_FILE, Head, Weights
from tieflow_state.durations import HOUR_MS
from tieflow_state.parameters import Scoring
from tieflow_state.scores import ebm

CITIES = {
    "Gowalla New York": ("gowalla-nyc/checkins.tsv.gz", "gowalla-nyc/friends.tsv"),
    "Foursquare New York": ("foursquare-nyc/checkins.csv.gz", "foursquare-nyc/friends_new.csv"),
    "Foursquare Kuala Lumpur": (
        "foursquare-kuala-lumpur/checkins.csv.gz",
        "foursquare-kuala-lumpur/friends_new.csv",
    ),
}
TERMS = {
    "alone": "private quiet close devotion haunts hurry range repeat",
    "met": "private quiet close lasting haunts repeat circle mutual rivals sociable",
    "unmet": "shared haunts circle mutual",
}
SOURCE = (
    "Gowalla New York (Cho, Myers and Leskovec, KDD 2011); Foursquare New York and Kuala Lumpur "
    "(Yang, Qu, Yang and Cudré-Mauroux, WWW 2019)"
)
RANDOM_PAIRS = 200_000
BLANK = Weights(HOUR_MS, *[Head(0, {})] * 3)


class City:
    def __init__(self, checkins, friends):
        with tieflow.open(":memory:") as client:
            client.ingest(SHARED / "data" / checkins)
            self.history = client.history()
            graph = friend_graph(client, self.history, SHARED / "data" / friends, infer=False)
        self.part = Protocol().parts(self.history, graph.matrix)[0]
        self.ties = self.part.met
        self.met = self.ties["user"], self.ties["other"]
        # A pair's own evidence does not depend on the weights that infer the graph.
        survey = strength.Survey.of(self.history, BLANK)
        self.nominees = survey.nominees
        self.nominated = self.sample(survey, *self.nominees)

    def sample(self, survey, a, b, stands_for=None):
        counts = np.ones(len(a)) if stands_for is None else stands_for
        return Sample(survey.features(a, b), self.part.are_friends(a, b), counts)

    def unmet(self, survey):
        """All friends and nominees who never met, and random pairs that stand for everyone else."""
        users = len(self.history.user_ids)
        listed = np.union1d(pair_keys(*self.part.friendships), pair_keys(*self.nominees))
        a, b = np.random.default_rng(0).integers(users, size=(2, RANDOM_PAIRS))
        drawn = np.setdiff1d(pair_keys(a, b)[a != b], listed)
        each = (users * (users - 1) / 2 - len(listed)) / len(drawn)
        keys, stands_for = np.append(listed, drawn), np.repeat([1, each], [len(listed), len(drawn)])
        sample = self.sample(survey, *ends_of(keys), stands_for)
        return sample.where(sample.matrix[:, HEAD] == UNMET)


def train(cities):
    """`alone` comes first, because it infers the graph that the other heads read."""
    alone = fit_head(TERMS["alone"].split(), [city.nominated for city in cities])
    surveys = [(city, strength.Survey.of(city.history, Weights(HOUR_MS, *[alone] * 3))) for city in cities]
    met = fit_head(TERMS["met"].split(), [city.sample(survey, *city.met) for city, survey in surveys])
    unmet = fit_head(TERMS["unmet"].split(), [city.unmet(survey) for city, survey in surveys])
    return Weights(HOUR_MS, alone, met, unmet, SOURCE)


def accuracy():
    cities = {name: City(*files) for name, files in CITIES.items()}
    header()
    for name, city in cities.items():
        weights = train([other for other in cities.values() if other is not city])
        matrix, labels, _ = city.sample(strength.Survey.of(city.history, weights), *city.met)
        unseen = strength.predict(weights, matrix)

        def refit(known, scored, matrix=matrix, labels=labels, weights=weights):
            return strength.predict(
                strength.train(matrix[known], labels[known], prior=weights), matrix[scored]
            )

        refitted = city.part.out_of_fold(*city.met, refit)
        ours, theirs = (
            Ranking.of(scores, labels).average_precision for scores in (unseen, ebm(city.ties, Scoring()))
        )
        figures = f"{ours:.3f}; EBM {theirs:.3f}; {labels.sum():,} friends in {len(labels):,} pairs"
        if name.startswith("Gowalla"):
            row(f"{name}, average precision", figures, ours, at_least=0.8)
        else:
            row(f"{name}, average precision against EBM's", figures, ours / theirs, at_least=1.5)
        for label, scores, target in (("calibration error", unseen, None), ("after a refit", refitted, 0.05)):
            found = Calibration.of(buckets(scores, labels))
            precision = Ranking.of(scores, labels).average_precision
            figures = f"{found.error_from_a_tenth:.3f} from 0.1 up; average precision {precision:.3f}"
            row(label, figures, found.error, at_most=target)


def ship():
    weights = train([City(*files) for files in CITIES.values()])
    SHIPPED_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(weights), indent=1) + b"\n")


def speed():
    header()
    for name in ("dense", "world"):
        with RedisServer() as server, tieflow.open(server.url) as client:
            checkins = client.ingest(workload(name)).new
            ties = client.ties()
            ties = ties.take(random.Random(0).sample(range(len(ties)), 2000))
            pairs = list(zip(ties["a"].to_pylist(), ties["b"].to_pylist(), strict=True))
            before = server.client.info("memory")["used_memory"]
            table = seconds(strength.refresh, client)
            grown = server.client.info("memory")["used_memory"] - before
            row(
                f"making the profiles of `{name}`",
                f"{table:.1f} s; {grown / checkins:.0f} bytes per check-in",
            )
            plain, strong = (
                quantile(latencies(partial(client.pair, strength=asked), pairs), 0.5)
                for asked in (False, True)
            )
            figures = f"{strong * 1e6:,.0f} µs; without {plain * 1e6:,.0f} µs"
            row("`pair` with strength, median", figures, strong / plain, at_most=3)
            each = seconds(client.pairs, pairs) / len(pairs)
            row("`pairs`, per pair, against `pair`", f"{each * 1e6:,.0f} µs", each / plain)
            ranking = quantile(latencies(client.top, [(a, "strength") for a, _ in pairs[:200]]), 0.5)
            row("`top USER --by strength`, median", f"{ranking * 1e6:,.0f} µs")
            plain, strong = (seconds(client.ties, strength=asked) for asked in (False, True))
            row("`ties` with strength", f"{strong:.1f} s; without {plain:.1f} s", strong / plain)
            row("`seeds -k 10`", f"{seconds(tieflow.seeds, client, 10):.1f} s")


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    for section in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "speed": speed, "ship": ship}[section]()
