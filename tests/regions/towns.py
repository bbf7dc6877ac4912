"""Small stores for the tests of homes and regions."""

import json

from typer.testing import CliRunner

import tieflow
from support import START, batch
from tieflow.cli import application

DAY = 86_400_000
NEW_YEAR = 1_704_067_200_000  # 2024-01-01


def store_of(checkins, venues=None, location=":memory:"):
    """From (user, place, time in ms) and (place, lat, lon)."""
    client = tieflow.open(location)
    listed = venues and [{"place": place, "lat": lat, "lon": lon} for place, lat, lon in venues]
    client.ingest(batch(checkins), venues=listed)
    return client


def visits(counts, start_ms=START):
    """From {user: {place: how many}}. Nobody meets anybody."""
    stays = [(user, place) for user, own in counts.items() for place, n in own.items() for _ in range(n)]
    return [(user, place, start_ms + turn * DAY // 8) for turn, (user, place) in enumerate(stays)]


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def feature(*rings, **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "Polygon", "coordinates": rings},
    }


def collection(*features):
    return json.loads(json.dumps({"type": "FeatureCollection", "features": features}))


def command(name, *arguments):
    """What a command prints, run in this process."""
    return CliRunner().invoke(application(name), [name, *map(str, arguments)], catch_exceptions=False).stdout
