"""What a backup file holds, and opening one."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from tieflow_state.arrays import EARLIEST, distinct
from tieflow_state.errors import BadInput
from tieflow_state.parameters import Parameters
from tieflow_state.policy import Policy
from tieflow_stream.files import explained

FORMAT = 1
ABOUT, DOCUMENTS = "backup.json", "documents/"
CHECKINS, VENUES, FRIENDS = LISTINGS = "checkins.parquet", "venues.parquet", "friends.parquet"


@dataclass(frozen=True)
class Copied:
    """What a backup holds."""

    checkins: int
    venues: int
    friendships: int
    forgotten: int


class _Format(msgspec.Struct):
    format: int


class About(_Format):
    parameters: Parameters
    scheme: str
    secret: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{32}$")]
    checkins: int
    users: int
    places: int
    expired_before_ms: int | None
    forgotten: list[Annotated[str, msgspec.Meta(pattern="^[0-7][0-9a-f]{15}$")]]

    @property
    def policy(self) -> Policy:
        forgotten = distinct(np.array([int(digest, 16) for digest in self.forgotten], np.int64))
        return Policy(EARLIEST if self.expired_before_ms is None else self.expired_before_ms, forgotten)


def unpack(source: Path, folder: Path) -> tuple[About, dict[str, bytes]]:
    """Reading a member checks its checksum, so a damaged file is refused before anything is written."""
    try:
        with explained("read", source), zipfile.ZipFile(source) as archive:
            text = archive.read(ABOUT)
            if (found := msgspec.json.decode(text, type=_Format).format) > FORMAT:
                raise BadInput(f"{str(source)!r} has format {found}, which needs a later tieflow")
            archive.extractall(folder, LISTINGS)
            names = [name for name in archive.namelist() if name.startswith(DOCUMENTS)]
            documents = {name.removeprefix(DOCUMENTS): archive.read(name) for name in names}
            return msgspec.json.decode(text, type=About), documents
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, msgspec.DecodeError) as error:
        raise BadInput(f"{str(source)!r} is damaged or not a tieflow backup: {error}") from None
