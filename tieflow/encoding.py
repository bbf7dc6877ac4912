"""The JSON form of every result, which the command line and the HTTP API share."""

import msgspec


def to_json(result: object) -> bytes:
    """Dataclasses become objects, times RFC 3339 text, and NaN null."""
    return msgspec.json.encode(result)
