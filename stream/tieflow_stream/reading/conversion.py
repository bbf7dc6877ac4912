"""Raw columns to checked ones. Files, DataFrames and messages all pass through here."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import TIMESTAMP, Mask, present, to_arrow
from tieflow_stream.ids import TRIMMED
from tieflow_stream.reading.arrays import is_true, keep_where, text_scalar
from tieflow_stream.reading.layouts.column_flags import DATE
from tieflow_stream.reading.layouts.layout import Layout
from tieflow_stream.reading.roles import CHECKIN_ROLES, Role
from tieflow_stream.reading.values.identifiers import Faults, as_text, read_ids, read_labels
from tieflow_stream.reading.values.quantities import read_coordinates, read_numbers
from tieflow_stream.reading.values.timestamps import read_times

TYPES = {
    "id": pa.string(),
    "label": pa.string(),
    "time": TIMESTAMP,
    "number": pa.float64(),
    "latitude": pa.float64(),
    "longitude": pa.float64(),
}
_WRONG_COORDINATES = "lat and lon are not a latitude and a longitude in degrees"
_GROUPED_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2}(\.\d{3})+\s*$"


@dataclass
class Converted:
    table: pa.Table
    faults: Faults
    # Check-ins that were kept, since they name their place, without their unusable coordinates.
    dropped_coordinates: int = 0


def convert(raw: Mapping[int, pa.Array], layout: Layout) -> Converted:
    """The good rows, in order, and the first cause for each of the others."""
    given = {role: raw[position] for role, position in layout.positions.items()}
    count = len(next(iter(given.values())))
    if not count:
        return Converted(empty_table(layout), {})
    if layout.place is not None:
        given["place"] = pa.repeat(text_scalar(layout.place), count)
    columns: dict[str, pa.Array] = {}
    faults: Faults = {}
    located = misplaced = np.zeros(count, bool)
    if "lat" in given and "lon" in given:
        columns["lat"], columns["lon"], misplaced = read_coordinates(given["lat"], given["lon"])
        located = present(columns["lat"])
    for role in layout.roles:
        if role.name in columns or not (role.name in given or role.required):
            continue
        column, own_faults = _read(role, given, layout, count)
        columns[role.name] = column
        if role.required and column.null_count:
            missing = ~present(column)
            if role.name == "place" and layout.places_from_coordinates:
                own_faults = (
                    _causes(missing & misplaced, f"place is missing, and {_WRONG_COORDINATES}") | own_faults
                )
                missing &= ~located
            own_faults = _causes(missing, f"{role.name} is missing") | own_faults
        faults = own_faults | faults
    if layout.roles != CHECKIN_ROLES:
        faults = _causes(misplaced, _WRONG_COORDINATES) | faults
    names = [role.name for role in layout.roles if role.name in columns]
    table = pa.Table.from_arrays([columns[name] for name in names], names)
    if faults:
        good = np.ones(count, bool)
        good[list(faults)] = False
        table, misplaced = table.filter(to_arrow(good)), misplaced & good
    return Converted(table, faults, int(np.count_nonzero(misplaced)))


def empty_table(layout: Layout) -> pa.Table:
    required = [role for role in layout.roles if role.required]
    return pa.Table.from_arrays(
        [pa.nulls(0, TYPES[role.kind]) for role in required], [role.name for role in required]
    )


def without_empty_columns(table: pa.Table, keep: set[str]) -> pa.Table:
    empty = [
        name for name in table.column_names if name not in keep and table[name].null_count == table.num_rows
    ]
    return table.drop_columns(empty) if empty else table


def _read(role: Role, given: Mapping[str, pa.Array], layout: Layout, count: int) -> tuple[pa.Array, Faults]:
    if role.name not in given:
        return pa.nulls(count, TYPES[role.kind]), {}
    column = given[role.name]
    if role.kind == "time":
        return read_times(_date_and_clock(given[DATE], column) if DATE in given else column, layout.times)
    if column.null_count == count:
        return pa.nulls(count, TYPES[role.kind]), {}
    if role.kind in ("id", "label"):
        escaped = role.name in layout.positions and layout.is_escaped(role.name)
        return (read_ids if role.kind == "id" else read_labels)(column, role.name, escaped)
    numbers, unreadable = read_numbers(column, layout.decimal_comma)
    faults = _causes(unreadable, f"{role.name} is not a number")
    if layout.decimal_comma and pa.types.is_string(column.type):
        grouped = is_true(pc.match_substring_regex(column, _GROUPED_THOUSANDS))
        faults |= _causes(grouped, f"{role.name} has a point that may mark thousands; write 1200 or 1,2")
    return to_arrow(numbers, valid=np.isfinite(numbers)), faults


def _date_and_clock(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    # Spreadsheets and DataFrames hold a date as midnight on that day.
    dates = pc.replace_substring_regex(pc.utf8_trim(as_text(dates), TRIMMED), r"[ T]00:00:00(\.0+)?$", "")
    clocks = pc.utf8_trim(as_text(clocks), TRIMMED)
    clocks = keep_where(clocks, is_true(pc.utf8_length(clocks).cast(pa.bool_())))
    return pc.binary_join_element_wise(dates, clocks, text_scalar(" "))


def _causes(rows: Mask, cause: str) -> Faults:
    return dict.fromkeys(np.flatnonzero(rows).tolist(), cause)
