"""Opening the file behind a recording, and no other."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO

import msgspec

from lipline.core.errors import LiplineError, MissingFileError
from lipline.core.media.fingerprint import fingerprint
from lipline.core.media.info import MediaInfo
from lipline.db.browsing import read_footage
from lipline.db.database import Database
from lipline.workers.storage import open_location, stat_location


@dataclass(frozen=True, slots=True)
class Footage:
    location: str
    size: int
    info: MediaInfo

    def open(self) -> AbstractContextManager[BinaryIO]:
        return open_location(self.location)


def find_footage(database: Database, recording_id: int) -> Footage:
    """Return a listed file that still holds what was analysed. Whatever has taken its place is refused."""
    with database.read() as session:
        stored = read_footage(session, recording_id)
    problems: list[LiplineError] = []
    for location in stored.locations:
        try:
            stat = stat_location(location)
            if _fingerprint(location, stat.stamp) == stored.fingerprint:
                return Footage(location, stat.size, msgspec.convert(stored.media, MediaInfo))
            raise MissingFileError("the file has changed since it was analysed; give it to lipline again")
        except LiplineError as error:
            problems.append(error)
    kind = type(problems[0]) if problems[0].passing else MissingFileError
    raise kind(f"{stored.locations[0]}: {problems[0]}")


@lru_cache(maxsize=1024)
def _fingerprint(location: str, stamp: str) -> str:
    """``stamp`` changes with the file, and so ends the life of a remembered answer."""
    with open_location(location) as file:
        return fingerprint(file)
