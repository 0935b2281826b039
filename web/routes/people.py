"""People across the archive."""

from typing import Annotated, Self

from fastapi import APIRouter, Query, Response
from sqlalchemy.orm import Session

from lipline.db.archive import queries
from lipline.db.archive.people import rank_people
from lipline.db.archive.reading import read_thumbnail
from lipline.db.browsing import PersonTotals, read_totals
from lipline.db.lookup import NotFoundError
from lipline.db.models import MAX_ID
from lipline.web.parameters import Archive, Id, Limit, Offset, PathId
from lipline.web.schemas import Schema, Speaker, Turn

router = APIRouter(prefix="/people", tags=["People"])

_NO_MORE = (MAX_ID + 1, 0)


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
    def of(cls, totals: PersonTotals) -> Self:
        return cls.copied(totals, first=totals.first and Speaker.of(totals.first))


class Turns(Schema):
    turns: list[Turn]
    speakers: list[Speaker]
    """The person in each recording of these turns, and in those passed over in which they are silent."""
    next: str | None
    """What to give as `after` for the next page. One that holds only silent recordings has no turns."""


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
        ids = rank_people(session, search=search, named=named, offset=offset, limit=limit)
        return [Person.of(person) for person in read_totals(session, ids)]


@router.get("/{person_id}")
def read_person(database: Archive, person_id: PathId) -> Person:
    """Return a person's totals."""
    with database.read() as session:
        return Person.of(_totals(session, person_id))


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
        turns = queries.list_turns(session, wanted, after=(recording_id, position - 1), limit=limit)
        speakers = queries.list_speakers(session, wanted, after=(recording_id, -1), limit=limit)
        if not speakers:
            _totals(session, person_id)  # Tells a stranger's id from someone who is in no recording.
    # The page ends with whichever list fills first, and the cursor is the first place that it leaves out.
    stop = _NO_MORE
    if len(turns) == limit:
        stop = turns[-1].recording_id, turns[-1].position + 1
    if len(speakers) == limit:
        stop = min(stop, (speakers[-1].recording_id + 1, 0))
    return Turns(
        turns=[Turn.of(turn) for turn in turns if (turn.recording_id, turn.position) < stop],
        speakers=[Speaker.of(speaker) for speaker in speakers if (speaker.recording_id, 0) < stop],
        next=None if stop == _NO_MORE else f"{stop[0]}-{stop[1]}",
    )


@router.get("/{person_id}/thumbnail", response_class=Response)
def download_thumbnail(
    database: Archive, person_id: PathId, recording_id: Annotated[Id | None, Query()] = None
) -> Response:
    """Send a JPEG of a person's face, or 204 if none is kept."""
    with database.read() as session:
        picture = read_thumbnail(session, person_id, recording_id)
    return Response(picture, media_type="image/jpeg") if picture else Response(status_code=204)


def _totals(session: Session, person_id: int) -> PersonTotals:
    for totals in read_totals(session, [person_id]):
        return totals
    raise NotFoundError(f"nobody has the id {person_id}")
