"""Results per region as GeoJSON."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from tieflow.studies.areas.division import Division
from tieflow_stream.files import explained


def is_geojson_file(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".geojson", ".json")


def feature_collection(division: Division, rows: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """One feature for each row, which names its `region`."""
    numbers = {name: number for number, name in enumerate(division.names)}
    features = [
        {"type": "Feature", "properties": dict(row), "geometry": division.outline(numbers[row["region"]])}
        for row in rows
    ]
    return {"type": "FeatureCollection", "features": features}


def write_geojson(collection: Mapping[str, Any], out: str | os.PathLike[str]) -> None:
    with explained("write", out):
        Path(out).write_bytes(msgspec.json.encode(collection) + b"\n")
