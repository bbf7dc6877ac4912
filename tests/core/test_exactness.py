"""Every score is a function of the set of check-ins, whatever their order, batching or writer."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from reference import HOUR, Reference
from support import MINUTE, START, assert_matches, batch, close, random_checkins
from tieflow.reports import read_place

pytestmark = pytest.mark.usefixtures("tiny_layout")

SHORT = {"window": "30m", "half_life": "1h", "span": "5h"}
SHORT_MS = {"window": 30 * MINUTE, "half_life": HOUR, "span": 5 * HOUR}


def disordered(checkins, draw, order):
    """Batches of random sizes, with repeats."""
    delays = {"in order": 0, "a little late": 100 * MINUTE, "shuffled": 10_000 * HOUR}
    checkins = sorted(checkins, key=lambda checkin: checkin[2] + draw.random() * delays[order])
    done = 0
    while done < len(checkins):
        size = draw.choice([1, 3, 10, 30, 70])
        yield checkins[done : done + size] + draw.choices(checkins[: done + 1], k=draw.randrange(4))
        done += size


def kind_of(client, place):
    head = client.store.read(lambda view: read_place(view, place)).places.heads[0]
    return "tabled" if head["tabled"] else "crowded" if head["sealed"] else "short"


@pytest.mark.parametrize("order", ["in order", "a little late", "shuffled"])
@pytest.mark.parametrize(("seed", "users", "places", "shards"), [(1, 4, 3, 1), (2, 9, 20, 1), (3, 6, 5, 3)])
def test_scores_match_the_reference_after_every_batch(open_store, order, seed, users, places, shards):
    client, seen = open_store(shards=shards, **SHORT), set()
    for checkins in disordered(random_checkins(seed, 300, users, places), random.Random(seed), order):
        replayed = client.ingest(batch(checkins))
        assert (replayed.new, replayed.repeated) == (new := len(set(checkins) - seen), len(checkins) - new)
        seen.update(checkins)
        assert_matches(client, Reference(seen, **SHORT_MS))


def test_a_place_goes_from_short_to_tabled_to_crowded_and_back(open_store):
    client, seen, kinds = open_store(**SHORT), [], []
    for step, (users, count) in enumerate([(2, 4), (2, 6), (6, 6), (6, 40), (30, 40)]):
        checkins = [
            (f"u{number % users}", "hall", START + (200 * step + number // 2) * 7 * MINUTE)
            for number in range(count)
        ]
        seen += checkins
        client.ingest(batch(checkins))
        kinds.append(kind_of(client, "hall"))
        assert_matches(client, Reference(seen, **SHORT_MS), pairs=[("u0", "u1")])
    assert kinds == ["short", "tabled", "crowded", "tabled", "crowded"]


@pytest.mark.parametrize("seed", range(3))
def test_writers_at_once_lose_nothing(open_store, seed):
    checkins = random_checkins(seed, 500, users=7, places=30)

    def write(writer):
        client, draw = open_store(**SHORT), random.Random(writer)
        own = [checkin for at, checkin in enumerate(checkins) if at % 4 in (writer, 3)]
        return sum(client.ingest(batch(some)).new for some in disordered(own, draw, "a little late"))

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(write, range(3))) == len(set(checkins))
    assert_matches(open_store(), Reference(checkins, **SHORT_MS))


def test_a_query_during_writes_sees_a_place_at_one_committed_version(open_store):
    writer, reader = open_store(**SHORT), open_store()
    steps = [
        [(user, "hall", START + 7 * MINUTE * step) for user in ("a", "b", f"c{step // 8}")]
        for step in range(60)
    ]
    states = [
        Reference([row for rows in steps[: done + 1] for row in rows], **SHORT_MS) for done in range(60)
    ]
    expected = {state.tie("a", "b")["cooccurrences"]: state.pair("a", "b") for state in states}
    writer.ingest(batch(steps[0]))
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [writer.ingest(batch(rows)) for rows in steps[1:]])
        while True:
            finished, found = writing.done(), vars(reader.pair("a", "b", geoso=True))
            assert {name: found[name] for name in expected[1]} == close(expected[found["cooccurrences"]])
            if finished:
                break
        writing.result()
    assert found["cooccurrences"] == max(expected)


@pytest.mark.parametrize(("users", "shards"), [(5, 1), (14, 2)])
def test_rankings_match_the_reference(open_store, users, shards):
    checkins = random_checkins(users, 400, users, places=8)
    client, reference = open_store(shards=shards, **SHORT), Reference(checkins, **SHORT_MS)
    for some in disordered(checkins, random.Random(0), "a little late"):
        client.ingest(batch(some))
    for user in reference.users:
        for by in ("ebm", "geoso_distance", "leaders", "followers"):
            expected = [(other, close(score)) for other, score in reference.top(user, by, 4)]
            assert [(ranked.user, ranked.score) for ranked in client.top(user, by, 4)] == expected


@pytest.mark.parametrize("options", [{"q": 0}, {"q": 1}, {"q": 2.5}, {"direction": "both"}])
def test_other_weights_match_the_reference(open_store, options):
    checkins = random_checkins(7, 300, users=5)
    client, reference = open_store(), Reference(checkins)
    client.ingest(batch(checkins))
    for a, b in zip(reference.users, reference.users[1:], strict=False):
        found, expected = vars(client.pair(b, a, geoso=True, **options)), reference.pair(b, a, **options)
        assert {name: found[name] for name in expected} == close(expected)


@pytest.mark.parametrize("users", [4, 10])
def test_a_period_scores_like_a_store_that_holds_only_that_period(open_store, users):
    checkins = random_checkins(5, 400, users)
    since, until = START + 700 * MINUTE, START + 1900 * MINUTE
    client = open_store(**SHORT)
    for some in disordered(checkins, random.Random(0), "a little late"):
        client.ingest(batch(some))
    reference = Reference([checkin for checkin in checkins if since <= checkin[2] < until], **SHORT_MS)
    assert_matches(client, reference, since=since, until=until)
    ranked = client.top("u0", "followers", since=since, until=until)
    assert [each.user for each in ranked] == [user for user, _ in reference.top("u0", "followers", 10)]


def test_listed_doublets_and_cooccurrences_are_those_of_the_reference(open_store):
    checkins = random_checkins(11, 300)
    client, reference = open_store(**SHORT), Reference(checkins, **SHORT_MS)
    client.ingest(batch(checkins))
    for table, expected in [
        (client.doublets(), reference.doublets),
        (client.cooccurrences(), reference.cooccurrences),
    ]:
        columns = [
            (column.cast("int64") if at > 2 else column).to_pylist()
            for at, column in enumerate(table.columns)
        ]
        assert sorted(zip(*columns, strict=True)) == sorted(expected)


def test_a_span_of_500_half_lives_neither_overflows_nor_vanishes(open_store):
    checkins = random_checkins(13, 60, users=5, places=8)
    client = open_store(window="0", half_life="1m", span="500m")
    client.ingest(batch(checkins))
    reference = Reference(checkins, window=0, half_life=MINUTE, span=500 * MINUTE)
    assert_matches(client, reference)
