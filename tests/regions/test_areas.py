import json

import h3
import pytest

import tieflow
from regions.towns import box, collection, feature, store_of, visits
from tieflow import BadInput
from tieflow.studies.areas import divide

VENUES = [("cafe", 40.5, -73.5), ("007", 40.9, -73.9), ("pub", 41.5, -73.5), ("pier", -17.0, -179.99)]
SOUTH, NORTH = box(-74, 40, -73, 41), box(-74, 41, -73, 42)
COUNTS = {"ann": {"cafe": 5}, "bob": {"007": 5}, "cat": {"pub": 5}, "dan": {"pier": 5, "nowhere": 2}}


@pytest.fixture(scope="module")
def store():
    return store_of(visits(COUNTS), VENUES)


@pytest.fixture(scope="module")
def placed(store):
    history = store.history()

    def placed(*source):
        division = divide(history, *source)
        pairs = zip(history.place_ids.to_pylist(), division.named(division.of_place).to_pylist(), strict=True)
        return {place: region for place, region in pairs if region is not None}

    return placed


@pytest.mark.parametrize("size", [0, 7, 15])
def test_a_place_is_in_the_h3_cell_of_its_coordinates(placed, size):
    assert placed(f"h3:{size}") == {place: h3.latlng_to_cell(lat, lon, size) for place, lat, lon in VENUES}


@pytest.mark.parametrize("source", ["h3:16", "h3:-1", "h3:big", "h3:"])
def test_a_size_that_h3_lacks_is_refused(placed, source):
    with pytest.raises(BadInput, match=r"h3:0 .* to h3:15"):
        placed(source)


def test_checkins_at_places_without_a_region_are_counted(store):
    assert tieflow.homes(store).checkins_outside == 2
    assert tieflow.homes(store, {"cafe": "south"}).checkins_outside == 17


@pytest.mark.parametrize("study", [tieflow.homes, tieflow.regions])
@pytest.mark.parametrize("source", ["h3:7", collection(feature(SOUTH, name="south"))])
def test_a_store_without_coordinates_is_told_what_it_needs(study, source):
    with pytest.raises(BadInput, match=r"need coordinates.*--venues FILE.*--regions a place,region table"):
        study(store_of(visits(COUNTS)), source)


def test_a_table_needs_coordinates_only_for_a_map():
    found = tieflow.homes(store_of(visits(COUNTS)), {"cafe": "south"})
    assert found.home("ann").region == "south"
    with pytest.raises(BadInput, match=r"maps need coordinates.*--out"):
        found.geojson()


@pytest.mark.parametrize(
    "text",
    [
        "place,region\n007,Süd\npub,North End\n",
        "007\tSüd\npub\tNorth End\npub\tNorth End\n",
        '\ufeffDistrict;Venue ID;Notes\r\n Süd ;007;x\r\n"North End";pub;y\r\n\r\n',
    ],
)
def test_a_table_is_read_as_people_save_it(placed, tmp_path, text):
    (tmp_path / "wards.csv").write_bytes(text.encode())
    assert placed(tmp_path / "wards.csv") == {"007": "Süd", "pub": "North End"}


def test_a_header_of_unknown_words_makes_no_region(store):
    assert divide(store.history(), [("code", "label"), ("pub", "north")]).names == ["north"]


def test_a_table_that_contradicts_itself_or_misses_every_place_is_refused(placed):
    with pytest.raises(BadInput, match="'pub' is in two regions, 'a' and 'b'"):
        placed([("pub", "a"), ("pub", "b")])
    with pytest.raises(BadInput, match="no place of the region table"):
        placed([("a", "pub")])


def test_a_place_goes_to_the_smallest_polygon_around_it_and_not_into_a_hole(placed):
    small = box(-73.6, 40.4, -73.4, 40.6)
    nested = collection(feature(small, name="village"), feature(SOUTH, name="county"))
    assert placed(nested) == {"cafe": "village", "007": "county"}
    assert placed(collection(feature(SOUTH, small, name="ring"))) == {"007": "ring"}


def test_a_place_on_a_shared_border_has_one_region_whatever_the_order(placed):
    sides = feature(box(-74, 41, -73.5, 42), name="a"), feature(box(-73.5, 41, -73, 42), name="b")
    assert placed(collection(*sides)) == placed(collection(*sides[::-1])) == {"pub": "a"}


def test_polygons_are_named_by_a_usual_property_by_a_chosen_one_or_by_number(placed):
    both = collection(feature(SOUTH, NAME="s", state="NY"), feature(NORTH, NAME="n", state="NY"))
    assert placed(both) == {"cafe": "s", "007": "s", "pub": "n"}
    assert placed(both, "state") == {"cafe": "NY", "007": "NY", "pub": "NY"}
    assert placed(collection(feature(SOUTH), feature(NORTH))) == {"cafe": "1", "007": "1", "pub": "2"}


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ([feature(SOUTH, name="x"), feature(NORTH, name=None)], "polygon 2 has no 'name'"),
        ([feature(SOUTH, name="x"), feature(NORTH, name="x")], "2 features have the name 'x'"),
        ([feature(SOUTH, code=1, label="x")], "choose one of 'code', 'label' with --region-property"),
        ([feature(box(5e5, 4e6, 6e5, 5e6), name="x")], "WGS 84"),
        ([feature(box(40, -74, 42, -73), name="x")], "longitude, latitude"),
        ([feature([[1, 2], [3]], name="x")], "'x' has a geometry that cannot be read"),
        ([], "no GeoJSON feature with a polygon"),
    ],
)
def test_unclear_polygons_are_refused_with_the_cause(placed, features, cause):
    with pytest.raises(BadInput, match=cause):
        placed(collection(*features))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_geojson_is_read_from_a_file(placed, tmp_path, encoding):
    text = json.dumps(collection(feature(NORTH, name="Nörd")), ensure_ascii=False)
    (tmp_path / "wards.GeoJSON").write_text(text, encoding)
    assert placed(tmp_path / "wards.GeoJSON") == {"pub": "Nörd"}


@pytest.mark.parametrize(
    "source", ["h3:7", "h3:2", collection(feature(SOUTH, name="s"), feature(NORTH, name="n"))]
)
def test_a_written_map_divides_the_places_as_its_source_did(store, placed, source):
    written = json.loads(json.dumps(tieflow.homes(store, source).geojson()))
    assert placed(written) == placed(source)


def test_a_cell_across_the_antimeridian_is_drawn_in_one_piece(store):
    spans = [
        [lon for lon, _ in one["geometry"]["coordinates"][0]]
        for one in tieflow.homes(store, "h3:2").geojson()["features"]
    ]
    assert max(abs(lon) for span in spans for lon in span) > 180
    assert max(max(span) - min(span) for span in spans) < 10


def test_a_tables_regions_are_mapped_as_points_among_their_places(store):
    found = tieflow.homes(store, {"cafe": "south", "007": "south", "nowhere": "void"})
    south, void = found.geojson()["features"]
    assert south["properties"] == {"region": "south", "users": 2, "by_checkins": 2, "by_friends": 0}
    assert south["geometry"] == {"type": "Point", "coordinates": pytest.approx([-73.7, 40.7])}
    assert void["geometry"] is None
