"""Events as JSON messages with real ids, built over columns. The schemas are in `tieflow_stream/schemas`."""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tieflow_state.arrays import Array, Ragged, distinct
from tieflow_state.columns import from_strings, to_arrow, to_numpy, to_strings
from tieflow_state.places import Places
from tieflow_state.shard import NAMES, PLACES, Shard
from tieflow_stream.events.outbox import CROWD, RETRACTED

OPENING = '{"version":1,"type":'
_NAMES = {"doublets": ("doublet", "leader", "follower"), "cooccurrences": ("cooccurrence", "a", "b")}


@dataclass(frozen=True)
class Events:
    """Messages of one kind. A retraction has the key of what it retracts."""

    kind: str
    keys: list[bytes]
    values: list[bytes]

    def __len__(self) -> int:
        return len(self.values)


def messages(shard: Shard, kind: str, events: Array) -> Events:
    """Leaves out events whose user or place has been erased."""
    user_digests, place_digests = (
        distinct(np.append(events["leader"], events["follower"])),
        distinct(events["place"]),
    )
    users = shard.fetch(NAMES, user_digests).records.text
    places = Places.of(shard.fetch(PLACES, place_digests).records).ids
    first, second = (user_digests.searchsorted(events[end]) for end in ("leader", "follower"))
    place = place_digests.searchsorted(events["place"])
    if kind == "cooccurrences":
        ranks = to_numpy(pc.sort_indices(to_strings(users)), np.int64).argsort()
        swapped = (events["leader_time"] == events["follower_time"]) & (ranks[first] > ranks[second])
        first, second = np.where(swapped, second, first), np.where(swapped, first, second)
    known = (users.lengths[first] > 0) & (users.lengths[second] > 0) & (places.lengths[place] > 0)

    (name, one, other), quoted_users, quoted_places = _NAMES[kind], _quoted(users), _quoted(places)
    changes = _text('"added"', '"retracted"')
    keys: list[bytes] = []
    values: list[bytes] = []
    for is_crowd in (False, True):
        chosen = (known & ((events["change"] == CROWD) == is_crowd)).nonzero()[0]
        some, where = events.take(chosen), quoted_places.take(to_arrow(place[chosen]))
        who, when = quoted_users.take(to_arrow(first[chosen])), _times(some["leader_time"])
        if is_crowd:
            kinds = '"crowd"', {"of": f'"{kind}"'}
            fields = {"user": who, "place": where, "time": when}
            keys += _joined("[", kinds[0], *_listed(kinds[1] | fields), "]")
        else:
            kinds = (
                f'"{name}"',
                {"change": changes.take(to_arrow((some["change"] == RETRACTED).view(np.int8)))},
            )
            fields = {one: who, other: quoted_users.take(to_arrow(second[chosen])), "place": where}
            fields |= {f"{one}_time": when, f"{other}_time": _times(some["follower_time"])}
            keys += _joined("[", kinds[0], *_listed(fields), "]")
        members = [part for field, text in (kinds[1] | fields).items() for part in (f',"{field}":', text)]
        values += _joined(OPENING + kinds[0], *members, "}")
    return Events(kind, keys, values)


def _listed(fields: dict[str, str | pa.Array]) -> list[str | pa.Array]:
    return [part for text in fields.values() for part in (",", text)]


def _text(*texts: str) -> pa.Array:
    return to_strings(Ragged.of_bytes([text.encode() for text in texts]))


def _quoted(ids: Ragged) -> pa.Array:
    # In ASCII, so that no id acts on a terminal.
    return _text(*map(json.encoder.encode_basestring_ascii, ids.to_text()))


def _times(times_ms: Array) -> pa.Array:
    once = distinct(times_ms)
    texts = np.datetime_as_string(once.view("datetime64[ms]"), timezone="UTC").tolist()
    return _text(*[f'"{text}"' for text in texts]).take(to_arrow(once.searchsorted(times_ms)))


def _joined(*parts: str | pa.Array) -> list[bytes]:
    columns = [_text(part)[0] if isinstance(part, str) else part for part in (*parts, "")]
    joined = pc.binary_join_element_wise(*columns)
    return from_strings(joined).to_bytes() if len(joined) else []
