"""`recommend` against Adamic/Adar for recall, and against networkx for speed, on two Foursquare cities.

`--all` adds the paper's four graphs and a third city, and redraws docs/images/recommend.png. It takes longer.
"""

import sys
import time

import networkx as nx
import numpy as np

import tieflow
import tieflow.friends
from harness import ROOT, SHARED, TIEFLOW, header, latencies, median_run, quantile, row, timed
from servers.redis import RedisServer
from tieflow.studies.recommend import METHODS, Links, evaluate
from tieflow.studies.recommend.affinity import Affinity
from tieflow.studies.recommend.methods import graph
from tieflow.studies.recommend.walk import RESTART

CITIES = {"kuala-lumpur": "Kuala Lumpur", "nyc": "New York"}
SPLIT, USERS_FOR_PLACES, USERS_TIMED = "2013-04-01", 2000, 10


def accuracy(client, folder, city, methods):
    results = {
        "friends": evaluate(client, later_friends=folder / "friends_new.csv", methods=methods),
        "places": evaluate(client, split=SPLIT, methods=methods, sample=USERS_FOR_PLACES),
    }
    for kind, result in results.items():
        near = result.new_links_within_two_hops / result.new_links
        row(
            f"{city}, {kind}",
            f"{result.users:,} users, {result.new_links:,} links, {near:.0%} within two hops",
        )
        for each in result.accuracies:
            figures = (
                f"recall {each.recall:.3f} (within {each.recall_within_two_hops:.3f}, beyond "
                f"{each.recall_beyond_two_hops:.3f}, pooled {each.pooled_recall:.3f}), AUC {each.auc:.2f}"
            )
            target = 1.2 if each.method == "default" else None
            row(f"{city}, {kind}: {each.method}", figures, each.recall / result.accuracies[-1].recall, target)
    return results


def untouched_city(client):
    """Gowalla has one friend list and played no part in choosing the default. A third of it is hidden."""
    folder = SHARED / "data" / "gowalla-nyc"
    client.ingest(folder / "checkins.tsv.gz")
    whole = tieflow.friends.listed(client, folder / "friends.tsv")[0].table()
    known = whole.filter(np.random.default_rng(0).random(len(whole)) < 2 / 3)
    result = evaluate(client, friends=known, later_friends=whole, methods=["default", "adamic-adar"])
    ours, theirs = (each.recall for each in result.accuracies)
    row("Gowalla New York, hidden friends", f"recall {ours:.3f} against {theirs:.3f}", ours / theirs)


def networkx_top_ten(network, links, affinity, user, **precision):
    """The ranking with networkx in place of the walk, and the seconds that its PageRank alone took."""
    start = time.perf_counter()
    shares = nx.pagerank(network, 1 - RESTART, {user: 1}, **precision)
    seconds = time.perf_counter() - start
    scores = affinity.scores(user, np.array([shares[other] for other in range(links.user_count)]))
    return links.history.user_ids.take(np.argsort(-scores, kind="stable")[:10]).to_pylist(), seconds


def speed(client, url, namespace):
    links = Links.load(client)
    matrix, start = graph(links, "friends", "default"), time.perf_counter()
    network = nx.from_scipy_sparse_array(matrix)
    building = time.perf_counter() - start
    affinity = Affinity(links, matrix.sum(axis=1)[: links.user_count])
    users = np.random.default_rng(0).choice(np.diff(links.visits.indptr).nonzero()[0], USERS_TIMED).tolist()
    ids = [links.history.user_ids[user].as_py() for user in users]
    found = [[each.id for each in tieflow.recommend(client, user).suggestions] for user in ids]
    ours = quantile(latencies(tieflow.recommend, [(client, user) for user in ids]), 0.5)
    first = quantile(
        latencies(tieflow.recommend, [(tieflow.open(url, namespace), user) for user in ids]), 0.5
    )
    # At its default tolerance networkx stops before the order has settled, so it is run both ways.
    for name, precision in {"converged": {"tol": 1e-12}, "default tolerance": {}}.items():
        tops, seconds = zip(
            *(networkx_top_ten(network, links, affinity, user, **precision) for user in users), strict=True
        )
        theirs, same = np.median(seconds), sum(a == b for a, b in zip(tops, found, strict=True))
        figures = f"{ours * 1e3:.1f} ms against {theirs * 1e3:.0f} ms; same top ten for {same} of {len(ids)}"
        row(f"one recommend against networkx, {name}; both graphs built", figures, theirs / ours, at_least=10)
    figures = f"{first:.2f} s from the store against {building + theirs:.2f} s from a matrix"
    row("the first one, which builds the graph", figures, (building + theirs) / first)
    command = [TIEFLOW, "recommend", ids[0], "--store", url, "--namespace", namespace]
    row("the whole command", f"{median_run([timed(*command) for _ in range(3)]).seconds:.2f} s")


def plot(results):
    from matplotlib.figure import Figure

    figure = Figure((9, 3.1), layout="constrained")
    for axes, kind in zip(figure.subplots(1, 2, sharey=True), ("friends", "places"), strict=True):
        for shift, colour, (city, found) in zip(
            (-0.2, 0.2), ("#0072b2", "#e69f00"), results.items(), strict=True
        ):
            recalls = [each.recall for each in found[kind].accuracies]
            axes.barh(np.arange(len(METHODS)) + shift, recalls, 0.4, color=colour, label=city)
        axes.set(yticks=range(len(METHODS)), yticklabels=METHODS, ylim=(len(METHODS) - 0.4, -0.6))
        axes.set(xlabel="recall at 10", title=f"New {kind}")
    figure.legend(*axes.get_legend_handles_labels(), frameon=False, loc="outside right upper")
    figure.savefig(ROOT / "docs" / "images" / "recommend.png", dpi=90)


if __name__ == "__main__":
    header()
    everything, results = "--all" in sys.argv, {}
    with RedisServer() as server:
        for name, city in CITIES.items():
            client, folder = tieflow.open(server.url, name), SHARED / "data" / f"foursquare-{name}"
            client.ingest(folder / "checkins.csv.gz")
            tieflow.friends.add(client, folder / "friends_old.csv")
            results[city] = accuracy(
                client, folder, city, METHODS if everything else ("default", "adamic-adar")
            )
        if everything:
            plot(results)
            untouched_city(tieflow.open(server.url, "gowalla"))
        speed(tieflow.open(server.url, "kuala-lumpur"), server.url, "kuala-lumpur")
