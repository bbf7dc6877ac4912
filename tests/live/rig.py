"""A topic, a store and worker processes, with the comparison that every failure test ends in."""

import json
import os
import random
import re
import secrets
import urllib.error
import urllib.request
from contextlib import closing
from itertools import chain

from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

import tieflow
from servers.support import HOST, PATIENCE_S, free_ports, spawn, wait_for
from support import assert_same_networks, networks, tieflow_command
from tieflow_state.errors import TieflowError
from tieflow_state.store import Store
from tieflow_stream.live.admin import partition_lags
from tieflow_stream.live.connection import Connection
from tieflow_stream.live.tail import tail

START_S = 1_700_000_000
DAY_S = 86_400


def checkins(count, seed, start_s=START_S):
    """Rows in no order, with equal times, repeats, many quiet places and one crowded one."""
    draw = random.Random(seed)
    return [
        (f"u{draw.randrange(90)}", f"p{int(60 * draw.random() ** 3)}", start_s + 600 * draw.randrange(2000))
        for _ in range(count)
    ]


def message(row):
    return json.dumps(dict(zip(("user", "place", "time"), row, strict=True))).encode()


class Rig:
    def __init__(self, broker, redis, directory, partitions=3, topic_config=None):
        self.broker, self.redis, self.directory = broker, redis, directory
        self.topic = f"checkins-{secrets.token_hex(4)}"
        self.connection = Connection.configured(broker.address)
        self.expected = []
        self._workers = []
        broker.create_topic(self.topic, partitions, topic_config)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self._workers:
            worker.kill()
            print(worker.log)  # pytest shows it if the test failed.

    def producer(self, settings=None):
        defaults = {"partitioner": "murmur2_random", "message.max.bytes": 16 << 20, "log_level": 0}
        return Producer({"bootstrap.servers": self.broker.address, **defaults, **(settings or {})})

    def send(self, rows, keyed=True, settings=None, **where):
        """Publishes check-ins that the store is then expected to hold."""
        self.send_raw([(row[1] if keyed else None, message(row)) for row in rows], settings, **where)
        self.expected += rows

    def send_raw(self, keys_and_values, settings=None, **where):
        producer, failures = self.producer(settings), []
        for key, value in keys_and_values:
            producer.produce(
                self.topic, value, key, on_delivery=lambda error, _: failures.append(error), **where
            )
        assert producer.flush(120) == 0
        assert not any(failures)

    def values(self, *topics):
        """Every message that some topics hold now."""
        return list(chain.from_iterable(tail(self.connection, topics, from_start=True, follow=False)))

    def read(self, topic):
        return list(map(json.loads, self.values(topic)))

    def flags(self, kafka=None):
        return ["--kafka", kafka or self.broker.address, "--topic", self.topic]

    def saved(self, rows):
        """A file of check-ins that the store is expected to hold in the end."""
        path = self.directory / "checkins.csv"
        path.write_text("user,place,time\n" + "".join(f"{u},{place},{time}\n" for u, place, time in rows))
        self.expected += rows
        return path

    def worker(self, *flags, store=None, kafka=None, env=None):
        flags = [*self.flags(kafka), "--store", store or self.redis.url, *flags]
        worker = WorkerProcess(flags, self.directory / f"worker{len(self._workers)}.log", env)
        self._workers.append(worker)
        return worker

    def lags(self, store=None):
        with closing(Store(store or self.redis.url)) as opened:
            return partition_lags(opened, self.connection, self.topic)

    def wait_until_stored(self, store=None):
        def stored():
            for worker in self._workers:
                worker.check_alive()
            return not any(partition.lag for partition in self.lags(store))

        wait_for(stored, "the lag to reach zero", ignoring=TieflowError)

    def assert_exact(self, store=None, **parameters):
        """As soon as the stored offsets say that all is in, scores equal those of an unbroken replay."""
        self.wait_until_stored(store)
        with (
            tieflow.open(":memory:", **parameters) as replayed,
            tieflow.open(store or self.redis.url) as live,
        ):
            replayed.ingest(self.expected)
            assert live.status().checkins == len(set(self.expected))
            assert len(replayed.ties())
            assert_same_networks(networks(live), networks(replayed))


class WorkerProcess:
    def __init__(self, flags, log_path, env=None):
        self._log_path = log_path
        self._expected_to_run = True
        (self.port,) = free_ports(1)
        env = {**os.environ, "TIEFLOW_KAFKA_SESSION_TIMEOUT_MS": "3000", **(env or {})}
        self.process = spawn(
            tieflow_command("worker", "--metrics", f"{HOST}:{self.port}", *flags), log_path, env=env
        )

    @property
    def log(self):
        return self._log_path.read_text()

    def check_alive(self):
        assert not self._expected_to_run or self.process.poll() is None, "a worker stopped by itself"

    def wait_for(self, condition, what):
        return wait_for(lambda: self.check_alive() or condition(), what, ignoring=OSError)

    def wait_for_log(self, pattern):
        self.wait_for(lambda: re.search(pattern, self.log), f"{pattern!r} in the log")

    def wait_for_partitions(self, count):
        def partitions():
            owned = {int(sample.labels["partition"]) for sample in self._samples("tieflow_lag")}
            return len(owned) == count and owned

        return self.wait_for(partitions, f"the worker to own {count} partitions")

    def get(self, path):
        try:
            with urllib.request.urlopen(f"http://{HOST}:{self.port}{path}", timeout=60) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name, **labels):
        return sum(sample.value for sample in self._samples(name) if labels.items() <= sample.labels.items())

    def exit_code(self):
        self._expected_to_run = False
        return self.process.wait(PATIENCE_S)

    def stop(self):
        self.process.terminate()
        assert self.exit_code() == 0
        assert "Traceback" not in self.log
        assert "[^-" not in self.log, "Faust's own chatter"

    def kill(self):
        self.process.kill()
        self.exit_code()

    def _samples(self, name):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample for family in families for sample in family.samples if sample.name == name]
