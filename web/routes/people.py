"""People across the archive."""

from typing import Annotated, Self

from fastapi import APIRouter, Query, Response

from lipline.core.archive.records import PersonRecord
from lipline.db.archive import people, queries
from lipline.db.archive.reading import read_thumbnail
from lipline.web.parameters import Archive, Id, Limit, Offset, PathId
from lipline.web.schemas import Schema, Speaker, Turn

router = APIRouter(prefix="/people", tags=["People"])


class Person(Schema):
    id: int
    name: str | None
    talk_ms: int
    screen_ms: int
    turns: int
    recordings: int
    first: Speaker | None
    """Who they are in their first recording."""

    @classmethod
    def of(cls, record: PersonRecord) -> Self:
        return cls(
            id=record.id,
            name=record.name,
            talk_ms=record.talk_ms,
            screen_ms=record.screen_ms,
            turns=sum(speaker.turns for speaker in record.speakers),
            recordings=len(record.speakers),
            first=Speaker.of(record.speakers[0]) if record.speakers else None,
        )


class Turns(Schema):
    turns: list[Turn]
    speakers: list[Speaker]
    """The person in each recording of these turns, and in those passed over in which they are silent."""
    next: str | None
    """What to give as `after` for the next page."""


@router.get("")
def list_people(
    database: Archive,
    search: Annotated[str, Query(max_length=200, description="A part of the name.")] = "",
    named: bool | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> list[Person]:
    """List people, those who talk most first."""
    with database.read() as session:
        ids = people.rank_people(session, search=search, named=named, offset=offset, limit=limit)
        return [Person.of(person) for person in people.read_people(session, ids)]


@router.get("/{person_id}")
def read_person(database: Archive, person_id: PathId) -> Person:
    """Return a person's totals."""
    with database.read() as session:
        return Person.of(people.read_person(session, person_id))


@router.get("/{person_id}/turns")
def list_turns(
    database: Archive,
    person_id: PathId,
    after: Annotated[str, Query(pattern=r"^[0-9]{1,9}-[0-9]{1,9}$", description="A page's `next`.")] = "0-0",
    limit: Limit = 200,
) -> Turns:
    """List a person's turns, by recording and then by time."""
    recording_id, position = map(int, after.split("-"))
    with database.read() as session:
        wanted = queries.Filter(people=[person_id])
        turns = queries.list_turns(session, wanted, after=(recording_id, position), limit=limit)
        if not turns:
            people.read_person(session, person_id)  # Tells a stranger's id from someone silent.
        last = turns[-1] if len(turns) == limit else None
        speakers, cursor = [], (recording_id, -1)
        while page := queries.list_speakers(session, wanted, after=cursor, limit=limit):
            speakers += [one for one in page if not last or one.recording_id <= last.recording_id]
            if last and page[-1].recording_id >= last.recording_id:
                break
            cursor = queries.cursor_of(page[-1])
    return Turns(
        turns=[Turn.of(turn) for turn in turns],
        speakers=[Speaker.of(speaker) for speaker in speakers],
        next=f"{last.recording_id}-{last.position}" if last else None,
    )


@router.get("/{person_id}/thumbnail", response_class=Response)
def download_thumbnail(
    database: Archive, person_id: PathId, recording_id: Annotated[Id | None, Query()] = None
) -> Response:
    """Send a JPEG of a person's face, or 204 if none is kept."""
    with database.read() as session:
        picture = read_thumbnail(session, person_id, recording_id)
    return Response(picture, media_type="image/jpeg") if picture else Response(status_code=204)
