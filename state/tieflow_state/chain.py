"""Commits that notice a rollback: each requires that the same writer's previous one is still there."""

import secrets

from tieflow_state.backends.interface import ABSENT, Commit, Write
from tieflow_state.digests import new_token, token_bytes
from tieflow_state.errors import RolledBack
from tieflow_state.shard import Guard, Moved, Shard


class Chain:
    """One writer's commits. Not for several threads at once."""

    def __init__(self) -> None:
        self._name = f"writer:{secrets.token_hex(8)}"
        self._previous: dict[bytes, bytes] = {}

    def commit(self, shard: Shard, commit: Commit, new_guard: Guard | None = None) -> list[int]:
        """Apply a commit and return its stale pages. Raises `Moved` if the guard or a requirement fails."""
        link, token = shard.key(self._name), token_bytes(new_token())
        commit.requires = {
            link: self._previous.get(link, ABSENT),
            shard.guard_key: token_bytes(shard.guard.version),
            **commit.requires,
        }
        commit.writes += [Write(link, token), Write(shard.last_commit_key, token)]
        if shard.last_commit is not None:
            commit.unchanged_if = (shard.last_commit_key, shard.last_commit or ABSENT)
        if new_guard:
            commit.writes.append(Write(shard.guard_key, new_guard._replace(version=new_token()).pack()))
        outcome = shard.backend.commit(commit)
        if outcome.refused_by == link:
            raise self._rolled_back(shard)
        if outcome.refused_by:
            raise Moved
        self._previous[link] = token
        shard.last_commit = token if outcome.unchanged else None
        return outcome.stale

    def end(self, shard: Shard) -> None:
        """Confirm that all commits to a shard are still there, and leave nothing behind."""
        link = shard.key(self._name)
        if previous := self._previous.pop(link, None):
            commit = Commit({link: previous}, writes=[Write(link, b"")], frees_space=True)
            if shard.backend.commit(commit).refused_by:
                raise self._rolled_back(shard)

    @staticmethod
    def _rolled_back(shard: Shard) -> RolledBack:
        return RolledBack(
            f"{shard.backend.name} was dropped or fell back to an older state during the write; run it again"
        )
