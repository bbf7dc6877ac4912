"""Looking at every byte of a store, and killing a command part of the way through."""

from contextlib import contextmanager
from pathlib import Path

import tieflow
from reference import Reference
from support import assert_matches, batch


def write(client, checkins, size=50):
    with client.writer() as writer:
        for start in range(0, len(checkins), size):
            writer.write(batch(checkins[start : start + size]))


def contents(client):
    """Every key of the namespace, with its value or its members."""
    store, found = client.store, {}
    for prefix in (f"tieflow:{{{store.namespace}:", store.public_prefix):
        for key in (key for keys in store.backend.keys(prefix.encode()) for key in keys):
            redis = getattr(store.backend, "client", None)
            kind = redis.type(key) if redis else b"string"
            if kind == b"string":
                found[key] = store.backend.get([key])[0]
            elif kind == b"hash":
                found[key] = b" ".join(b"=".join(item) for item in redis.hgetall(key).items())
            else:
                found[key] = b" ".join(redis.zrange(key, 0, -1) if kind == b"zset" else redis.smembers(key))
    return found


def traces(client, wanted):
    """The keys and files that hold some bytes."""
    location = Path(client.store.backend.name)
    files = list(location.parent.glob(f"{location.name}*")) if location.is_file() else []
    everything = contents(client) | {file.name.encode(): file.read_bytes() for file in files}
    return [key for key, value in everything.items() if wanted in key or wanted in value]


def assert_holds_only(client, checkins):
    assert_matches(client, Reference(checkins))
    checked = tieflow.check(client)
    assert (checked.differences, checked.totals_compared) == ([], True)
    latest = client.status().latest
    assert (latest and round(latest.timestamp() * 1000)) == max((time for *_, time in checkins), default=None)


class Killed(BaseException):
    pass


@contextmanager
def before_each_commit(client, act):
    backend = client.store.backend
    commit = backend.commit
    backend.commit = lambda step: (act(step), commit(step))[1]
    try:
        yield
    finally:
        del backend.commit


def is_killed(client, commits, run):
    """Whether `run` was still going after some commits, at which point it can make no more."""
    left = iter(range(commits))

    def count(_):
        if next(left, None) is None:
            raise Killed

    try:
        with before_each_commit(client, count):
            run()
    except Killed:
        return True
    return False
