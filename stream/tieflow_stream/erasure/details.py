"""A place's coordinates and labels, where they came from a check-in that is being erased.

They describe the place, and a store keeps no earlier ones to fall back on, so they stay while the place
has a check-in. What goes is the time they came with and, in a cell, the exact position of whoever was there.
"""

import re

import numpy as np

from tieflow_state.arrays import EARLIEST, Array, Ragged
from tieflow_state.places import Labels, Places
from tieflow_state.timeline import TIME
from tieflow_stream.arrivals import LISTED_MS


def disowned(places: Places, kept: Ragged, erased: Ragged) -> Ragged:
    """Update the heads, and return the places' new text."""
    heads, labels = places.heads, places.packed_labels.to_bytes()
    located_at = heads["located_at"]
    from_checkin = (located_at > EARLIEST) & (located_at < LISTED_MS)
    _centre_cells(places, (from_checkin & (_latest_up_to(erased, located_at) == located_at)).nonzero()[0])
    heads["located_at"] = _latest_up_to(kept, located_at)
    deserted = kept.lengths == 0
    heads["lat"][deserted & (heads["located_at"] < LISTED_MS)] = np.nan
    heads["lon"][np.isnan(heads["lat"])] = np.nan
    if not any(labels):
        return places.text
    columns = []
    for column in zip(*map(Labels.unpack, labels), strict=True):
        times, texts = zip(*column, strict=True)
        dated = _latest_up_to(kept, np.array(times))
        left = np.where(deserted & (dated < LISTED_MS), "", np.array(texts, object))
        columns.append(zip(dated.tolist(), left.tolist(), strict=True))
    labels = [label.pack() for label in map(Labels, *columns)]
    return Ragged.of_bytes(list(map(bytes.__add__, places.ids.to_bytes(), labels)))


def _latest_up_to(rows: Ragged, times: Array) -> Array:
    """Per place, its latest row's time that is not after the given one. A venue list's time stays."""
    earlier = rows.where(rows.values[:, TIME] <= times.repeat(rows.lengths))
    latest = np.append(EARLIEST, earlier.values[:, TIME])[earlier.offsets[1:] * (earlier.lengths > 0)]
    return np.where(times >= LISTED_MS, times, latest)


def _centre_cells(places: Places, positions: Array) -> None:
    for place, name in zip(positions.tolist(), places.ids.take(positions).to_text(), strict=True):
        if re.fullmatch("8[0-9a-f]{14}", name):
            import h3

            if h3.is_valid_cell(name):
                places.heads["lat"][place], places.heads["lon"][place] = h3.cell_to_latlng(name)
