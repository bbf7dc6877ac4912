"""One sheet of an Excel workbook."""

import re
import warnings
import zlib
from datetime import datetime, time, timedelta
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from tieflow_stream.reading.arrays import cell_text
from tieflow_stream.reading.formats.frames import RowsInput
from tieflow_stream.reading.formats.headers import Start, find_start
from tieflow_stream.reading.formats.inputs import SAMPLE_ROWS
from tieflow_stream.reading.formats.streams import File
from tieflow_stream.reading.rejects import shown

Sheet = list[list[str]]


def workbook_input(file: File, sheet: str | None, names: frozenset[str]) -> RowsInput:
    sheets = _load(file, sheet)
    starts = {title: find_start(rows[:SAMPLE_ROWS], names) for title, rows in sheets.items()}
    title = _choose(file, starts)
    start = starts[title]
    rows = RowsInput(sheets[title][start.row :], start.header or [], file.name, f"Excel sheet {shown(title)}")
    rows.header, rows.width, rows.first_line = start.header, start.width, start.row + 1
    return rows


def _load(file: File, wanted: str | None) -> dict[str, Sheet]:
    from openpyxl import load_workbook

    try:
        with file.path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            book = load_workbook(stream, read_only=True, data_only=True)
            if wanted is not None and wanted not in book.sheetnames:
                raise file.error(
                    f"has no sheet {shown(wanted)}, only {', '.join(map(shown, book.sheetnames))}"
                )
            chosen = [
                sheet
                for sheet in book.worksheets
                if (sheet.title == wanted if wanted else sheet.sheet_state == "visible")
            ]
            return {sheet.title: rows for sheet in chosen if any(map(any, rows := _cells(sheet)))}
    except (BadZipFile, EOFError, KeyError, NotImplementedError, OSError, ParseError, zlib.error):
        raise file.error(
            "is a zip archive, not a readable xlsx workbook; unpack it, or save it as CSV"
        ) from None


def _cells(sheet: Any) -> Sheet:
    # Some programs write a wrong size into the sheet, and openpyxl would stop there.
    sheet.reset_dimensions()
    rows = [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()]
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return ""
    if isinstance(value, timedelta) and value < timedelta(days=1):
        value = (datetime.min + value).time()
    if isinstance(value, datetime | time):
        return value.isoformat()
    text = cell_text(value) or ""
    # An id shown as 007 is held as the number 7, with the format 000.
    if cell.data_type == "n" and text.isdigit() and re.fullmatch("0+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))
    return text


def _choose(file: File, starts: dict[str, Start]) -> str:
    if not starts:
        raise file.error("is empty")
    candidates = [title for title, start in starts.items() if start.known_names >= 2] or list(starts)
    if len(candidates) > 1:
        raise file.error(f"has the sheets {', '.join(map(shown, candidates))}; choose one with --sheet")
    return candidates[0]
