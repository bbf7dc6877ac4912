"""Every command, as a process, from Python and over HTTP, on both back ends and on untuned input.

usage: python bench/commands.py [small|large] [COMMAND...]
`large` is four generated cities with UUIDs for ids, and a courier with 100,000 check-ins.
"""

import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas

import tieflow
from harness import TIEFLOW, WORKLOADS, timed
from serve import serving
from servers.redis import RedisServer
from tieflow.city import generate_city

SIZES = {"small": (1, 400, 1000), "large": (4, 6000, 100_000)}
COURIER = "courier"


def generated(size):
    """The paths of the check-ins and of the friend list."""
    paths = [WORKLOADS / f"{size}-{part}.csv" for part in ("checkins", "friends")]
    if not paths[1].exists():
        cities, people, deliveries = SIZES[size]
        checkins, friends = [], []
        for number in range(cities):
            city = generate_city(people, seed=77 + number)
            frame = city.checkins.to_pandas()
            ids = {
                old: str(uuid.uuid5(uuid.NAMESPACE_OID, f"{number}{old}"))
                for old in {*frame.user, *frame.place}
            }
            checkins.append(
                frame.assign(user=frame.user.map(ids), place=frame.place.map(ids), lon=frame.lon + number)
            )
            friends += [(ids[a], ids[b]) for a, b in sorted(city.friends)]
        rounds = checkins[0].sample(deliveries, random_state=0)
        shifts = pandas.to_timedelta(np.random.default_rng(0).integers(86_400, size=deliveries), "s")
        checkins.append(rounds.assign(user=COURIER, time=rounds.time + shifts))
        WORKLOADS.mkdir(parents=True, exist_ok=True)
        pandas.concat(checkins).sample(frac=1, random_state=0).to_csv(paths[0], index=False)
        pandas.DataFrame(friends, columns=["a", "b"]).to_csv(paths[1], index=False)
    return paths


def steps(checkins, friends, out):
    """Per step: its title, command line, Python call and HTTP request. Those that erase come last."""
    a, b = pandas.read_csv(friends, nrows=1).iloc[0]
    hub, ties = pandas.read_csv(checkins, nrows=2000).place.mode()[0], out / "out.parquet"
    met, busy = {"a": a, "b": b}, {"a": a, "b": COURIER}
    return [
        ("replay", ["replay", checkins], None, None),
        ("status", ["status"], lambda c: c.status(), ("status", {})),
        ("pair", ["pair", a, b], lambda c: c.pair(a, b), ("pair", met)),
        ("pair, courier", ["pair", a, COURIER], lambda c: c.pair(a, COURIER), ("pair", busy)),
        (
            "pair --geoso",
            ["pair", a, b, "--geoso"],
            lambda c: c.pair(a, b, geoso=True),
            ("pair", met | {"geoso": True}),
        ),
        (
            "pair --strength",
            ["pair", a, b, "--strength"],
            lambda c: c.pair(a, b, strength=True),
            ("pair", met | {"strength": True}),
        ),
        ("top USER", ["top", a], lambda c: c.top(a), ("top", {"user": a})),
        ("top courier", ["top", COURIER], lambda c: c.top(COURIER), ("top", {"user": COURIER})),
        ("top", ["top"], lambda c: c.top(), None),
        ("place", ["place", hub], lambda c: c.place(hub), ("place", {"place": hub})),
        ("export ties", ["export", "ties", ties], lambda c: c.export("ties", ties), None),
        ("export influence", ["export", "influence", ties], lambda c: c.export("influence", ties), None),
        ("seeds", ["seeds"], tieflow.seeds, None),
        ("fit", ["fit", "--friends", friends], lambda c: tieflow.fit(c, friends, save=False), None),
        ("evaluate", ["evaluate", "--friends", friends], lambda c: tieflow.evaluate(c, friends), None),
        (
            "connectedness",
            ["connectedness", hub],
            lambda c: tieflow.connectedness(c, hub),
            ("connectedness", {"place": hub}),
        ),
        ("connectedness, all", ["connectedness"], tieflow.connectedness, None),
        ("recommend", ["recommend", a], lambda c: tieflow.recommend(c, a), ("recommend", {"user": a})),
        ("homes", ["homes"], tieflow.homes, None),
        ("regions", ["regions"], tieflow.regions, None),
        ("check", ["check"], tieflow.check, None),
        ("backup", ["backup", out / "backup.zip"], lambda c: tieflow.backup(c, out / "backup.zip"), None),
        ("publish", ["publish"], tieflow.publish, None),
        ("forget courier", ["forget", COURIER, "--yes"], None, None),
        ("expire", ["expire", "--before", "2024-01-10", "--yes"], None, None),
    ]


def warm(call, *arguments):
    """A quick call is timed the second time, as a service would see it."""
    for _ in range(2):
        start = time.perf_counter()
        call(*arguments)
        if (seconds := time.perf_counter() - start) > 2:
            break
    return f"{seconds:.2f} s" if seconds > 0.5 else f"{seconds * 1000:.3g} ms"


def main(size="large", *chosen):
    print("| command | Redis | file | peak memory | Python | HTTP |\n|---|--:|--:|--:|--:|--:|")
    with ExitStack() as stack:
        url, out = (
            stack.enter_context(RedisServer()).url,
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
        )
        client, http = stack.enter_context(tieflow.open(url)), stack.enter_context(serving(url, "default"))
        for title, command, call, request in steps(*generated(size), out):
            if chosen and command[0] not in ("replay", *chosen):
                continue
            stores = [url] if title == "publish" else [url, out / "store.db"]
            runs = [timed(TIEFLOW, *command, "--store", store) for store in stores]
            cells = [f"{run.seconds:.2f} s" for run in runs] + [""] * (2 - len(runs))
            cells.append(f"{runs[0].peak_bytes / 1e6:,.0f} MB")
            cells.append(warm(call, client) if call else "")
            http.reconnect()
            cells.append(warm(http.ask, *request) if request else "")
            print(f"| {' | '.join([title, *cells])} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
