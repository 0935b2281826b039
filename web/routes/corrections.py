"""Naming, merging, reassigning and undoing: what the commands of those names do."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy.orm import Session

from lipline.core.span import Span
from lipline.db.archive import history, naming, reassigning
from lipline.db.archive.history import Entry, Outcome
from lipline.db.archive.lookup import SpeakerRef, find_speaker
from lipline.web.parameters import Archive, Id, Limit, Milliseconds, PathId
from lipline.web.schemas import Schema

router = APIRouter(tags=["Corrections"])


class Name(Schema):
    name: str | None
    """Null takes the name away. Whoever has the name already is merged with them."""


class Merge(Schema):
    people: Annotated[list[Id], Field(max_length=1000)]
    """The first who has a name keeps it."""


class Split(Schema):
    name: str | None = None
    """Who they really are, if that is known."""


class Stretch(Schema):
    start_ms: Milliseconds
    end_ms: Milliseconds
    to: Annotated[
        reassigning.Special | Annotated[Id, Field(strict=True)] | str, Field(union_mode="left_to_right")
    ]
    """A person's id, a name that may be new, or one of the three words; `nobody` strikes speech out."""

    @property
    def span(self) -> Span:
        return Span(self.start_ms, self.end_ms)


class Reassignment(Stretch):
    speaker_number: int | None = None
    """Who has it now. Needed only if several do."""
    face: bool = False
    """Give away the face's whole appearances in the stretch, with what it says in them."""


class Undo(Schema):
    id: int | None = None
    """Refuse unless this correction is the latest."""


@router.post("/recordings/{recording_id}/speakers/{number}/name")
def name_speaker(database: Archive, recording_id: PathId, number: PathId, given: Name) -> Outcome:
    """Name a speaker, and so their person. One who has another name elsewhere becomes someone else here."""
    return history.correct(
        database,
        lambda session: naming.give_name(session, _speaker(session, recording_id, number), given.name),
    )


@router.post("/recordings/{recording_id}/speakers/{number}/split")
def split_speaker(database: Archive, recording_id: PathId, number: PathId, given: Split) -> Outcome:
    """Take a speaker away from the person that they were linked or merged with."""
    return history.correct(
        database, lambda session: naming.split(session, [_speaker(session, recording_id, number)], given.name)
    )


@router.post("/recordings/{recording_id}/reassign")
def reassign(database: Archive, recording_id: PathId, given: Reassignment) -> Outcome:
    """Give what is said in a stretch to someone else. Giving it to its own speaker confirms it."""
    give = reassigning.reassign_face if given.face else reassigning.reassign
    return history.correct(
        database, lambda session: give(session, recording_id, given.span, given.to, given.speaker_number)
    )


@router.post("/recordings/{recording_id}/turns")
def add_turn(database: Archive, recording_id: PathId, given: Stretch) -> Outcome:
    """Add speech that was missed."""
    return history.correct(
        database, lambda session: reassigning.add_turn(session, recording_id, given.span, given.to)
    )


@router.post("/people/{person_id}/name")
def name_person(database: Archive, person_id: PathId, given: Name) -> Outcome:
    """Name a person in every recording."""
    return history.correct(database, lambda session: naming.give_name(session, person_id, given.name))


@router.post("/merge")
def merge_people(database: Archive, given: Merge) -> Outcome:
    """Make several people one."""
    return history.correct(database, lambda session: naming.merge(session, given.people))


@router.get("/history")
def list_history(database: Archive, limit: Limit = 20) -> list[Entry]:
    """List the corrections that can be undone, the latest first. The archive has one history."""
    with database.read() as session:
        return history.history(session, limit)


@router.post("/undo")
def undo(database: Archive, given: Undo) -> Outcome:
    """Take back the latest correction."""
    return history.correct(database, lambda session: history.undo(session, given.id))


def _speaker(session: Session, recording_id: int, number: int) -> SpeakerRef:
    return find_speaker(session, recording_id, f"speaker_{number}")
