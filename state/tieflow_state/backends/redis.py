"""Redis, Valkey or Redis Cluster as a back end."""

import hashlib
import json
import struct
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import hiredis
import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from tieflow_state.backends.interface import Commit, Outcome, Queue
from tieflow_state.errors import BadInput, StoreRefused, StoreUnavailable, TieflowError

_BODY = Path(__file__).with_name("commit.lua").read_bytes()
# With a shebang, Redis refuses a script up front when it is full, not halfway through.
_SCRIPTS = {False: b"#!lua\n" + _BODY, True: b"#!lua flags=allow-oom\n" + _BODY}
_SCRIPT_IDS = {frees_space: hashlib.sha1(script).hexdigest() for frees_space, script in _SCRIPTS.items()}
_KEYS_PER_SCAN = 2000
_ENQUEUE = 2


class RedisBackend:
    def __init__(self, url: str) -> None:
        # No retries: the outcome of a commit that ran twice could not be told.
        options: dict[str, Any] = {
            "retry": Retry(NoBackoff(), 0),
            "protocol": 2,
            "socket_connect_timeout": 5,
            "socket_timeout": 60,
            "max_connections": 1024,
        }
        try:
            self._server = redis.Redis.from_url(url, **options)
        except ValueError:
            # The cause may quote a part of the password.
            raise BadInput("the store URL is malformed; percent-encode / ? # and @ in a password") from None
        parts = urlsplit(url)
        if "@" in parts.path + parts.fragment + parts.query.partition("=")[0] and parts.scheme != "unix":
            raise BadInput("the store URL is malformed; percent-encode / ? # and @ in a password")
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        self._cluster: redis.RedisCluster | None = None
        with self.explained():
            about: Any = self._server.info()
            if about.get("cluster_enabled"):
                self._cluster = redis.RedisCluster.from_url(url, **options)
        if int(str(about["redis_version"]).partition(".")[0]) < 7:
            raise StoreRefused(f"{self.name} runs Redis {about['redis_version']}; tieflow needs 7 or later")

    @property
    def client(self) -> Any:
        """The redis-py client, for what only Redis can do."""
        return self._cluster or self._server

    def get(self, keys: list[bytes]) -> list[bytes]:
        return [value or b"" for value in self._call(keys[0], (b"MGET", *keys))]

    def commit(self, commit: Commit) -> Outcome:
        keys = commit.pages + [write.key for write in commit.writes]

        def position(key: bytes) -> int:
            keys.append(key)
            return len(keys)

        def check(key: bytes, version: bytes) -> tuple[int, ...]:
            return position(key), *struct.unpack("<II", version)

        plan = {
            "requires": [check(*required) for required in commit.requires.items()],
            "unchanged_if": commit.unchanged_if and check(*commit.unchanged_if),
            "pages": len(commit.pages),
            "writes": [0 if write.page is None else write.page + 1 for write in commit.writes],
            # As text, because Lua prints only 14 digits of a number.
            "counters": [(position(key), str(sum(added))) for key, added in commit.counters.items()],
            "maxima": [(position(key), str(value)) for key, value in commit.maxima.items()],
        }
        arguments = (
            len(keys),
            *keys,
            *commit.values,
            *(write.value for write in commit.writes),
            commit.versions,
            commit.appends
            + bytes(_ENQUEUE if type(write.key) is Queue else write.appends for write in commit.writes),
            array("q", chain.from_iterable(commit.counters.values())).tobytes(),
            json.dumps(plan),
        )
        reply = self._call(keys[0], (b"EVALSHA", _SCRIPT_IDS[commit.frees_space], *arguments))
        if reply is None:
            reply = self._call(keys[0], (b"EVAL", _SCRIPTS[commit.frees_space], *arguments))
        return Outcome(reply[0] or None, reply[1], bool(reply[2]))

    def keys(self, prefix: bytes) -> Iterator[list[bytes]]:
        with self.explained():
            found = self.client.scan_iter(match=prefix + b"*", count=_KEYS_PER_SCAN)
            while batch := list(islice(found, _KEYS_PER_SCAN)):
                yield batch

    def delete(self, keys: list[bytes]) -> None:
        with self.explained():
            self.client.unlink(*keys)

    def prepare_to_write(self) -> None:
        with self.explained():
            primaries = self._cluster.get_primaries() if self._cluster else []
            servers: list[Any] = [node.redis_connection for node in primaries] or [self._server]
            policies = [server.info("memory").get("maxmemory_policy", "") for server in servers]
        for policy in policies:
            if policy.startswith("allkeys"):
                raise StoreRefused(
                    f"{self.name} may evict check-ins; change its maxmemory-policy {policy} to noeviction"
                )

    def scrub(self) -> None:
        """Redis's snapshots and append-only files are its operator's to rewrite."""

    def close(self) -> None:
        self._server.close()
        if self._cluster:
            self._cluster.close()

    def _call(self, key: bytes, command: tuple[Any, ...]) -> Any:
        """One command, or None for an unknown script. `execute_command` is slow on long commands."""
        try:
            try:
                return self._send(key, command)
            except (exceptions.MovedError, exceptions.ConnectionError) as error:
                # A shard that has moved is looked for once more, unless the command may have run.
                if not self._cluster:
                    raise
                self._cluster.nodes_manager.initialize()
                if command[0] != b"MGET" and not isinstance(error, exceptions.MovedError):
                    raise
                return self._send(key, command)
        except exceptions.NoScriptError:
            return None
        except (exceptions.RedisError, exceptions.RedisClusterException) as error:
            if self._cluster and isinstance(error, exceptions.TimeoutError):
                with self.explained():
                    self._cluster.nodes_manager.initialize()
            raise self._explain(error) from None

    def _send(self, key: bytes, command: tuple[Any, ...]) -> Any:
        server: Any = self._server
        if self._cluster:
            server = self._cluster.get_redis_connection(self._cluster.get_node_from_key(key))
        connection = server.connection_pool.get_connection()
        try:
            connection.send_packed_command([hiredis.pack_command(command)], check_health=False)
            return connection.read_response()
        finally:
            server.connection_pool.release(connection)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn redis-py's errors into tieflow's."""
        try:
            yield
        except (exceptions.RedisError, exceptions.RedisClusterException) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> TieflowError:
        if isinstance(error, exceptions.AuthenticationError | exceptions.NoPermissionError):
            return StoreRefused(f"{self.name} refused access: {error}")
        if isinstance(error, exceptions.OutOfMemoryError):
            return StoreUnavailable(f"{self.name} is full; raise its maxmemory or expire old check-ins")
        return StoreUnavailable(f"cannot use {self.name}: {error}")
