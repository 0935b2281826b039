"""Listing people."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from lipline.core.archive.names import name_key
from lipline.core.archive.records import PersonRecord
from lipline.db.archive.queries import Filter, list_speakers
from lipline.db.archive.tables import Person, SpeakerRow
from lipline.db.database import Database
from lipline.db.lookup import NotFoundError
from lipline.db.sql import among

_PEOPLE_AT_ONCE = 500


def rank_people(
    session: Session,
    *,
    search: str | None = None,
    named: bool | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> list[int]:
    """Return the ids of those who appear or have a name, by falling talk time, then screen time."""
    query = (
        select(Person.id)
        .outerjoin(SpeakerRow, SpeakerRow.person_id == Person.id)
        .where(SpeakerRow.person_id.is_not(None) | Person.name.is_not(None))
        .group_by(Person.id)
        .order_by(
            func.coalesce(func.sum(SpeakerRow.talk_ms), 0).desc(),
            func.coalesce(func.sum(SpeakerRow.screen_ms), 0).desc(),
            Person.id,
        )
    )
    if search:
        query = query.where(Person.name_key.contains(name_key(search), autoescape=True))
    if named is not None:
        query = query.where(Person.name.is_not(None) if named else Person.name.is_(None))
    return list(session.scalars(query.offset(offset).limit(limit)))


def read_people(session: Session, person_ids: Sequence[int]) -> list[PersonRecord]:
    """Return those of these people who exist, in the same order, each with all their speakers."""
    if not person_ids:
        return []
    rows = session.execute(select(Person.id, Person.name).where(among(Person.id, person_ids)))
    names = {row.id: row.name for row in rows}
    speakers = defaultdict(list)
    for speaker in list_speakers(session, Filter(people=person_ids)):
        speakers[speaker.person_id].append(speaker)
    return [
        PersonRecord(
            person_id,
            names[person_id],
            sum(speaker.talk_ms for speaker in speakers[person_id]),
            sum(speaker.screen_ms for speaker in speakers[person_id]),
            speakers[person_id],
        )
        for person_id in person_ids
        if person_id in names
    ]


def read_person(session: Session, person_id: int) -> PersonRecord:
    for person in read_people(session, [person_id]):
        return person
    raise NotFoundError(f"nobody has the id {person_id}")


def stream_people(database: Database, person_ids: Sequence[int]) -> Iterator[PersonRecord]:
    """Yield what ``read_people`` returns, in short transactions."""
    for first in range(0, len(person_ids), _PEOPLE_AT_ONCE):
        with database.read() as session:
            people = read_people(session, person_ids[first : first + _PEOPLE_AT_ONCE])
        yield from people
