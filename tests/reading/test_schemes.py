import h3
import numpy as np
import pyarrow as pa
import pytest

from tieflow_state.errors import BadInput
from tieflow_stream.reading import CheckinSource, read_venues
from tieflow_stream.schemes import load_scheme, make_scheme

RNG = np.random.default_rng(1)
SPOTS = RNG.normal([40.7, -74.0], 0.01, (200, 2))
POINTS = RNG.normal([40.7, -74.0], 0.012, (500, 2))


def venues_at(points):
    return read_venues([(f"v{number}", None, lat, lon) for number, (lat, lon) in enumerate(points)])


def places(scheme, points):
    (batch,) = CheckinSource([("u", None, 0, lat, lon) for lat, lon in points]).batches()
    return scheme.assign(batch)["place"].to_pylist()


def test_the_default_is_the_h3_cell_about_fifty_metres_across():
    found = places(make_scheme("h3"), POINTS)
    assert found == [h3.latlng_to_cell(lat, lon, 11) for lat, lon in POINTS]
    assert 40 < h3.cell_area(found[0], "m^2") ** 0.5 < 60


def test_a_row_that_has_a_place_keeps_it():
    rows = [("u", "cafe", 0, 1.5, 2.5), ("u", None, 0, 1.5, 2.5), ("u", "bar", 0)]
    (batch,) = CheckinSource(rows).batches()
    assigned = make_scheme("h3:7").assign(pa.concat_tables([batch, batch.slice(1)]))
    cell = h3.latlng_to_cell(1.5, 2.5, 7)
    assert assigned["place"].to_pylist() == ["cafe", cell, "bar", cell, "bar"]


def test_nearest_takes_the_closest_venue_within_the_radius_and_else_a_cell():
    expected = []
    for point in POINTS:
        metres, venue = min((h3.great_circle_distance(point, spot, "m"), at) for at, spot in enumerate(SPOTS))
        expected.append(f"v{venue}" if metres <= 150 else h3.latlng_to_cell(*point, 11))
    assert places(make_scheme("nearest:150m", venues_at(SPOTS)), POINTS) == expected
    assert {place[0] for place in expected} == {"v", "8"}


def test_nearest_reaches_across_the_date_line():
    assert places(make_scheme("nearest", venues_at([(-16.8, 179.9999)])), [(-16.8, -179.9999)]) == ["v0"]


@pytest.mark.parametrize("capacity", [1, 4, 500])
def test_the_quadtree_matches_quartering_by_hand(capacity):
    def leaf(point):
        low, high, held, number = SPOTS.min(0) - 0.001, SPOTS.max(0) + 0.001, SPOTS, 1
        if (point < low).any() or (point > high).any():
            return h3.latlng_to_cell(*point, 11)
        while len(held) > capacity:
            middle = (low + high) / 2
            upper = point >= middle
            low, high = np.where(upper, middle, low), np.where(upper, high, middle)
            held, number = held[((held >= middle) == upper).all(1)], 4 * number + 2 * upper[0] + upper[1]
        return f"quad:{number}"

    assert places(make_scheme(f"quadtree:{capacity}", venues_at(SPOTS)), POINTS) == list(map(leaf, POINTS))


@pytest.mark.parametrize("spec", ["h3:9", "nearest:0.2km", "quadtree:4"])
def test_a_scheme_survives_storage_and_ignores_the_order_of_venues(spec):
    venues = venues_at([*SPOTS, *SPOTS[:20]])
    scheme = make_scheme(spec, venues)
    loaded = load_scheme(scheme.to_bytes())
    assert (loaded.spec, places(loaded, POINTS)) == (scheme.spec, places(scheme, POINTS))
    assert make_scheme(spec, venues[::-1]).to_bytes() == loaded.to_bytes()


@pytest.mark.parametrize("spec", ["grid", "h3:16", "nearest:100", "nearest:0m", "quadtree:0"])
def test_a_mistaken_spec_is_refused(spec):
    with pytest.raises(BadInput, match="not a place scheme"):
        make_scheme(spec, venues_at(SPOTS))


@pytest.mark.parametrize("venues", [None, read_venues([("v", "Joe's")])])
def test_a_scheme_built_from_venues_needs_their_coordinates(venues):
    with pytest.raises(BadInput, match="--venues"):
        make_scheme("nearest", venues)
