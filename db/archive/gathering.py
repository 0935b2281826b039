"""Linking, the other way round: a corrected person takes in those who were found before their face was known.

A speaker who is named in the basic set-up has no template, so the same face elsewhere becomes a new person.
"""

from collections.abc import Collection

from sqlalchemy import delete, select, union, update
from sqlalchemy.orm import Session

from lipline.db.archive.deriving import derive, relabel
from lipline.db.archive.found import unpack_templates
from lipline.db.archive.linking import SAME_PERSON, is_clear, refresh_likenesses, similar_people
from lipline.db.archive.tables import FoundSpeaker, Likeness, Person, SpeakerRow
from lipline.db.sql import among


def gather_strays(session: Session, person_ids: Collection[int]) -> None:
    """Give these people whoever surely looks like them and has been neither named nor corrected.

    The rules are those for a new face, so it is as if the strays' recordings had finished later.
    """
    alike = _alike(session, person_ids)
    others = {other for scores in alike.values() for other in scores}
    claims = []
    for stray, scores in _alike(session, others - _corrected(session, others)).items():
        corrected = _corrected(session, scores)
        rivals = {person_id: score for person_id, score in scores.items() if person_id in corrected}
        if is_clear(session, rivals) and (best := next(iter(rivals))) in person_ids:
            claims.append((-rivals[best], stray, best))
    for _, stray, person_id in sorted(claims):
        recordings = _recordings_of(session, stray)
        if recordings.isdisjoint(_recordings_of(session, person_id)):
            _join(session, stray, person_id, recordings)


def _alike(session: Session, person_ids: Collection[int]) -> dict[int, dict[int, float]]:
    query = select(Likeness.person_id, Likeness.template).where(among(Likeness.person_id, person_ids))
    if not person_ids or not (rows := session.execute(query).all()):
        return {}
    similar = similar_people(session, unpack_templates([row.template for row in rows]), SAME_PERSON)
    return {row.person_id: scores for row, scores in zip(rows, similar, strict=True)}


def _corrected(session: Session, person_ids: Collection[int]) -> set[int]:
    return set(session.scalars(select(Person.id).where(among(Person.id, person_ids), Person.kept)))


def _recordings_of(session: Session, person_id: int) -> set[int]:
    found = select(FoundSpeaker.recording_id).filter_by(person_id=person_id)
    listed = select(SpeakerRow.recording_id).filter_by(person_id=person_id)
    return set(session.scalars(union(found, listed)))


def _join(session: Session, stray: int, person_id: int, recordings: set[int]) -> None:
    session.execute(update(FoundSpeaker).filter_by(person_id=stray).values(person_id=person_id))
    for recording_id in recordings - relabel(session, recordings):
        derive(session, recording_id)
    session.execute(delete(Person).filter_by(id=stray))
    refresh_likenesses(session, [person_id])
