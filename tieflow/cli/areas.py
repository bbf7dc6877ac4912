"""The flags that `homes` and `regions` share."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from tieflow.cli.flags import flag
from tieflow.cli.reading import FriendFlags, read_list
from tieflow_state.errors import BadInput

if TYPE_CHECKING:
    import pyarrow as pa

    from tieflow.studies.homes import Homes
    from tieflow.studies.regions import Regions

_REGIONS = "Regions"
_FILES = "Writing files"


@dataclass(frozen=True)
class RegionFlags:
    regions: Annotated[
        str, flag(_REGIONS, "H3 cells, a .geojson file of polygons, or a place,region table.", "h3:N|FILE")
    ] = "h3:7"
    region_property: Annotated[str | None, flag(_REGIONS, "The property that names a polygon.", "NAME")] = (
        None
    )
    region_columns: Annotated[
        str | None, flag(_REGIONS, "A table's roles in order, or as place=id,region=ward.", "ROLES")
    ] = None
    region_encoding: Annotated[str | None, flag(_REGIONS, "A table's text encoding.", "utf-8")] = None
    region_sheet: Annotated[str | None, flag(_REGIONS, "The sheet of a workbook.", "NAME")] = None
    region_rejects: Annotated[str | None, flag(_REGIONS, "Set unreadable rows aside here.", "FILE")] = None

    def options(self) -> dict[str, Any]:
        from tieflow.studies.areas import is_geojson_file, is_hexagons, read_region_table

        is_table = not (is_hexagons(self.regions) or is_geojson_file(self.regions))
        source = (
            read_list(read_region_table, self.regions, "region", asdict(self)) if is_table else self.regions
        )
        return {"regions": source, "region_property": self.region_property}


@dataclass(frozen=True)
class SnapshotFlags(FriendFlags):
    friends: Annotated[
        list[str] | None,
        flag("Friend list", "Pairs of friends. Repeat it for snapshots, the oldest first.", "FILE"),
    ] = None  # type: ignore[assignment]

    def snapshots(self) -> "dict[str, pa.Table] | None":
        """Each list by its file's name, or by its whole path if two names are the same."""
        paths = self.friends or []
        names = [Path(path).name for path in paths]
        lists = (FriendFlags(**asdict(self) | {"friends": path}).read() for path in paths)
        return dict(zip(names if len(set(names)) == len(names) else paths, lists, strict=True)) or None


@dataclass(frozen=True)
class OutputFlags:
    out: Annotated[Path | None, flag(_FILES, "Write the whole table to a .csv or .parquet file.", "FILE")] = (
        None
    )
    geojson: Annotated[Path | None, flag(_FILES, "Write each region's figures as GeoJSON.", "FILE")] = None

    def check(self, kind: str, inputs: Iterable[str | None]) -> None:
        """Refuses a bad target before the long work."""
        from tieflow.exporting import check_target

        if self.out is not None:
            check_target(kind, self.out)
        if self.geojson is not None and not self.geojson.parent.is_dir():
            raise BadInput(
                f"cannot write {str(self.geojson)!r}: there is no folder {str(self.geojson.parent)!r}"
            )
        read = [Path(name) for name in inputs if name and Path(name).is_file()]
        for target in (self.out, self.geojson):
            if target is not None and target.exists() and any(map(target.samefile, read)):
                raise BadInput(f"writing {str(target)!r} would overwrite an input")

    def write(self, result: "Homes | Regions") -> None:
        from tieflow.studies.areas import write_geojson

        if self.geojson is not None:
            write_geojson(result.geojson(), self.geojson)
        if self.out is not None:
            result.export(self.out)
