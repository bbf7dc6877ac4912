"""The published keys in Redis, and the fence that keeps an erased user from being written back.

A round reads the fence before it reads the store, and writes only while the fence is the same. An
erasure stores its policy before it changes the fence. So a round either knows the policy, or is stopped.
"""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

import msgspec

from tieflow_state.backends import REDIS_SCHEMES
from tieflow_state.errors import BadInput
from tieflow_state.store import Store

if TYPE_CHECKING:
    from tieflow_state.backends.redis import RedisBackend

Ranking = Literal["ebm", "strength", "leaders", "followers"]
RANKINGS: tuple[Ranking, ...] = get_args(Ranking)

USERS_PER_SCRIPT = 250
_BODY = Path(__file__).with_name("board.lua").read_bytes()


class Board:
    def __init__(self, store: Store) -> None:
        if not _is_redis(store):
            raise BadInput(f"scores are published in a Redis store, and {store.name} is a file; use export")
        self._backend = cast("RedisBackend", store.backend)
        self.prefix = store.public_prefix + "{scores}:"
        self._fence = self.prefix + "fence"

    def begin(self) -> tuple[str, int]:
        """The fence, and the time in milliseconds by the one clock that all publishers share."""
        token = secrets.token_hex(8)
        before = self._command("SET", self._fence, token, "NX", "GET", get=True)
        seconds, microseconds = self._command("EVAL", "return redis.call('TIME')", 1, self._fence)
        return before.decode() if before else token, int(seconds) * 1000 + int(microseconds) // 1000

    def replace(self, by: Ranking, lists: bytes) -> bool:
        """False if the fence in `lists` is no longer the one in force."""
        return bool(self._run("replace", by, lists))

    def passed_over(self, by: Ranking, stamp_ms: int) -> list[str]:
        """Some of the users whose list is from before a time."""
        stamps = f"{self.prefix}computed_at:{by}"
        found = self._command("ZRANGEBYSCORE", stamps, 0, stamp_ms - 1, "LIMIT", 0, USERS_PER_SCRIPT)
        return [user.decode() for user in found]

    def count_since(self, by: Ranking, stamp_ms: int) -> int:
        """How many lists are from a time or later."""
        return int(self._command("ZCOUNT", f"{self.prefix}computed_at:{by}", stamp_ms, "+inf"))

    def withdraw(self, ids: list[str]) -> None:
        if not self._command("EXISTS", self._fence):
            return
        stretches = [ids[start : start + USERS_PER_SCRIPT] for start in range(0, len(ids), USERS_PER_SCRIPT)]
        for users in stretches or [[]]:
            self._run("mark", "", msgspec.msgpack.encode({"fence": secrets.token_hex(8), "users": users}))
        for by in RANKINGS if ids else ():
            cursor = b"0"
            while True:
                step = msgspec.msgpack.encode({"cursor": cursor.decode(), "count": str(USERS_PER_SCRIPT)})
                if (cursor := self._run("withdraw", by, step)) == b"0":
                    break
        for users in stretches:
            self._command("SREM", self.prefix + "leaving", *users)

    def _run(self, action: str, by: str, argument: bytes) -> Any:
        # With a shebang, a full Redis refuses a script up front, not halfway through.
        script = b"#!lua\n" if action == "replace" else b"#!lua flags=allow-oom\n"
        return self._command("EVAL", script + _BODY, 1, self._fence, action, by, argument)

    def _command(self, *words: Any, **options: Any) -> Any:
        with self._backend.explained():
            return self._backend.client.execute_command(*words, **options)


def withdraw(store: Store, ids: list[str]) -> None:
    """Stop any round under way, and remove some users' keys and every mention of them in others'."""
    if _is_redis(store):
        Board(store).withdraw(ids)


def _is_redis(store: Store) -> bool:
    return store.backend.name.startswith(REDIS_SCHEMES)
