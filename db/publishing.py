"""Making a timeline the one that readers see, with the recording's names and corrections carried over."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session

from lipline.core.archive.anchors import Anchor, match_anchors
from lipline.core.archive.carving import carry_over
from lipline.core.results import Appearance, Timeline, Turn
from lipline.db.archive.deriving import derive
from lipline.db.archive.erasing import erase_forgotten
from lipline.db.archive.found import Identity, store_found
from lipline.db.archive.gathering import gather_strays
from lipline.db.archive.linking import link_speakers, refresh_likenesses
from lipline.db.archive.tables import (
    Correction,
    Enrolment,
    FoundSpeaker,
    FoundTimeline,
    Person,
    Pin,
    Reassignment,
)
from lipline.db.sql import Lock, among, take_lock


def publish_timeline(session: Session, recording_id: int, run_id: int, timeline: Timeline) -> None:
    """Replace a recording's timeline, and link its speakers to people."""
    take_lock(session.connection(), Lock.PEOPLE)
    pins = session.execute(select(Pin.__table__).filter_by(recording_id=recording_id).order_by(Pin.id)).all()
    carried = carry_over(
        timeline, [Anchor.unpack(pin.anchor) for pin in pins], [pin.person_id for pin in pins]
    )
    timeline = carried.timeline
    identities = {
        number: Identity(pins[index].person_id, pins[index].id, carried.origins.get(number, number))
        for number, index in carried.anchors.items()
    }
    heirs = _heirs(session, recording_id, timeline)
    linked = link_speakers(
        session,
        [speaker for speaker in timeline.speakers if speaker.number not in identities],
        {number: person_id for number, person_id in heirs.items() if number not in identities},
        {identity.person_id for identity in identities.values()},
    )
    identities |= {number: Identity(person_id, None, number) for number, person_id in linked.items()}

    former = _people_in(session, recording_id)
    store_found(session, recording_id, run_id, timeline, identities)
    if any(pin.forgotten for pin in pins):
        erase_forgotten(session, recording_id)
    derive(session, recording_id)
    _tidy_people(session, former | {identity.person_id for identity in identities.values()})
    if carried.anchors:
        gather_strays(session, {pins[index].person_id for index in carried.anchors.values()})


def withdraw_timeline(session: Session, recording_id: int) -> None:
    """Take a recording's timeline away. Its corrections stay, in case the recording comes back."""
    take_lock(session.connection(), Lock.PEOPLE)
    former = _people_in(session, recording_id)
    session.execute(delete(FoundTimeline).filter_by(recording_id=recording_id))
    _tidy_people(session, former)


def erase_recording(session: Session, recording_id: int) -> None:
    """Delete a recording's timeline, its corrections, and the people who are known from it alone."""
    take_lock(session.connection(), Lock.PEOPLE)
    people = _people_in(session, recording_id)
    corrected = bool(session.scalar(select(exists().where(among(Person.id, people), Person.kept))))
    withdraw_timeline(session, recording_id)
    for table in (Pin, Reassignment):
        deleted = session.scalars(
            delete(table).filter_by(recording_id=recording_id).returning(table.id)
        ).all()
        corrected |= bool(deleted)
    if corrected:
        clear_history(session)


def clear_history(session: Session) -> None:
    """Empty the list of corrections, which holds names, and drop the people that only undoing needed."""
    session.execute(delete(Correction))
    unused = (_has_none(table) for table in (FoundSpeaker, Pin, Reassignment, Enrolment))
    session.execute(delete(Person).where(Person.kept, *unused).execution_options(synchronize_session=False))


def _heirs(session: Session, recording_id: int, timeline: Timeline) -> dict[int, int]:
    """Say which person each speaker was in the previous timeline, so that people keep their ids."""
    former = session.execute(
        select(FoundSpeaker.person_id, FoundSpeaker.anchor).filter_by(recording_id=recording_id, pin_id=None)
    ).all()
    owners = [speaker.person_id for speaker in former]
    match = match_anchors(timeline, [Anchor.unpack(speaker.anchor) for speaker in former], owners)
    presence_ms: Counter[int | None] = Counter()
    parts: list[Turn | Appearance] = [*timeline.turns, *timeline.appearances]
    for part in parts:
        presence_ms[part.speaker] += part.span.length_ms
    by_presence = sorted(match.speakers, key=lambda number: -presence_ms[number])
    return {number: owners[match.speakers[number]] for number in by_presence}


def _people_in(session: Session, recording_id: int) -> set[int]:
    return set(session.scalars(select(FoundSpeaker.person_id).filter_by(recording_id=recording_id)))


def _tidy_people(session: Session, person_ids: Collection[int]) -> None:
    refresh_likenesses(session, person_ids)
    session.execute(
        delete(Person)
        .where(among(Person.id, person_ids), ~Person.kept, _has_none(FoundSpeaker))
        .execution_options(synchronize_session=False)
    )


def _has_none(table: type[FoundSpeaker | Pin | Reassignment | Enrolment]) -> ColumnElement[bool]:
    return ~exists().where(table.person_id == Person.id)
