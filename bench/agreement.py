"""Checks that the programs in a race gave the same answers."""

import math
from collections import Counter, defaultdict
from datetime import datetime

import duckdb

from harness import ROOT  # noqa: F401  (puts the tests' reference model on the path)
from reference import Reference, entropy


def _differs(column):
    return f"NOT coalesce(abs(ours.{column} - theirs.{column}) <= 1e-12 + 1e-6 * abs(theirs.{column}), false)"


def same_exports(ours, theirs):
    """Two folders hold the same ties.parquet and influence.parquet."""
    ends = "least(a::BIGINT, b::BIGINT) AS u, greatest(a::BIGINT, b::BIGINT) AS v"
    ties = f"SELECT {ends}, * FROM '{{}}/ties.parquet'"
    influence = "SELECT leader::BIGINT AS u, follower::BIGINT AS v, influence FROM '{}/influence.parquet'"
    tie_columns = ["cooccurrences", "places", "diversity", "weighted_frequency"]
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        for query, columns in ((ties, tie_columns), (influence, ["influence"])):
            joined = f"({query.format(ours)}) ours FULL JOIN ({query.format(theirs)}) theirs USING (u, v)"
            counts = f"count(*) FILTER ({' OR '.join(map(_differs, columns))}), count(*)"
            wrong, rows = database.sql(f"SELECT {counts} FROM {joined}").fetchall()[0]
            assert wrong == 0, f"{wrong:,} of {rows:,} rows differ"
            assert rows == database.sql(f"SELECT count(*) FROM ({query.format(theirs)})").fetchall()[0][0]


def same_pairs_met(client, peer_redis):
    """The per-event peer gives equal times an order, so only who met whom, and where, can be compared."""
    theirs = {
        tuple(key.decode().split(":")[1:]): peer_redis.hlen(key)
        for key in peer_redis.scan_iter("met:*", 10_000)
    }
    assert {(tie["a"], tie["b"]): tie["places"] for tie in client.ties().to_pylist()} == theirs


def exact_for_one_user(client, path, user):
    """`pair` and `top` of a user equal the tests' reference model, applied to each pair in turn."""
    by_user, by_place = defaultdict(list), defaultdict(Counter)
    with path.open() as lines:
        for line in lines:
            who, time, _, _, place = line.rstrip("\n").split("\t")
            by_user[who].append((who, place, int(datetime.fromisoformat(time).timestamp() * 1000)))
    for checkins in by_user.values():
        for who, place, _ in set(checkins):
            by_place[place][who] += 1
    entropies = {place: entropy(counts.values()) for place, counts in by_place.items()}
    expected = {}
    for other in by_user.keys() - {user}:
        reference = Reference(by_user[user] + by_user[other])
        reference.entropy = entropies
        expected[other] = reference.pair(user, other)
        del expected[other]["geoso_distance"]
    for other in sorted(expected)[::100]:
        found = vars(client.pair(user, other))
        assert all(
            math.isclose(found[name], value, rel_tol=1e-6, abs_tol=1e-12)
            for name, value in expected[other].items()
        )
    for by, score in {"ebm": "ebm", "followers": "influence_ab", "leaders": "influence_ba"}.items():
        ranked = sorted(
            (-float(f"{scores[score]:.9g}"), other) for other, scores in expected.items() if scores[score]
        )
        assert [each.user for each in client.top(user, by)] == [other for _, other in ranked[:10]], by
