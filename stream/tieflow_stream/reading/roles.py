"""The parts that columns play, and the header names that people give them."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["id", "label", "time", "number", "latitude", "longitude"]


@dataclass(frozen=True)
class Role:
    """One column of a result. Header names match in any case, with or without `_`, `-` and spaces.

    `name` and `aliases` name the column for sure. `weak_aliases` count only where none of those does.
    """

    name: str
    kind: Kind = "id"
    aliases: tuple[str, ...] = ()
    weak_aliases: tuple[str, ...] = ()
    required: bool = True


Roles = tuple[Role, ...]


def header_key(name: str) -> str:
    """
    >>> header_key(" POI_id "), header_key("Time (UTC)")
    ('poiid', 'timeutc')
    """
    return re.sub(r"[\W_]+", "", name.lower())


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _ids(nouns: str) -> tuple[str, ...]:
    return tuple(noun + suffix for noun in nouns.split() for suffix in ("", "id"))


_PLACE_NOUNS = "place venue poi loc location spot"
_PLACE_NAMES = tuple(f"{noun}name" for noun in _PLACE_NOUNS.split())
_TIME_NOUNS = _words("time timestamp datetime date")

USER = Role(
    "user",
    aliases=(*_ids("user"), "uid"),
    weak_aliases=(
        *_ids("person member customer visitor employee student animal tag badge device"),
        "username",
    ),
)
PLACE = Role(
    "place",
    aliases=("placeid", "venueid", "poiid", "locid", "locationid", "spotid", "vid"),
    weak_aliases=_ids("venue poi loc location spot site station reader room door business"),
)
TIME = Role(
    "time",
    "time",
    aliases=(
        *(
            form.format(noun)
            for noun in _TIME_NOUNS
            for form in ("{}", "utc{}", "{}utc", "local{}", "{}local")
        ),
        *(prefix + noun for noun in _TIME_NOUNS for prefix in ("checkin", "event", "visit", "unix")),
        *_words("ts utc epoch epochms timems timestampms createdat checkedinat"),
    ),
    weak_aliases=_words("t when day clock hour"),
)
LAT = Role("lat", "latitude", ("latitude",), _words("locationlat venuelat poilat"), required=False)
LON = Role(
    "lon", "longitude", _words("longitude lng long"), _words("locationlong venuelon poilon"), required=False
)
CATEGORY = Role(
    "category",
    "label",
    _words("categoryname venuecategory venuecategoryname placecategory poicategory poicatname catname"),
    _words("cat categoryid catid venuecategoryid poicatid"),
    required=False,
)
NAME = Role("name", "label", _PLACE_NAMES, required=False)

CHECKIN_ROLES = (USER, PLACE, TIME, LAT, LON, CATEGORY, NAME)
VENUE_ROLES = (Role("place", "id", PLACE.aliases, (*PLACE.weak_aliases, "id")), NAME, LAT, LON, CATEGORY)
FRIEND_ROLES = (
    Role(
        "a",
        aliases=_words(
            "usera user1 userid1 user1id uid1 id1 node1 persona person1 source src from fromnodeid"
        ),
        weak_aliases=(*USER.aliases, *USER.weak_aliases, "u", "follower", "ego"),
    ),
    Role(
        "b",
        aliases=_words("userb user2 userid2 user2id uid2 id2 node2 personb person2 target dst to tonodeid"),
        weak_aliases=(*_ids("friend contact"), "fid", "v", "followee", "alter"),
    ),
)
