from pathlib import Path

import pytest

from tieflow_state.errors import BadInput
from tieflow_stream.reading import read_friends, read_venues
from tieflow_stream.times import time_ms

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are not beside the project")


@pytest.mark.parametrize(
    ("name", "columns", "count", "user", "time"),
    [
        ("gowalla-nyc/checkins.tsv.gz", None, 138_558, "0", "2010-10-12T00:21:28"),
        ("foursquare-nyc/checkins.csv.gz", None, 105_767, "168076", "2012-04-03T14:00"),
        ("foursquare-categories/checkins.csv.gz", None, 20_713, "185", "2012-11-09T21:54:47"),
        ("brightkite-sample/checkins.tsv.gz", "user,place,time", 102_547, "0", "2008-03-25T00:26:05"),
        (
            "layouts/foursquare_umn_spaces.txt",
            "_,user,place,lat,lon,time",
            200,
            "571834",
            "2012-04-21T17:59:53",
        ),
        ("layouts/geolife_gps.csv", None, 199, "001", "2008-10-23T05:53:05"),
        ("layouts/gowalla_cambridge_dmy.csv", None, 199, "382", "2010-09-12T08:46:10"),
        ("layouts/snap_brightkite_3rows.tsv", None, 3, "0", "2010-10-17T01:48:53"),
        ("layouts/tsmc2014_kaggle_6rows.csv", None, 6, "470", "2012-04-03T18:00:09"),
    ],
)
def test_published_check_ins_are_read_whole(name, columns, count, user, time, read):
    rows = read(DATA / name, columns=columns)
    assert (len(rows), rows[0][0], rows[0][2]) == (count, user, time_ms(time))


def test_minutes_of_the_day_are_not_taken_for_epoch_seconds(read):
    with pytest.raises(BadInput, match="time '317' is no epoch"):
        read(DATA / "layouts/foursquare_semicolon_no_date.csv", columns="user=label")


def test_published_friend_and_venue_lists_are_read_whole():
    assert read_friends(DATA / "gowalla-nyc/friends.tsv").num_rows == 30_042
    assert read_friends(DATA / "layouts/edges_bom_crlf.csv").num_rows == 200
    assert read_venues(DATA / "gowalla-nyc/venues.tsv").shape == (17_291, 4)
    assert read_venues(DATA / "brightkite-sample/coords.tsv").column_names == ["place", "lat", "lon"]
