"""How each place scheme changes EBM's average precision, against the true place ids.

    python bench/schemes.py FOLDER

FOLDER holds Gowalla New York: checkins.tsv.gz, friends.tsv and venues.tsv.

Schemes find different pairs that met, so there are two figures. `own` ranks a scheme's own pairs.
`common` ranks the pairs that met under any of the schemes, with those that a scheme misses tied last,
so that finding fewer friends is no advantage.

Gowalla's coordinates are the venue's own, which flatters the nearest venue. So each scheme also runs with
every check-in moved by seeded Gaussian noise, as a phone's fix would be.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.metrics import average_precision_score

import tieflow
from tieflow_stream.reading import CheckinSource, read_friends, read_venues

SPECS = ("h3:12", "h3:11", "h3:10", "h3:9", "nearest:100m", "quadtree:1", "quadtree:4", "quadtree:16")
NOISES_M = (0, 20)
METRES_PER_DEGREE = 111_195

Pair = frozenset[str]


def pairs_of(table: pa.Table) -> list[Pair]:
    return list(map(frozenset, zip(table[0].to_pylist(), table[1].to_pylist(), strict=True)))


def ebm_scores(
    checkins: pa.Table, spec: str | None, venues: pa.Table | None
) -> tuple[dict[Pair, float], int]:
    """EBM of each pair that met, and the number of places."""
    with tieflow.open(":memory:", scheme=spec) as store:
        store.ingest(checkins, venues=venues)
        ties = store.ties()
        return dict(zip(pairs_of(ties), ties["ebm"].to_pylist(), strict=True)), store.status().places


def coordinates_only(checkins: pa.Table, noise_m: float) -> pa.Table:
    lat, lon = checkins["lat"].to_numpy(), checkins["lon"].to_numpy()
    north, east = np.random.default_rng(0).normal(0, noise_m / METRES_PER_DEGREE, (2, len(lat)))
    moved = {"lat": lat + north, "lon": lon + east / np.cos(np.radians(lat))}
    return pa.table({"user": checkins["user"], "time": checkins["time"], **moved})


def average_precision(scores: dict[Pair, float], candidates: list[Pair], friends: set[Pair]) -> float:
    return average_precision_score(
        [pair in friends for pair in candidates], [round(scores.get(pair, 0), 9) for pair in candidates]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    (checkins,) = CheckinSource(folder / "checkins.tsv.gz").batches()
    venues = read_venues(folder / "venues.tsv")
    friends = set(pairs_of(read_friends(folder / "friends.tsv")))

    results = {("true place ids", 0): ebm_scores(checkins, None, None)}
    for noise_m in NOISES_M:
        bare = coordinates_only(checkins, noise_m)
        results |= {(spec, noise_m): ebm_scores(bare, spec, venues) for spec in SPECS}
    common = list(set().union(*(scores for scores, _ in results.values())))

    print(f"{len(common):,} pairs met under some scheme; {len(friends.intersection(common)):,} are friends")
    print("| scheme | noise | places | pairs that met | friends among them | own | common |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for (spec, noise_m), (scores, places) in results.items():
        own, shared = (average_precision(scores, pairs, friends) for pairs in (list(scores), common))
        met = f"{len(scores):,} | {len(friends.intersection(scores)):,}"
        print(f"| {spec} | {noise_m} m | {places:,} | {met} | {own:.3f} | {shared:.3f} |")


if __name__ == "__main__":
    main()
