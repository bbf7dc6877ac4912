"""`tieflow serve` on Redis: what HTTP adds to a pair, and every endpoint on two large stores.

usage: python bench/serve.py [REDIS_URL]     (a given Redis keeps the workloads for the next run)
"""

import json
import random
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

import tieflow
from harness import TIEFLOW, header, latencies, quantile, row, workload
from servers.redis import RedisServer

ROUNDS = 1000
SAMPLES = 15


class Connection:
    """The least that a client can do, so that its own cost does not flatter the ratio."""

    def __init__(self, port):
        self._port = port
        self.reconnect()

    def reconnect(self):
        """The server closes a connection that idles."""
        self._socket = socket.create_connection(("127.0.0.1", self._port))
        self._reader = self._socket.makefile("rb")

    def ask(self, path, parameters=(), body=b""):
        start = f"{'POST' if body else 'GET'} /v1/{path}?{urlencode(parameters, doseq=True)} HTTP/1.1"
        about_body = f"content-type: application/json\r\ncontent-length: {len(body)}\r\n" if body else ""
        self._socket.sendall(f"{start}\r\nhost: localhost\r\n{about_body}\r\n".encode() + body)
        head = b"".join(iter(self._reader.readline, b"\r\n"))
        answer = self._reader.read(int(re.search(rb"content-length: (\d+)", head)[1]))
        assert head.startswith(b"HTTP/1.1 200"), answer
        return answer


@contextmanager
def serving(url, name):
    command = [TIEFLOW, "serve", "--store", url, "--namespace", name, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.search(r":(\d+)$", line)))
            yield Connection(int(port))
        finally:
            server.terminate()


def sample(name):
    """Users and places of random check-ins, so the busier ones come up more often."""
    with workload(name).open("rb") as file:
        size, draw, found = file.seek(0, 2), random.Random(0), []
        for _ in range(SAMPLES):
            file.seek(draw.randrange(size - 1000))
            file.readline()
            cells = file.readline().decode().strip().split("\t")
            found.append((cells[0], cells[-1]))
    return found


def pair_overhead(name, client, http, pairs, strength):
    calls = {
        "pair": lambda a, b: http.ask("pair", {"a": a, "b": b, "strength": strength}),
        "empty": lambda *_: http.ask("health"),
        "library": lambda a, b: client.pair(a, b, strength=strength),
    }
    seconds = {title: [] for title in calls}
    for _ in range(ROUNDS // len(pairs)):
        for title, call in calls.items():
            seconds[title] += latencies(call, pairs)
    # On a busy machine, the median mostly measures waiting for a core.
    for measure, share, target in (("median", 0.5, 2), ("fastest twentieth", 0.05, None)):
        us = {title: 1e6 * quantile(sorted(each), share) for title, each in seconds.items()}
        figures = ", ".join(f"{title} {each:.0f} µs" for title, each in us.items())
        title = f"{name}: pair over HTTP / (empty endpoint + library call), strength={strength}, {measure}"
        row(title, figures, us["pair"] / (us["empty"] + us["library"]), at_most=target)


def every_endpoint(name, http, pairs, places):
    start = time.perf_counter()
    while not json.loads(http.ask("search", {"text": "1"}))["complete"]:
        pass
    row(f"{name}: until search is complete", f"{time.perf_counter() - start:.2f} s")
    users, busiest = [a for a, _ in pairs], json.loads(http.ask("places"))["places"][0]["place"]
    places = [busiest, *places]
    explained = [{"a": a, "b": b, "strength": True, "explain": True} for a, b in pairs]
    shared = [
        [part["place"] for part in json.loads(http.ask("pair", each))["contributions"]] for each in explained
    ]
    many = json.dumps({"pairs": (pairs * 100)[:100]}).encode()
    requests = {
        "pair, with strength, explained": [("pair", each) for each in explained],
        "100 pairs": [("pairs", {}, many)] * 3,
        "top": [("top", {"user": user}) for user in users],
        "top by strength": [("top", {"user": user, "by": "strength"}) for user in users],
        "place": [("place", {"place": place}) for place in places],
        "connectedness": [("connectedness", {"place": place}) for place in places],
        "connectedness over time": [
            ("connectedness", {"place": each, "every": "auto", "sample": 10}) for each in places
        ],
        "status": [("status",)] * SAMPLES,
        "search": [("search", {"text": user[1:] or user}) for user in users],
        "search without a match": [("search", {"text": "nobody"})] * SAMPLES,
        "900 places": [("places", {"k": 900})] * 3,
        "user": [("user", {"user": user, "k": 200}) for user in users],
        "activity": [("activity", {"place": place}) for place in places],
        "timelines": [
            ("timelines", {"a": a, "b": b, "place": at[:8]}) for (a, b), at in zip(pairs, shared, strict=True)
        ],
        "recommend": [("recommend", {"user": user}) for user in users[:3]],
    }
    # Ranking the stadium goes through hundreds of millions of pairs, which takes minutes.
    if name == "world":
        requests["top of the whole store"] = [("top",)] * 3
    for title, arguments in requests.items():
        (first,) = latencies(http.ask, arguments[:1])
        ms = [1000 * seconds for seconds in latencies(http.ask, arguments)]
        row(
            f"{name}: {title}",
            f"median {quantile(ms, 0.5):.1f} ms, worst {ms[-1]:.1f} ms, first {first:.2f} s",
        )


def main():
    header()
    with ExitStack() as stack:
        url = sys.argv[1] if sys.argv[1:] else stack.enter_context(RedisServer()).url
        for name in ("world", "stadium"):
            with tieflow.open(url, name) as client, serving(url, name) as http:
                if not client.store.manifest():
                    client.ingest(workload(name))
                users, places = zip(*sample(name), strict=True)
                pairs = [(user, tie.user) for user in users for tie in client.top(user, k=1)]
                client.pair(*pairs[0], strength=True)
                http.reconnect()
                for strength in (False, "if_ready"):
                    pair_overhead(name, client, http, pairs, strength)
                every_endpoint(name, http, pairs, places)


if __name__ == "__main__":
    main()
