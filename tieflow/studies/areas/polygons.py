"""Regions from the polygons of a GeoJSON file."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import mapping, shape

from tieflow.studies.areas.division import Division, Geometry, located
from tieflow_state.arrays import grouped
from tieflow_state.errors import BadInput
from tieflow_state.history import History
from tieflow_stream.ids import TRIMMED, value_text
from tieflow_stream.reading import text_column

Feature = dict[str, Any]

_USUAL_PROPERTIES = ("region", "name", "id")
_POLYGON = shapely.GeometryType.POLYGON


def by_polygons(
    history: History, source: str | os.PathLike[str] | Mapping[str, Any], name_property: str | None
) -> Division:
    """A place that several polygons cover, borders included, goes to the smallest, then to the least name."""
    places, lat, lon = located(history, "polygons")
    title = "the GeoJSON" if isinstance(source, Mapping) else os.fspath(source)
    features = _features(source, title)
    names = _names(features, name_property, title)
    ids, regions = np.unique(np.array(names, object), return_inverse=True)
    shapes = [_shape(feature, f"{title}: {name!r}") for feature, name in zip(features, names, strict=True)]
    parts, owners = shapely.get_parts(shapes, return_index=True)
    regions, bounds = regions[owners], shapely.bounds(parts)
    if (np.abs(bounds) > (360, 90, 360, 90)).any():
        raise BadInput(f"{title} is not in degrees of longitude and latitude; save it as WGS 84 (EPSG:4326)")

    order = lon.argsort()
    places, lat, lon = places[order], lat[order], lon[order]
    of_place = np.full(len(history.heads), -1, np.int32)
    for part in np.lexsort((regions, shapely.area(parts)))[::-1]:
        west, south, east, north = bounds[part]
        # A polygon may run on past the antimeridian.
        for turn in [0] + [360] * int(east > 180) + [-360] * int(west < -180):
            start, stop = lon.searchsorted(west - turn), lon.searchsorted(east - turn, "right")
            near = start + ((lat[start:stop] >= south) & (lat[start:stop] <= north)).nonzero()[0]
            inside = shapely.intersects_xy(parts[part], lon[near] + turn, lat[near])
            of_place[places[near[inside]]] = regions[part]
    if (of_place < 0).all():
        raise BadInput(f"no place of this store lies in {title}, whose points should be longitude, latitude")
    members = grouped(regions, len(ids))

    def outline(region: int) -> Geometry:
        own = shapely.orient_polygons(parts[members[region]])
        return dict(mapping(own[0] if len(own) == 1 else shapely.MultiPolygon(list(own))))

    return Division(text_column(ids.tolist()), of_place, outline)


def _features(source: str | os.PathLike[str] | Mapping[str, Any], title: str) -> list[Feature]:
    """Those that have an area."""
    try:
        whole = source if isinstance(source, Mapping) else json.loads(Path(source).expanduser().read_bytes())
    except OSError as error:
        raise BadInput(f"{title}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{title} is not JSON: {error}") from None
    listed = whole.get("features", [whole]) if isinstance(whole, Mapping) else None
    features = [
        dict(feature)
        for feature in (listed if isinstance(listed, list | tuple) else [])
        if isinstance(feature, Mapping)
        and isinstance(feature.get("geometry"), Mapping)
        and feature["geometry"].get("type") in ("Polygon", "MultiPolygon", "GeometryCollection")
    ]
    if not features:
        raise BadInput(f"{title} holds no GeoJSON feature with a polygon")
    return features


def _shape(feature: Feature, title: str) -> shapely.MultiPolygon:
    try:
        parts = shapely.get_parts(shapely.get_parts(shape(feature["geometry"])))
    except (ShapelyError, AttributeError, LookupError, TypeError, ValueError):
        raise BadInput(f"{title} has a geometry that cannot be read") from None
    return shapely.MultiPolygon(list(parts[shapely.get_type_id(parts) == _POLYGON]))


def _names(features: list[Feature], chosen: str | None, title: str) -> list[str]:
    """Features that share a name are one region, but only if the caller chose the property."""
    records = [
        {"id": feature.get("id")} | (own if isinstance(own := feature.get("properties"), dict) else {})
        for feature in features
    ]
    keys = dict.fromkeys(key for record in records for key in record)
    columns = {key: [(value_text(one.get(key)) or "").strip(TRIMMED) for one in records] for key in keys}
    given = [key for key, names in columns.items() if any(names)]
    if not given and chosen is None:
        return [str(number).zfill(len(str(len(features)))) for number in range(1, len(features) + 1)]
    complete = ", ".join(repr(key) for key in given if all(columns[key]))
    choices = f"choose one of {complete} with --region-property" if complete else "give each polygon a name"
    usual = [key for wanted in _USUAL_PROPERTIES for key in given if key.lower() == wanted]
    if chosen is None and not usual and len(given) > 1:
        raise BadInput(f"{title}: cannot tell which property names the regions; {choices}")
    key = (usual or given)[0] if chosen is None else chosen
    names = columns.get(key, [""])
    if not all(names):
        raise BadInput(f"{title}: polygon {names.index('') + 1} has no {key!r}; {choices}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1 and chosen is None:
        raise BadInput(f"{title}: {count} features have the {key} {name!r}; to join or part them, {choices}")
    return names
