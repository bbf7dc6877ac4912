"""A real Redis server, and a real Redis Cluster."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from servers.support import HOST, free_ports, spawn, wait_for


class RedisServer:
    """`with RedisServer("--maxmemory", "8mb") as server:` runs one until the block ends."""

    def __init__(self, *config):
        self._config = [str(word) for word in config]

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="tieflow-redis-"))
        self.port, self.bus_port = free_ports(2)
        self.url = f"redis://{HOST}:{self.port}"
        self.client = redis.Redis(HOST, self.port, retry=Retry(NoBackoff(), 0))
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.directory)

    def start(self):
        log = self.directory / "log"
        where = [
            "--bind",
            HOST,
            "--port",
            self.port,
            "--cluster-port",
            self.bus_port,
            "--dir",
            self.directory,
        ]
        self.process = spawn(["redis-server", *where, "--save", "", *self._config], log)

        def answers():
            if self.process.poll() is not None:
                raise RuntimeError(f"redis-server stopped:\n{log.read_text()}")
            try:
                return self.client.ping()
            except redis.AuthenticationError:
                return True

        wait_for(answers, "Redis to start", ignoring=redis.ConnectionError)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.connection_pool.disconnect()

    def snapshot(self):
        """Remembers the present contents, for `roll_back`."""
        self.client.save()
        shutil.copy(self.directory / "dump.rdb", self.directory / "snapshot.rdb")

    def restart(self):
        """A clean restart: connections and cached scripts are lost, data is not."""
        self.client.shutdown(save=True)
        self.process.wait()
        self.kill()
        self.start()

    def roll_back(self):
        """A crash that loses every write since the last `snapshot`."""
        self.kill()
        shutil.copy(self.directory / "snapshot.rdb", self.directory / "dump.rdb")
        self.start()


class RedisCluster:
    """Three primaries, each with one replica. `url` is the address of a node that stays up."""

    def __enter__(self):
        config = ["--cluster-enabled", "yes", "--cluster-node-timeout", 3000]
        config += ["--repl-diskless-sync-delay", 0, "--cluster-replica-validity-factor", 0]
        with ExitStack() as stack:
            nodes = [stack.enter_context(RedisServer(*config)) for _ in range(6)]
            self.primaries, self.replicas = nodes[:3], nodes[3:]
            self._join(nodes)
            self._stack = stack.pop_all()
        self.url = self.replicas[0].url
        self.port = self.replicas[0].port
        return self

    def __exit__(self, *_):
        self._stack.close()

    def stop_replicating(self, index=0):
        """What a primary is given from now on is lost when it fails over."""
        self.replicas[index].client.config_set("masterauth", "wrong")
        self.replicas[index].client.config_set("masteruser", "nobody")
        self.primaries[index].client.client_kill_filter(_type="replica")

    def fail_over(self, index=0):
        """Kills a primary for good, and waits for its replica to take over."""
        primary, replica = self.primaries[index], self.replicas[index]
        primary.kill()
        wait_for(lambda: _role(replica) == "master", "the replica to be promoted")
        self.primaries[index], self.replicas[index] = replica, primary

    def _join(self, nodes):
        for index, node in enumerate(self.primaries):
            _cluster(node, "ADDSLOTSRANGE", index * 16384 // 3, (index + 1) * 16384 // 3 - 1)
        for index, node in enumerate(nodes):
            _cluster(node, "SET-CONFIG-EPOCH", index + 1)
        for index, node in enumerate(nodes):
            for other in nodes[:index]:
                _cluster(node, "MEET", HOST, other.port, other.bus_port)
        for primary, replica in zip(self.primaries, self.replicas, strict=True):
            follow = lambda p=primary, r=replica: _cluster(r, "REPLICATE", _cluster(p, "MYID"))  # noqa: E731
            wait_for(follow, "a replica to learn of its primary", ignoring=redis.ResponseError)
        self._wait_until_whole()

    def _wait_until_whole(self):
        def whole():
            nodes = self.primaries + self.replicas
            return (
                all(
                    node.client.info("replication").get("master_link_status") == "up"
                    for node in self.replicas
                )
                and all(b"cluster_state:ok" in _cluster(node, "INFO") for node in nodes)
                and all(_cluster(node, "NODES").count(b"slave") == 3 for node in nodes)
            )

        wait_for(whole, "the cluster to be whole", ignoring=redis.ConnectionError)


def _cluster(node, *words):
    return node.client.execute_command("CLUSTER", *words)


def _role(node):
    return node.client.info("replication")["role"]
