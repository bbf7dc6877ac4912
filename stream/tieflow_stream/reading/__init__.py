"""The one reader: files, DataFrames, tuples and messages become checked Arrow tables.

An `Input` splits one source into raw columns, a `Layout` says which column plays which `Role`, and
`convert` applies the rules for ids, times and coordinates.
"""

from tieflow_stream.reading.arrays import text_column
from tieflow_stream.reading.checkin_source import CheckinSource, to_checkins
from tieflow_stream.reading.layouts.layout import Layout
from tieflow_stream.reading.options import ReadOptions
from tieflow_stream.reading.rejects import Reject
from tieflow_stream.reading.roles import CATEGORY, PLACE, TIME, USER, Role
from tieflow_stream.reading.sources import Source
from tieflow_stream.reading.tables import read_friends, read_table, read_venues

__all__ = [
    "CATEGORY",
    "PLACE",
    "TIME",
    "USER",
    "CheckinSource",
    "Layout",
    "ReadOptions",
    "Reject",
    "Role",
    "Source",
    "read_friends",
    "read_table",
    "read_venues",
    "text_column",
    "to_checkins",
]
