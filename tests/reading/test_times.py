import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from tieflow_state.errors import BadInput
from tieflow_stream.reading import CheckinSource, ReadOptions, text_column, to_checkins
from tieflow_stream.times import time_ms

T = 1706724000000  # 2024-01-31 18:00 UTC
HOUR = 3_600_000
SPELLINGS = {
    "2024-01-31T18:00:00Z": T,
    "2024-01-31t18:00:00z": T,
    "2024-01-31 18:00:00+00": T,
    "2024-01-31 18:00:00 +0000": T,
    "2024-01-31 23:30+05:30": T,
    "2024-01-31 13:00:00-0500": T,
    "2024-01-31 18:00:00 UTC": T,
    "2024-01-31 18:00": T,
    "2024-01-31T18:00:00.5Z": T + 500,
    "2024-01-31T18:00:00,123999Z": T + 123,
    "2024-01-31 18:00:00.123999999": T + 123,
    "2024/1/31 6:00 PM": T,
    "2024-01-31 12:00 am": T - 18 * HOUR,
    "2024-01-31": T - 18 * HOUR,
    "20240131T180000Z": T,
    "20240131180000": T,
    "Wed Jan 31 18:00:00 +0000 2024": T,
    "Wed, 31 Jan 2024 19:00:00 +0100": T,
    "31-Jan-2024 18:00": T,
    "January 31, 2024 at 6:00\u202fPM": T,
    "1706724000": T,
    "1706724000.0": T,
    "1706724000.123": T + 123,
    "1706724000123": T + 123,
    "1706724000123.9": T + 123,
    "1706724000123456": T + 123,
    "1706724000123999999": T + 123,
    "1.706724000000000000e+09": T,
}
NOT_TIMES = [
    "2024-02-30 10:00",
    "2024-01-31 25:00",
    "2024-01-31 18:00 CST",
    "2024-01-31 13:00 PM x",
    "18:00",
    "317",
    "45322.75",
    "20240131",
    "202401311800",
    "1.70672E+09",
    "0001-01-01 00:00:00",
    "0x65BA8AA0",
    "nan",
    "",
]


@pytest.fixture
def file_of(save):
    return lambda *cells: save("user;place;time\n" + "".join(f"u;p;{cell}\n" for cell in cells))


@pytest.fixture
def times(file_of, read):
    return lambda *cells, **options: [time for _, _, time in read(file_of(*cells), **options)]


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_of_a_time_is_read(text, times):
    assert times(text) == [SPELLINGS[text]]


@pytest.mark.parametrize("seed", range(20))
def test_a_time_reads_the_same_whatever_its_neighbours(seed):
    rng = random.Random(seed)
    texts = rng.choices(rng.sample([*SPELLINGS, *NOT_TIMES], 2 + seed), k=100)
    if seed % 2:
        texts.sort()
    ids = text_column(range(100))
    good, rejected = to_checkins(pa.table({"user": ids, "place": ids, "time": text_column(texts)}))
    assert good["time"].cast("int64").to_pylist() == [SPELLINGS[text] for text in texts if text in SPELLINGS]
    assert [row for row, _ in rejected] == [row for row, text in enumerate(texts) if text in NOT_TIMES]


@pytest.mark.parametrize("text", NOT_TIMES)
@pytest.mark.parametrize("usual", ["1706724000", "1706724000.5", "2024-01-31 18:00:00"])
def test_what_is_not_surely_a_time_is_rejected(text, usual, file_of):
    source = CheckinSource(file_of(*[usual] * 300, text))
    assert [reject.line for reject in source.first_rejects] == [302]


@pytest.mark.parametrize(
    ("text", "time_format", "expected"),
    [
        ("24.01.31 18h00", "%y.%m.%d %Hh%M", T),
        ("202401311800", "%Y%m%d%H%M", T),
        ("01/31/2024 07:00:00.25 PM +0100", "%m/%d/%Y %I:%M:%S.%f %p %z", T + 250),
        ("45322.75", "excel", T),
        ("600", "epoch-s", 600_000),
        ("600", "epoch-ms", 600),
    ],
)
def test_a_time_format_settles_the_rest(text, time_format, expected, times):
    assert times(text, time_format=time_format) == [expected]


@pytest.mark.parametrize("options", [{"time_format": "%H:%M"}, {"time_format": "%Q"}, {"timezone": "Mars"}])
def test_a_mistaken_time_option_is_refused(options, times):
    with pytest.raises(BadInput, match=r"--time-format|time zone"):
        times("2024-01-31 18:00", **options)


def test_dates_written_as_numbers_in_a_table_are_not_taken_for_seconds(read):
    table = pa.table({"user": ["u"], "place": ["p"], "time": [20240131]})
    with pytest.raises(BadInput, match="--time-format"):
        read(table)
    assert read(table, time_format="%Y%m%d") == [("u", "p", T - 18 * HOUR)]


def test_one_late_date_tells_day_from_month_for_the_whole_file(times):
    assert times(*["01/02/2024 18:00"] * 500, "31/01/2024 18:00")[0] == T + 24 * HOUR
    assert times(*["01/02/2024 18:00"] * 500, "01/31/2024 18:00")[0] == T - 29 * 24 * HOUR


@pytest.mark.parametrize(
    "cells", [["01/02/2024 18:00"], ["31/01/2024 18:00", "01/31/2024 18:00"], ["24/01/31 18:00"]]
)
def test_dates_that_cannot_tell_day_from_month_are_asked_about(cells, times):
    with pytest.raises(BadInput, match="--day-first or --month-first"):
        times(*cells)


def test_the_flag_tells_day_from_month(times):
    assert (
        times("01.02.2024 18:00", day_first=True)
        == times("02/01/24 18:00", day_first=False)
        == [T + 24 * HOUR]
    )


def test_the_zone_applies_only_to_times_that_have_none(times, save, read):
    assert (
        times("2024-01-31 13:00", "2024-01-31 18:00Z", "1706724000", timezone="America/New_York") == [T] * 3
    )
    assert times("2024-01-31 23:30", timezone="+05:30") == [T]
    assert read(save("user,place,utc_time\nu,p,2024-01-31 18:00"), timezone="Asia/Tokyo") == [("u", "p", T)]


@pytest.mark.parametrize("header", ["local_time,note", "time,timezoneOffset"])
def test_times_that_the_file_calls_local_are_not_taken_for_utc(header, save, read):
    path = save(f"user,place,{header}\nu,p,2024-01-31 13:00,-300")
    with pytest.raises(BadInput, match="--timezone"):
        read(path)
    assert read(path, timezone="America/New_York") == [("u", "p", T)]


@pytest.mark.parametrize(
    ("wall", "cause", "earlier"),
    [
        ("2024-11-03 01:30", "happens twice", "2024-11-03T05:30Z"),
        ("2024-03-10 02:30", "never happens", "2024-03-10T06:30Z"),
    ],
)
def test_a_time_in_a_clock_change_is_not_guessed(wall, cause, earlier, times):
    zone = "America/New_York"
    with pytest.raises(BadInput, match=f"{cause}.*--clock-change"):
        times(wall, timezone=zone)
    with pytest.raises(BadInput, match=cause):
        time_ms(wall, zone)
    assert times(wall, timezone=zone, clock_change="earlier") == [time_ms(earlier)]
    assert times(wall, timezone=zone, clock_change="later") == [time_ms(earlier) + HOUR]


@pytest.mark.parametrize("zone", ["Europe/London", "Australia/Lord_Howe", "America/Sao_Paulo"])
def test_a_year_of_wall_clock_times_matches_zoneinfo(zone):
    walls = [datetime(2018, 1, 1) + timedelta(minutes=25 * step) for step in range(21_000)]
    options = ReadOptions(timezone=zone, clock_change="earlier")
    (batch,) = CheckinSource([("u", "p", wall) for wall in walls], options).batches()
    assert batch["time"].cast("int64").to_pylist() == [
        1000 * min(wall.replace(tzinfo=ZoneInfo(zone), fold=fold).timestamp() for fold in (0, 1))
        for wall in walls
    ]


@pytest.mark.parametrize(
    "value",
    [
        datetime(2024, 1, 31, 18, 0, 0, 999),
        datetime(1969, 1, 1, 0, 0, 0, 1500, UTC),
        date(2024, 1, 31),
        "2024-01-31T18:00+01:00",
        0,
        600.5,
        T,
        T / 1000 + 0.123,
    ],
)
def test_a_time_in_a_query_is_read_like_a_time_in_a_row(value, read):
    assert read([("u", "p", value)], timezone="Asia/Tokyo") == [("u", "p", time_ms(value, "Asia/Tokyo"))]


@pytest.mark.parametrize("value", ["yesterday", "2024", "01/02/2024", None, True, 10**11])
def test_a_query_time_that_is_none_is_refused(value):
    with pytest.raises(BadInput):
        time_ms(value)
