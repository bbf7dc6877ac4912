import pandas as pd
import pytest

from tieflow_state.errors import BadInput
from tieflow_stream.ids import clean_id
from tieflow_stream.reading import CheckinSource

T = 1706724000000
ROW = ("u", "p", T)


@pytest.mark.parametrize(
    "text",
    [
        "userId,venueId,utcTimestamp\nu,p,1706724000",
        "TIMESTAMP,POI_id,UID\n1706724000,p,u",
        "ID,User_ID,date,Time,loc_ID\n1,u,31/01/2024,18:00:00,p",
        ",user,place,time\n0,u,p,1706724000",
        "user,place,local_time,UTC_time\nu,p,2024-01-31 13:00+00:00,2024-01-31 18:00",
        "user,place,date,timestamp\nu,p,2024-01-31,2024-01-31 18:00",
        "user,place,date,swiped\nu,p,2024-01-31,6:00 PM",
        "username,user_id,location,venue_id,time\nAnn,u,London,p,1706724000",
        "user,name,age,place,time\nu,Ann Smith,31,p,1706724000",
        "user place date time\nu p 2024-01-31 18:00",
        "user,tags,place,time\nu,a|b;c|d;e,p,1706724000",
        "u\t2024-01-31T18:00:00Z\t\t\tp",
    ],
)
def test_columns_are_found_by_their_usual_names(text, save, read):
    assert read(save(text)) == [ROW]


@pytest.mark.parametrize(
    ("text", "message", "columns"),
    [
        ("u,p,1706724000", "--columns user,place,time", "user,place,time"),
        ("9 p u 2024-01-31 18:00", "no header", "_,place,user,time"),
        ("9 p u 2024-01-31 18:00", "no header", "_,place,user,date,time"),
        ("9,p,u,2024-01-31,18:00", "no header", "_,place,user,time"),
        ("9,p,u,1706724000", "no header", "user=3,place=2,time=4"),
        ("ID,place,time\nu,p,1706724000", "--columns user=COLUMN", "user=ID"),
        ("who,where,at\nu,p,1706724000", "--columns user=COLUMN", ["user", "place", "time"]),
        ("who,where,at\nu,p,1706724000", "'who', 'where'", {"user": "who", "place": "where", "time": "at"}),
        ("user,place,time,created_at\nu,p,1706724000,1706725000", "'time' or 'created_at'", "time=time"),
        ("user,place,date,seen\nu,p,2024-01-31,2024-01-31 18:00", "'date' or 'seen'", "time=seen"),
        (
            "user,place,created_at,seen\nu,p,2024-02-01 09:00,2024-01-31 18:00",
            "'created_at' or 'seen'",
            "time=seen",
        ),
        ("user,user,place,time\nx,u,p,1706724000", "--columns user=1", "user=2"),
        ("user,place,time,lat\nu,p,1706724000,1.5", "--columns lon=", "lat="),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(text, message, columns, save, read):
    with pytest.raises(BadInput, match=message):
        read(save(text))
    assert read(save(text), columns=columns) == [ROW]


def test_coordinates_do_not_quietly_replace_a_place_column_with_an_unknown_name(save, read):
    path = save("user,venue_key,time,lat,lon\nu,p,1706724000,1.5,2.5")
    with pytest.raises(BadInput, match="--columns place='venue_key'"):
        read(path)
    assert read(path, columns="place=venue_key") == [(*ROW, 1.5, 2.5)]
    assert read(path, columns="place=") == [("u", None, T, 1.5, 2.5)]


@pytest.mark.parametrize(
    "columns", ["user,place,tim", "user,user,time", "user,place=2", "user=nobody", "user,place,time,lat,lon"]
)
def test_a_mistaken_columns_flag_is_refused(columns, save, read):
    with pytest.raises(BadInput, match="--columns"):
        read(save("user,place,time\nu,p,1706724000"), columns=columns)


def test_the_place_can_come_from_the_file_name(save, tmp_path, read):
    for door in ("07", "12"):
        save("tag,time\nu,1706724000", f"door-{door}.csv")
    assert read(tmp_path / "door-*", place_from_filename=r"door-(\d+)") == [("u", "07", T), ("u", "12", T)]
    with pytest.raises(BadInput, match="finds no place"):
        read(tmp_path / "door-*", place_from_filename="gate")


IDS = [
    "007",
    "7",
    "7.0",
    "18446744073709551615",
    "9007199254740993",
    "1e5",
    "NA",
    "null",
    "東京",
    "a b",
    "#1",
]


def test_ids_stay_text(save, read):
    path = save("user,place,time\n" + "".join(f"{id},{id},1706724000\n" for id in IDS))
    assert read(path) == [(id, id, T) for id in IDS]


def test_json_numbers_of_any_size_are_the_same_ids_as_their_text(save, read):
    numbers = ["7", "9007199254740993", "18446744073709551615"]
    path = save("".join(f'{{"user": {number}, "place": "p", "time": {T}}}\n' for number in numbers))
    assert [user for user, *_ in read(path)] == numbers


def test_float_ids_are_whole_numbers_unless_they_have_lost_digits():
    source = CheckinSource(pd.DataFrame({"user": [7, 8, None, 2**60], "place": "p", "time": T}))
    assert next(source.batches())["user"].to_pylist() == ["7", "8"]
    assert [reject.line for reject in source.first_rejects] == [3, 4]


@pytest.mark.parametrize("number", [1e300, -(2.0**53)])
@pytest.mark.parametrize("form", [list, lambda rows: pd.DataFrame(rows, columns=["user", "place", "time"])])
def test_a_float_that_is_too_large_is_not_called_missing(number, form):
    rows = [(7.0, "p", float(T))] * 3 + [(number, "p", float(T)), (7.0, "p", 1e300)]
    assert [reject.cause[:20] for reject in CheckinSource(form(rows)).first_rejects] == [
        "user has lost digits",
        "time '1.00000E+300' ",
    ]


@pytest.mark.parametrize("value", [7, 7.0, "7", " 7\xa0", b"7", 1.5, "007"])
def test_an_id_in_a_query_is_cleaned_like_an_id_in_a_row(value, read):
    assert read([(value, "p", T)]) == [(clean_id(value), "p", T)]


@pytest.mark.parametrize("value", [None, " ", True, float("nan"), [7]])
def test_what_is_no_id_is_refused(value):
    with pytest.raises(BadInput, match="not an id"):
        clean_id(value)
    with pytest.raises(BadInput, match="user is missing"):
        CheckinSource([(value, "p", T)])


def test_ids_that_a_spreadsheet_has_spoilt_are_rejected_and_not_merged(save):
    source = CheckinSource(save("user,place,time\n" + f"u,p,{T}\n" * 2 + f"1.23457E+17,p,{T}\nu,#N/A,{T}"))
    assert [reject.cause[:20] for reject in source.first_rejects] == [
        "user has lost digits",
        "place is missing",
    ]


def test_a_file_whose_coordinates_are_not_degrees_is_refused(save, read):
    path = save(f"user,place,time,lat,lon\nu,p,{T},4510000,585000")
    with pytest.raises(BadInput, match="--columns lat=,lon="):
        read(path)
    assert read(path, columns="lat=,lon=") == [ROW]


def test_an_exports_formula_guard_is_undone_only_in_marked_columns(save, read):
    assert read(save("user_escaped,place,time\n'=1+1,'p,1706724000\n''u,p,1706724000")) == [
        ("=1+1", "'p", T),
        ("'u", "p", T),
    ]


def test_runs_of_zeros_and_null_island_are_missing(save):
    rows = [f"0.0\t0.0\t{'0' * 32}", "0.0\t0.0\tp", f"1.5\t0.0\t{'0' * 16}", f"1.5\t2.5\t{'0' * 15}"]
    source = CheckinSource(save("".join(f"u\t2024-01-31T18:00:00Z\t{row}\n" for row in rows)))
    assert next(source.batches()).select(["place", "lat"]).to_pydict() == {
        "place": ["p", None, "0" * 15],
        "lat": [None, 1.5, 1.5],
    }
    assert [(reject.line, reject.cause) for reject in source.first_rejects] == [(1, "place is missing")]


def test_impossible_coordinates_cost_a_row_only_if_it_has_no_place():
    source = CheckinSource([("u", "p", T, 405.6, 2), ("u", "p", T, "north", 2), ("u", None, T, 405.6, 2)])
    assert (source.accepted, source.dropped_coordinates, source.rejected) == (2, 2, 1)
    assert "lat" not in next(source.batches()).column_names
