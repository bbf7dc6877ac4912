"""What many tests share: building batches, running the command, and comparing stores."""

import random
import subprocess
import sys

import pyarrow as pa
import pytest

from tieflow_stream.checkins import SCHEMA

START = 1_700_000_000_000
MINUTE = 60_000


def close(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-12)


def batch(checkins):
    """(user, place, time in ms) tuples as an Arrow table."""
    columns = list(zip(*checkins, strict=True)) or [[], [], []]
    return pa.table(list(map(list, columns)), schema=pa.schema(list(SCHEMA)[:3]))


def random_checkins(seed, count, users=12, places=6, minutes=3000):
    """Check-ins with many equal times, a few busy places and a few busy users."""
    draw = random.Random(seed)
    return [
        (
            f"u{int(users * draw.random() ** 2)}",
            f"p{int(places * draw.random() ** 2)}",
            START + draw.randrange(0, minutes, 10) * MINUTE,
        )
        for _ in range(count)
    ]


def tieflow_command(*arguments):
    return [sys.executable, "-m", "tieflow", *map(str, arguments)]


def run(*arguments, **options):
    """Run the command line in a new process."""
    options = {"input": "", "capture_output": True, "text": True, "timeout": 600} | options
    return subprocess.run(tieflow_command(*arguments), check=False, **options)


def networks(client, **options):
    """Every tie and influence of a store, keyed by pair."""
    ties = client.ties(geoso=True, **options).to_pylist()
    influences = client.influence(**options).to_pylist()
    return (
        {(tie.pop("a"), tie.pop("b")): tie for tie in ties},
        {(row["leader"], row["follower"]): row["influence"] for row in influences},
    )


def assert_same_networks(found, expected):
    assert found[0].keys() == expected[0].keys()
    for pair, tie in expected[0].items():
        assert {name: found[0][pair][name] for name in tie} == close(tie), pair
    assert found[1] == close(expected[1])


def assert_matches(client, reference, pairs=None, **options):
    """Exports, and the scores of some or all pairs, equal those of a `Reference`."""
    assert_same_networks(networks(client, **options), (reference.ties(), reference.influences()))
    for a, b in pairs or [(a, b) for a in reference.users for b in reference.users if a < b]:
        found, expected = vars(client.pair(a, b, geoso=True, **options)), reference.pair(a, b)
        assert {name: found[name] for name in expected} == close(expected), (a, b)
    if not options:
        status = client.status()
        expected_counts = len(reference.checkins), len(reference.users), len(reference.visits)
        assert (status.checkins, status.users, status.places) == expected_counts
