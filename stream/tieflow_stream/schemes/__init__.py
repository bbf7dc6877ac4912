"""Place schemes: how a check-in that has only coordinates gets a place."""

import json
import re

import pyarrow as pa

from tieflow_state.errors import BadInput
from tieflow_stream.schemes.hexagons import DEFAULT_RESOLUTION, Hexagons
from tieflow_stream.schemes.nearest import DEFAULT_RADIUS_M, MAX_RADIUS_M, NearestVenue
from tieflow_stream.schemes.quadtree import DEFAULT_CAPACITY, Quadtree
from tieflow_stream.schemes.scheme import Scheme
from tieflow_stream.schemes.venue_points import VenuePoints

__all__ = ["DEFAULT_SPEC", "Scheme", "full_spec", "load_scheme", "make_scheme"]

DEFAULT_SPEC = f"h3:{DEFAULT_RESOLUTION}"


def full_spec(spec: str) -> str:
    """The one spelling that `Scheme.spec` uses, so that specs can be compared.

    >>> full_spec("h3"), full_spec("nearest:0.1km"), full_spec("quadtree")
    ('h3:11', 'nearest:100m', 'quadtree:1')
    """
    name, _, setting = spec.lower().replace(" ", "").partition(":")
    whole = int(setting) if re.fullmatch("[0-9]{1,9}", setting) else -1
    if name == "h3" and (not setting or 0 <= whole <= 15):
        return f"h3:{whole if setting else DEFAULT_RESOLUTION}"
    if name == "quadtree" and (not setting or whole >= 1):
        return f"quadtree:{whole if setting else DEFAULT_CAPACITY}"
    if name == "nearest" and (match := re.fullmatch(r"(\d+\.?\d*)(k?)m", setting or f"{DEFAULT_RADIUS_M}m")):
        radius_m = float(match[1]) * (1000 if match[2] else 1)
        if 1 <= radius_m <= MAX_RADIUS_M:
            return f"nearest:{radius_m:g}m"
    raise BadInput(
        f"{spec!r} is not a place scheme; write h3:RESOLUTION (0 to 15), nearest:RADIUS (1m to 100km) "
        "or quadtree:CAPACITY (1 or more)"
    )


def make_scheme(spec: str = DEFAULT_SPEC, venues: pa.Table | None = None) -> Scheme:
    """`venues` is what `read_venues` gives; `h3` ignores it."""
    spec = full_spec(spec)
    return _build(spec, None if spec.startswith("h3") else VenuePoints.of(venues, spec))


def load_scheme(data: bytes) -> Scheme:
    """The scheme whose `to_bytes` gave `data`."""
    fields = json.loads(data)
    return _build(fields["spec"], VenuePoints.from_fields(fields) if "lat" in fields else None)


def _build(spec: str, venues: VenuePoints | None) -> Scheme:
    name, _, setting = spec.partition(":")
    if venues is None:
        return Hexagons(int(setting))
    return Quadtree(int(setting), venues) if name == "quadtree" else NearestVenue(float(setting[:-1]), venues)
