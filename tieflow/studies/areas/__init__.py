"""Dividing a store's places into regions: H3 cells, GeoJSON polygons, or a place-to-region table."""

import os
import re
from collections.abc import Mapping
from typing import Any

from tieflow.studies.areas.division import Division, by_hexagons, by_table, read_region_table
from tieflow.studies.areas.geojson import feature_collection, is_geojson_file, write_geojson
from tieflow.studies.areas.residence import commonest, main_regions
from tieflow_state.errors import BadInput
from tieflow_state.history import History

__all__ = [
    "DEFAULT_REGIONS",
    "Division",
    "RegionSource",
    "commonest",
    "divide",
    "feature_collection",
    "is_geojson_file",
    "is_hexagons",
    "main_regions",
    "read_region_table",
    "write_geojson",
]

# "h3:7"; GeoJSON as a file, a dictionary or a GeoDataFrame; a {place: region} dictionary; or any table.
RegionSource = Any

# About 2.4 km from side to side.
DEFAULT_REGIONS = "h3:7"


def is_hexagons(source: RegionSource) -> bool:
    return isinstance(source, str) and bool(re.fullmatch(r"\s*h3\s*(:.*)?", source, re.IGNORECASE))


def divide(history: History, source: RegionSource, name_property: str | None = None) -> Division:
    """`name_property` is the GeoJSON property that names a region."""
    source = getattr(source, "__geo_interface__", source)
    if (isinstance(source, str | os.PathLike) and is_geojson_file(source)) or (
        isinstance(source, Mapping) and source.get("type") in ("FeatureCollection", "Feature")
    ):
        from tieflow.studies.areas.polygons import by_polygons

        return by_polygons(history, source, name_property)
    if name_property is not None:
        raise BadInput("--region-property is for regions from a .geojson or .json file")
    if is_hexagons(source):
        resolution = (source if ":" in source else DEFAULT_REGIONS).partition(":")[2].strip()
        if not re.fullmatch("1[0-5]|[0-9]", resolution):
            raise BadInput(f"{source!r} is no size of H3 cell; write h3:0 (largest) to h3:15 (smallest)")
        return by_hexagons(history, int(resolution))
    rows = list(source.items()) if isinstance(source, Mapping) else source
    return by_table(history, read_region_table(rows))
