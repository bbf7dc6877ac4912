"""The per-place agents: from a place as stored and its new check-ins, to the commit that updates it.

The agents of many places run together, over columns. They keep nothing between batches.
"""

from collections.abc import Callable

import numpy as np

from tieflow_state.archive import Archive
from tieflow_state.arrays import EARLIEST, Array, Ragged
from tieflow_state.backends.interface import Commit, Write
from tieflow_state.compiler import kernel
from tieflow_state.digests import new_token, require_same_ids
from tieflow_state.pages import Records, compact, encode
from tieflow_state.parameters import Limits, Period
from tieflow_state.places import HEAD, Labels, Places
from tieflow_state.shard import PLACES, Fetched, Shard
from tieflow_state.timeline import TIME, USER, peaks_of
from tieflow_stream.arrivals import LISTED_MS, Arrivals, keep_later
from tieflow_stream.company import note_company
from tieflow_stream.counting import FIRST_VISIT, REPEAT, count_in
from tieflow_stream.sealing import archive_keys, must_seal, seal

Observer = Callable[[Archive, Ragged], list[Write]]
"""Given places as they were and each one's new rows, returns writes whose `page` is a place's position."""


class Agents:
    """The agents of the places in `fetched`. Making them counts the arrivals in; `commit` does the rest.

    `afresh` leaves the places with the arrivals alone, which is how check-ins are erased.
    """

    def __init__(self, shard: Shard, fetched: Fetched, arrivals: Arrivals, afresh: bool = False) -> None:
        self.shard, self.fetched, self.arrivals, self.afresh = shard, fetched, arrivals, afresh
        self.places = places = Places.of(fetched.records)
        require_same_ids(places.ids, arrivals.places.text)
        self._before = tallies(places.heads)
        self._writes = _emptied(shard, places) if afresh else []
        self._archive = Archive(shard, places)
        rows = Ragged(arrivals.rows.offsets, arrivals.rows.values.copy())
        rows.values[:, USER] = arrivals.users.digests.take(rows.values[:, USER])
        kinds = count_in(places, _sealed_rows(self._archive, rows), rows)
        self._fresh = rows.where(kinds != REPEAT)
        firsts = arrivals.rows.where(kinds == FIRST_VISIT)
        self.first_visitors = firsts.values[:, USER].astype(np.int32)
        """Positions in `arrivals.users` of those who are new to a place."""
        self.first_visited = places.digests.repeat(firsts.lengths)
        """The digest of that place."""

    def commit(self, limits: Limits, observer: Observer | None = None) -> Commit:
        """The commit that updates the places. Its pages are those of `fetched`."""
        shard, places, fresh = self.shard, self.places, self._fresh
        writes = self._writes + (observer(self._archive, fresh) if observer else [])
        text = _describe(places, self.arrivals)
        windows = places.windows.merge(fresh)
        if not self.afresh:
            writes += note_company(shard, places, windows, fresh, limits)
        sealing, entered = must_seal(places.heads, windows), fresh
        if sealing.any():
            # An entry adds the new rows to a window, or replaces a window that was cut short.
            starts, stops = fresh.offsets[:-1].copy(), fresh.offsets[1:].copy()
            for place in sealing.nonzero()[0].tolist():
                sealed_count, sealed_writes = seal(shard, places, place, windows[place], limits)
                writes += sealed_writes
                starts[place], stops[place] = windows.offsets[place : place + 2] + len(fresh.values)
                starts[place] += sealed_count
            entered = Ragged(fresh.offsets, np.concatenate([fresh.values, windows.values])).spans(
                starts, stops
            )
        _raise_peaks(places.heads, windows, fresh, limits)
        if self.afresh:
            text = _without_deserted(places, text)

        commit = _commit(shard, self.fetched, text, entered, sealing | self.afresh, writes)
        commit.counters = {
            shard.key(name): np.add.reduceat(
                tally - self._before[name], self.fetched.page_offsets[:-1]
            ).tolist()
            for name, tally in tallies(places.heads).items()
        }
        if len(fresh.values):
            commit.maxima = {shard.key("latest"): int(fresh.values[:, TIME].max())}
        return commit


def _raise_peaks(heads: Array, windows: Ragged, fresh: Ragged, limits: Limits) -> None:
    """Find the peak again wherever a new check-in has company. A sealed place keeps none."""
    unsealed = heads["sealed"] == 0
    changed = _has_company(windows.offsets, windows.values, fresh.offsets, fresh.values, limits.window_ms)
    if (places := (changed & unsealed).nonzero()[0]).size:
        heads["peak"][places] = peaks_of(windows.take(places), limits)
    heads["peak"] *= unsealed


@kernel
def _has_company(offsets: Array, windows: Array, fresh_offsets: Array, fresh: Array, window_ms: int) -> Array:
    """Per place, whether any row from its earliest new one on is close to the row before."""
    found = np.zeros(len(offsets) - 1, np.bool_)
    for place in range(len(found)):
        row = offsets[place + 1] - 1
        if fresh_offsets[place] < fresh_offsets[place + 1]:
            while row > offsets[place] and windows[row, TIME] >= fresh[fresh_offsets[place], TIME]:
                found[place] |= windows[row, TIME] - windows[row - 1, TIME] <= window_ms
                row -= 1
    return found


def tallies(heads: Array) -> dict[str, Array]:
    """What each place adds to its shard's counters."""
    return {
        "checkins": heads["checkins"].copy(),
        "places": (heads["checkins"] > 0).astype(np.int64),
        "peak_squares": heads["peak"].astype(np.int64) ** 2,
    }


def _emptied(shard: Shard, places: Places) -> list[Write]:
    """Take all check-ins out of some places. Returns the writes that remove their archives."""
    writes = [
        Write(key, b"", page=place)
        for place in places.heads["sealed"].nonzero()[0].tolist()
        for key in archive_keys(Archive(shard, places.take(np.array([place]))))
    ]
    for name in set(HEAD.names or ()) - {"lat", "lon", "located_at", "id_bytes"}:
        places.heads[name] = 0
    places.windows = Ragged.blank(len(places), 2)
    return writes


def _without_deserted(places: Places, text: Ragged) -> Ragged:
    """Blank the text, and so remove the record, of each place with no check-in and no venue listing."""
    kept = (places.heads["checkins"] > 0) | (places.heads["located_at"] >= LISTED_MS)
    labelled = (~kept & (text.lengths > places.heads["id_bytes"])).nonzero()[0]
    for place, packed in zip(labelled, places.packed_labels.take(labelled).to_bytes(), strict=True):
        kept[place] = max(Labels.unpack(packed))[0] >= LISTED_MS
    return text.spans(text.offsets[:-1], text.offsets[:-1] + text.lengths * kept)


def _sealed_rows(archive: Archive, rows: Ragged) -> Ragged:
    """The sealed rows that tell whether each new row is a repeat, and how often its user came before."""
    heads = archive.places.heads
    sealed = heads["sealed"].nonzero()[0]
    if not len(sealed):
        return Ragged.blank(len(heads), 3)
    arriving = rows.take(sealed)
    owners, times = sealed[arriving.owners], arriving.values[:, TIME]
    known, _ = archive.bucket_rows(archive.buckets_of(owners, arriving.values[:, USER].copy()))
    late = (heads["tabled"][owners] == 1) & (times < heads["sealed_until"][owners])
    if late.any():
        # A pair table keeps few rows in its buckets, so a late repeat shows only in the segments.
        segments = archive.segment_rows(
            np.unique(owners[late]), Period(times[late].min(), times[late].max() + 1)
        )
        known = known.merge(Ragged(segments.offsets, np.pad(segments.values, [(0, 0), (0, 1)])))
    return known


def _describe(places: Places, arrivals: Arrivals) -> Ragged:
    """Update the places' coordinates, and return their ids with their updated labels."""
    heads, unseen = places.heads, places.versions == 0
    heads["lat"][unseen], heads["lon"][unseen], heads["located_at"][unseen] = np.nan, np.nan, EARLIEST
    if arrivals.locations is not None:
        _locate(heads, arrivals.locations)
    labels = places.packed_labels
    heads["id_bytes"] = arrivals.places.text.lengths
    if arrivals.labels is None and not len(labels.values):
        return arrivals.places.text
    packed = labels.to_bytes()
    if arrivals.labels is not None:
        packed = [
            Labels.unpack(old).merge(new).pack() for old, new in zip(packed, arrivals.labels, strict=True)
        ]
    return Ragged.of_bytes(list(map(bytes.__add__, arrivals.places.text.to_bytes(), packed)))


@kernel
def _locate(heads: Array, locations: Array) -> None:
    for place, location in enumerate(locations):
        keep_later(heads, place, location.located_at, location.lat, location.lon)


def _commit(
    shard: Shard, fetched: Fetched, text: Ragged, rows: Ragged, replaces: Array, writes: list[Write]
) -> Commit:
    stored, version = fetched.records, new_token()
    entries = Records(
        stored.digests, stored.counters, text, rows, np.full(len(rows), version), stored.entries
    )
    values = encode(entries, replaces, fetched.page_offsets)
    # Every entry repeats the head, so a page is rewritten once those outweigh the rows.
    wasteful = (stored.entries > 5 + stored.rows.lengths // 8) | (replaces & (stored.versions != 0))
    appends = ~np.logical_or.reduceat(wasteful, fetched.page_offsets[:-1])
    if rewritten := (~appends).nonzero()[0].tolist():
        logs = [fetched.pages[page] + values[page] for page in rewritten]
        compacted = compact(PLACES, logs, shard.guard.place_pages, version)
        for page, value in zip(rewritten, compacted.values(), strict=True):
            values[page] = value
    page_of = np.repeat(np.arange(len(values)), np.diff(fetched.page_offsets))
    writes = [
        write if write.page is None else Write(*write[:3], int(page_of[write.page])) for write in writes
    ]
    return Commit({}, fetched.keys, values, appends.tobytes(), fetched.versions, writes=writes)
