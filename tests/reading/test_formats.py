import bz2
import gzip
import io
import json
import subprocess
import sys
from collections import namedtuple
from datetime import UTC, datetime, time

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tieflow_state.errors import BadInput
from tieflow_stream.checkins import SCHEMA
from tieflow_stream.reading import CheckinSource

CSV = "user,place,time,lat,lon\n007,cafe,2024-01-31 18:00:00,40.5,-73.25\n"
CSV += "Zoë,12,2024-01-31 18:30:00,41.5,2.125\n"
ROWS = [("007", "cafe", 1706724000000, 40.5, -73.25), ("Zoë", "12", 1706725800000, 41.5, 2.125)]
NAMES = ["user", "place", "time", "lat", "lon"]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
HEADER, BODY = CSV.split("\n", 1)


def quoted(separator):
    return "".join(
        separator.join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CSV.splitlines()
    )


SAVED_AS = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "padded pipes": CSV.replace(",", "  | "),
    "semicolons with decimal commas": CSV.replace(",", ";").replace(".", ","),
    "runs of spaces": CSV.replace(",", "   "),
    "BOM and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR alone": CSV.replace("\n", "\r"),
    "doubled CR": CSV.replace("\n", "\r\r\n"),
    "no last line end": CSV.rstrip(),
    "blank rows": "\n" + CSV.replace("\n", "\n\n,,,,\n  \n"),
    "a title": "Check-ins, January\nExported,2024-02-01\n\n" + CSV,
    "a padded title": "Check-ins,,,,\n,,,,\n" + CSV,
    "Excel's sep line": "sep=;\n" + CSV.replace(",", ";"),
    "quotes": quoted(","),
    "quotes after spaces": quoted(", "),
    "a delimiter ending each row": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "a delimiter ending the header": HEADER + ",\n" + BODY,
    "two files joined": CSV.replace("\nZoë", f"\n\ufeff{HEADER}\nZoë"),
    "gzip": gzip.compress(CSV.encode()),
    "two gzip members": gzip.compress(CSV[:40].encode()) + gzip.compress(CSV[40:].encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "zstd": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "JSON Lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "JSON Lines with blank lines": "\n" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "a JSON array": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_a_file_reads_like_the_clean_one(form, save, read):
    assert read(save(SAVED_AS[form])) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_another_encoding_is_read_when_named(encoding, save, read):
    assert read(save(CSV.encode(encoding)), encoding=encoding) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_the_flag_when_not_named(encoding, save):
    with pytest.raises(BadInput, match="--encoding"):
        CheckinSource(save(CSV.encode(encoding)))


def test_an_unusual_delimiter_can_be_named(save, read):
    assert read(save(CSV.replace(",", "~")), delimiter="~") == ROWS


def test_parquet_and_frames_read_like_the_clean_file(tmp_path, read):
    table = pa.Table.from_pylist(RECORDS)
    table = table.set_column(2, "time", table["time"].cast(pa.timestamp("ms", "Asia/Tokyo")))
    pq.write_table(table, tmp_path / "checkins.bin")
    frame, polars_frame = table.to_pandas(), pl.from_arrow(table)
    sources = [
        tmp_path / "checkins.bin",
        table,
        table.to_batches()[0],
        frame,
        frame.set_index("time"),
        frame.astype({"user": "category", "place": object}),
        polars_frame,
        polars_frame.lazy(),
        polars_frame.cast({"place": pl.Categorical}),
    ]
    for source in sources:
        assert read(source) == ROWS


def test_tuples_dicts_and_generators_read_like_the_clean_file(read):
    reordered = namedtuple("Reordered", NAMES[::-1])
    for source in (ROWS, iter(ROWS), RECORDS, [reordered(*row[::-1]) for row in ROWS]):
        assert read(source) == ROWS


def test_one_column_of_tuples_may_mix_types(read):
    moment = datetime(2024, 1, 31, 18, tzinfo=UTC)
    rows = [
        (7, "a", moment),
        ("7", "a", "2024-01-31T19:00+01:00"),
        (7.0, "a", 1706724000),
        (" 7", "a", 1706724000.0),
    ]
    assert read(rows) == [("7", "a", 1706724000000)] * 4


def test_a_bare_tuple_is_not_mistaken_for_file_names():
    with pytest.raises(BadInput, match=r"\[\(user, place, time\)\]"):
        CheckinSource(("ann", "cafe", 1706724000))


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path, read):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("Data")
    for row in (["January"], [], ["User ID", "Venue", "Date", "Time", "Latitude", "Longitude"]):
        sheet.append(row)
    sheet.append([7, "cafe", datetime(2024, 1, 31), time(18), 40.5, -73.25])
    sheet.append(["Zoë", 12, datetime(2024, 1, 31), time(18, 30), 41.5, 2.125])
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "book.xlsx")
    assert read(tmp_path / "book.xlsx") == ROWS

    book.copy_worksheet(sheet)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(BadInput, match="--sheet"):
        read(tmp_path / "book.xlsx")
    assert read(tmp_path / "book.xlsx", sheet="Data") == ROWS


def test_a_glob_reads_files_of_different_layouts_and_passes_over_empty_ones(save, tmp_path, read):
    save(CSV, "a.log"), save("", "b.log"), save("time\tvenue\tuid\n1706724000\tbar\t9\n", "c.log")
    assert read(tmp_path / "*.log") == [*ROWS, ("9", "bar", 1706724000000, None, None)]


def test_standard_input_may_be_compressed(monkeypatch, read):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV.encode()))))
    assert read("-") == ROWS


def test_json_keys_that_first_appear_late_are_read(save, read):
    early = '{"user": 1, "place": 2, "time": 1706724000}\n' * 300
    late = '{"user": "x", "lat": 1.5, "lon": 2.5, "time": "2024-01-31T18:00Z"}\n'
    assert read(save(early + late))[-1] == ("x", None, 1706724000000, 1.5, 2.5)


def test_batches_follow_the_schema_and_leave_out_empty_columns(save):
    path = save("name,category,lon,lat,time,place,user\nJoe's,,,,1706724000,p,u\n")
    (batch,) = CheckinSource(path).batches()
    assert batch.schema == pa.schema([SCHEMA.field(name) for name in ("user", "place", "time", "name")])


def test_no_rows_is_no_error_but_an_empty_file_is(save, read):
    assert read([]) == read(save(HEADER)) == read(pd.DataFrame(columns=NAMES)) == []
    with pytest.raises(BadInput, match="is empty"):
        read(save("\n"))


@pytest.mark.parametrize(
    "content",
    [gzip.compress(CSV.encode() * 50)[:-20], b"PAR1 cut short", b"PK\x03\x04 cut short", b"\x89PNG\0\0"],
)
def test_a_damaged_or_foreign_file_is_refused_in_one_line(content, save):
    with pytest.raises(BadInput, match=r"^\S*checkins.csv: .*$"):
        CheckinSource(save(content))


def test_a_missing_file_is_refused_before_any_other_is_read(save, tmp_path):
    with pytest.raises(BadInput, match=r"absent\.csv: no such file"):
        CheckinSource([save("nonsense"), tmp_path / "absent.csv"])


def test_reading_does_not_import_pandas(save):
    paths = [str(save(SAVED_AS[form], form)) for form in SAVED_AS]
    program = (
        "import sys; from tieflow_stream.reading import CheckinSource;"
        f"list(CheckinSource({paths}).batches(in_time_order=True));"
        "CheckinSource([(1, 2, 3), (1, 2, 'x')]); assert not {'pandas', 'numba'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
