"""The two back ends, behind one narrow interface. They move bytes and know nothing of the model."""

from tieflow_state.backends.interface import Backend
from tieflow_state.errors import BadInput

REDIS_SCHEMES = ("redis://", "rediss://", "unix://")


def connect(location: str) -> Backend:
    """The back end for a Redis URL, a file path or `:memory:`."""
    if location.startswith(REDIS_SCHEMES):
        from tieflow_state.backends.redis import RedisBackend

        return RedisBackend(location)
    if "://" in location or not location:
        raise BadInput(f"a store is a file path or a URL that starts with {', '.join(REDIS_SCHEMES)}")
    from tieflow_state.backends.sqlite import SqliteBackend

    return SqliteBackend(location)
