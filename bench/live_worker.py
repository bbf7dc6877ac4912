"""A `tieflow worker` process, and the measurements that are taken from outside it."""

import json
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

import tieflow
from harness import TIEFLOW
from servers.support import spawn, wait_for
from tieflow_stream.live.admin import Admin
from tieflow_stream.live.messages import encode
from tieflow_stream.live.offsets import StoredOffsets
from tieflow_stream.live.publisher import Publisher


def cpu_s(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


class Worker:
    def __init__(self, connection, topic, url, *flags):
        self._connection, self._topic, self._url = connection, topic, url
        self._directory = tempfile.TemporaryDirectory()
        self._log = Path(self._directory.name) / "log"
        where = ["--kafka", connection.servers, "--topic", topic, "--store", url, "--metrics", "off"]
        self.process = spawn([str(TIEFLOW), "worker", *where, *flags], self._log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        self._directory.cleanup()

    def check(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"the worker stopped:\n{self._log.read_text()}")

    def wait_until_reading(self):
        wait_for(lambda: self.check() or "reading partition" in self._log.read_text(), "the worker")

    def progress(self):
        """Yields the share of the topic that is stored, each time it is asked, until that is all."""
        with Admin(self._connection) as admin:
            topic = admin.topic(self._topic)
            ends = admin.end_offsets(topic.name, range(topic.partitions))
        with closing(tieflow.open(self._url)) as client, client.writer() as reader:
            stored = 0
            while stored < sum(ends.values()):
                self.check()
                offsets = StoredOffsets(reader, topic.id, ends)
                stored = sum(offsets.lowest(partition, 0) for partition in ends)
                yield stored / sum(ends.values())

    def resident_mb(self):
        return psutil.Process(self.process.pid).memory_info().rss / 1e6


class Probes:
    """Two new users meet at a new place; `poll` notes how long `pair` took to show it."""

    def __init__(self, connection, topic, client):
        self.publisher, self._topic, self._client = Publisher(connection), topic, client
        self.waiting, self.seconds = {}, []

    def send(self):
        name = f"probe-{time.time_ns()}"
        checkin = {"place": name, "time": "2010-11-17T13:20:00.000Z"}
        values = [json.dumps({"user": f"{name}-{who}", **checkin}).encode() for who in "ab"]
        self.waiting[name] = time.perf_counter()
        self.publisher.send(self._topic, [name, name], values)

    def poll(self):
        for name, sent in list(self.waiting.items()):
            try:
                if self._client.pair(f"{name}-a", f"{name}-b").cooccurrences:
                    self.seconds.append(time.perf_counter() - sent)
                    del self.waiting[name]
            except (tieflow.UnknownUser, tieflow.EmptyStore):
                pass

    def wait(self, worker):
        wait_for(lambda: worker.check() or self.poll() or not self.waiting, "probes to show")


def seconds_to_visible(worker, probes, topic, checkins, rate):
    """Publishes `checkins` at `rate` a second, with a probe among them about every 23 ms."""
    keys, values = checkins["place"].to_pylist(), encode(checkins)
    sent, began, next_probe = 0, time.perf_counter(), 0.0
    while sent < len(values):
        now = time.perf_counter() - began
        due = min(len(values), int(now * rate))
        probes.publisher.send(topic, keys[sent:due], values[sent:due])
        sent = due
        if now >= next_probe:
            probes.send()
            next_probe += 0.023
        probes.poll()
        time.sleep(0.004)
    probes.wait(worker)
    return sorted(probes.seconds)
