"""People as rows."""

from collections.abc import Iterator, Sequence

from lipline.cli.listing import Column, number_column, text_column, time_column
from lipline.core.archive.records import PersonRecord
from lipline.core.formats.rows import Cells
from lipline.db.archive.people import read_people
from lipline.db.database import Database

_PEOPLE_AT_ONCE = 500
_SPEAKERS_SHOWN = 3


def _speakers(row: Cells) -> str:
    listed = [
        f"{one['recording']}:{one['speaker']}" if row["name"] is None else one["recording"]
        for one in row["speakers"]
    ]
    more = len(listed) - _SPEAKERS_SHOWN
    return ", ".join(listed[:_SPEAKERS_SHOWN]) + (f" and {more} more" if more > 0 else "")


PERSON_COLUMNS = ("id", "name", "talk_s", "screen_s", "recordings", "speakers")
PERSON_TABLE = (
    *(number_column("id"), text_column("name"), time_column("talk"), time_column("on screen", "screen_s")),
    *(number_column("recordings"), Column("in", _speakers)),
)


def person_row(person: PersonRecord) -> Cells:
    speakers = [
        {
            "recording": one.recording,
            "recording_id": one.recording_id,
            "speaker": one.speaker,
            "talk_s": one.talk_ms / 1000,
        }
        for one in person.speakers
    ]
    cells = (person.id, person.name, person.talk_ms / 1000, person.screen_ms / 1000, len(speakers), speakers)
    return dict(zip(PERSON_COLUMNS, cells, strict=True))


def person_rows(database: Database, person_ids: Sequence[int]) -> Iterator[Cells]:
    for first in range(0, len(person_ids), _PEOPLE_AT_ONCE):
        with database.read() as session:
            people = read_people(session, person_ids[first : first + _PEOPLE_AT_ONCE])
        yield from map(person_row, people)
