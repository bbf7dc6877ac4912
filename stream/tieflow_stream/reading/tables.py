"""Small tables read whole: friend lists, venue lists, and any other whose roles are declared."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.columns import to_arrow
from tieflow_state.errors import BadInput
from tieflow_stream.reading.arrays import is_true, single_chunk, text_scalar
from tieflow_stream.reading.conversion import empty_table, without_empty_columns
from tieflow_stream.reading.formats.inputs import Input
from tieflow_stream.reading.layouts.column_choice import Headerless, mostly
from tieflow_stream.reading.layouts.layout import Layout
from tieflow_stream.reading.options import DEFAULTS, ReadOptions
from tieflow_stream.reading.roles import FRIEND_ROLES, VENUE_ROLES, Role, Roles
from tieflow_stream.reading.scan import Scan
from tieflow_stream.reading.sources import Source
from tieflow_stream.reading.spool import concatenated

_DEGREES = re.compile(r"[-+]?\d{1,3}[.,]\d+")


def read_table(
    source: Source,
    roles: Sequence[Role],
    options: ReadOptions = DEFAULTS,
    headerless: Headerless | None = None,
) -> pa.Table:
    """One column for each role, but for optional ones that the source lacks or leaves empty.

    A file with no header holds the roles in order. A row that cannot be read is an error, unless
    `options.rejects` names a file to keep it in.

    >>> roles = [Role("place"), Role("region", "label", aliases=("district",))]
    >>> read_table([(7, "Soho")], roles).to_pylist()
    [{'place': '7', 'region': 'Soho'}]
    """
    roles = tuple(roles)
    scan = Scan(roles, options, headerless or partial(_in_order, roles))
    tables = [_without_headers(table, scan.layouts[-1]) for table in scan.tables(source)]
    if scan.rejected and options.rejects is None:
        more = f" (and {scan.rejected - 1:,} more)" if scan.rejected > 1 else ""
        raise BadInput(f"{scan.first_rejects[0]}{more}; mend it, or set it aside with --rejects FILE")
    table = concatenated(tables) if tables else empty_table(scan.layouts[0])
    table = table.select([role.name for role in roles if role.name in table.column_names])
    return without_empty_columns(table, {role.name for role in roles if role.required}).combine_chunks()


def read_friends(source: Source, options: ReadOptions = DEFAULTS) -> pa.Table:
    """Columns `a` and `b`, as listed: a pair may appear twice, or in both directions."""
    return read_table(source, FRIEND_ROLES, options)


def read_venues(source: Source, options: ReadOptions = DEFAULTS) -> pa.Table:
    """Column `place`, and those of `name`, `lat`, `lon` and `category` that the source has."""
    return read_table(source, VENUE_ROLES, options, _venue_roles)


def _in_order(roles: Roles, source: Input) -> tuple[str, ...] | None:
    filled = source.filled_width()
    return tuple(role.name for role in roles[:filled]) if filled <= len(roles) else None


def _venue_roles(source: Input) -> tuple[str, ...] | None:
    in_degrees = [mostly(source.sample(at), _DEGREES.fullmatch) for at in range(source.filled_width())]
    if in_degrees == [False, True, True]:
        return ("place", "lat", "lon")
    if in_degrees == [False, False, True, True]:
        return ("place", "name", "lat", "lon")
    return None


def _without_headers(table: pa.Table, layout: Layout) -> pa.Table:
    """Files joined end to end repeat their header, and in a table of ids it would pass for a row."""
    ids = [role.name for role in layout.roles if role.required and role.name in layout.positions]
    if not (layout.header and table.num_rows) or layout.format.endswith("memory"):
        return table
    if any(table[name].type != pa.string() for name in ids):
        return table
    repeats = [
        is_true(pc.equal(single_chunk(table[name]), text_scalar(layout.header[layout.positions[name]])))
        for name in ids
    ]
    return table.filter(to_arrow(~np.logical_and.reduce(repeats)))
