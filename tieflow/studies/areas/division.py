"""Which region each place is in."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.arrays import Array, Ragged, grouped
from tieflow_state.columns import to_arrow, to_mask, to_numpy
from tieflow_state.errors import BadInput
from tieflow_state.history import History

if TYPE_CHECKING:
    from tieflow_stream.reading import ReadOptions, Source

Geometry = dict[str, Any] | None

_REGION_HEADERS = "regionid regionname area district neighborhood neighbourhood borough zone"
_WEAK_REGION_HEADERS = "city county state province country building ward postcode zip"


@dataclass(frozen=True)
class Division:
    """Regions are numbered in order of their names."""

    ids: pa.Array
    of_place: Array
    """Each place's region, or -1."""
    outline: Callable[[int], Geometry]
    """A region's GeoJSON geometry."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def names(self) -> list[str]:
        return list(self.ids.to_pylist())

    def named(self, regions: Array) -> pa.Array:
        """Region numbers as a dictionary column, null for -1."""
        numbers = to_arrow(regions.astype(np.int32), valid=regions >= 0)
        return pa.DictionaryArray.from_arrays(numbers, self.ids, safe=False)

    def sizes(self, regions: Array) -> Array:
        """How often each region occurs."""
        return np.bincount(regions + 1, minlength=len(self) + 1)[1:]

    def checkins_outside(self, history: History) -> int:
        return int(history.heads["checkins"][self.of_place < 0].sum())


def located(
    history: History, purpose: str, otherwise: str = "give --regions a place,region table"
) -> tuple[Array, Array, Array]:
    """The visited places that have coordinates, with their latitudes and longitudes."""
    places = (~np.isnan(history.heads["lat"]) & (history.heads["checkins"] > 0)).nonzero()[0]
    if not len(places):
        raise BadInput(
            f"{purpose} need coordinates, and no visited place has any; "
            f"replay with --venues FILE (place,lat,lon), or {otherwise}"
        )
    return places, history.heads["lat"][places], history.heads["lon"][places]


def by_hexagons(history: History, resolution: int) -> Division:
    from tieflow_stream.schemes.hexagons import Hexagons

    places, lat, lon = located(history, "H3 regions")
    points = pa.table({"place": pa.nulls(len(lat), pa.string()), "lat": to_arrow(lat), "lon": to_arrow(lon)})
    ids, regions = _numbered(Hexagons(resolution).assign(points)["place"])
    of_place = np.full(len(history.heads), -1, np.int32)
    of_place[places] = regions
    return Division(ids, of_place, lambda region: _hexagon(ids[region].as_py()))


def read_region_table(source: "Source", options: "ReadOptions | None" = None) -> pa.Table:
    """Columns `place` and `region`."""
    from tieflow_stream.reading import PLACE, ReadOptions, Role, read_table

    place = Role("place", "id", PLACE.aliases, (*PLACE.weak_aliases, "id"))
    region = Role("region", "id", tuple(_REGION_HEADERS.split()), tuple(_WEAK_REGION_HEADERS.split()))
    return read_table(source, [place, region], options or ReadOptions())


def by_table(history: History, table: pa.Table) -> Division:
    """Rows of places that the store lacks make no region, so neither does a header of unknown words."""
    places = history.place_numbers(table["place"])
    table, places = table.filter(to_mask(places >= 0)), places[places >= 0]
    if not len(places):
        raise BadInput("no place of the region table is in this store; its columns are place,region")
    of_place = np.full(len(history.heads), -1, np.int32)
    ids, regions = _numbered(table["region"])
    of_place[places] = regions
    for row in (of_place[places] != regions).nonzero()[0][:1].tolist():
        one, other = (ids[int(region)].as_py() for region in (regions[row], of_place[places[row]]))
        raise BadInput(f"place {table['place'][row].as_py()!r} is in two regions, {one!r} and {other!r}")

    @cache
    def points() -> Ragged:
        places, lat, lon = located(history, "GeoJSON maps", "write a table with --out")
        members = grouped(of_place[places] + 1, len(ids) + 1)
        return Ragged(members.offsets[1:], np.column_stack([lon, lat])[members.values])

    return Division(ids, of_place, lambda region: _middle(points()[region]))


def _numbered(names: pa.ChunkedArray) -> tuple[pa.Array, Array]:
    ids = pc.unique(names)
    ids = ids.take(pc.sort_indices(ids))
    return ids, to_numpy(pc.index_in(names, ids), np.int32)


def _hexagon(cell: str) -> Geometry:
    from h3 import cell_to_boundary

    corners = cell_to_boundary(cell)
    # Across the antimeridian a ring runs on past 180 degrees, or maps would draw it round the world.
    ring = [[lon + 360 * round((corners[0][1] - lon) / 360), lat] for lat, lon in corners]
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}


def _middle(points: Array) -> Geometry:
    return {"type": "Point", "coordinates": np.median(points, axis=0).tolist()} if len(points) else None
