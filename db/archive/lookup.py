"""Finding the person or speaker that a user means."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from lipline.core.archive.names import UNATTRIBUTED_NUMBER, id_in, label, name_key, speaker_number
from lipline.core.errors import InvalidInputError
from lipline.db.archive.tables import FoundSpeaker, Person, SpeakerRow
from lipline.db.locations import is_url
from lipline.db.lookup import NotFoundError, find_recording, one_of, quoted
from lipline.db.models import MAX_ID, Recording
from lipline.db.suggesting import suggest_person


@dataclass(frozen=True, slots=True)
class SpeakerRef:
    """A person within one recording or, with ``number``, just one of the speakers who were merged there."""

    recording_id: int
    person_id: int
    number: int | None = None


Who = int | SpeakerRef
"""A person's id, or one of their speakers."""


def find_person(session: Session, text: str) -> int:
    """Return the id of the person with that name or id, or who is that ``RECORDING:SPEAKER``."""
    return person_of(find_who(session, text))


def find_people(session: Session, texts: Iterable[str], recordings: Collection[int] = ()) -> list[int | None]:
    """Read the people of a question. None stands for unattributed speech.

    In a question about one recording, ``speaker_N`` is that recording's.
    """
    people: list[int | None] = []
    for text in texts:
        number = speaker_number(text)
        if number == UNATTRIBUTED_NUMBER:
            people.append(None)
        elif number and len(recordings) == 1:
            people.append(find_speaker(session, min(recordings), text).person_id)
        else:
            people.append(find_person(session, text))
    return people


def person_of(who: Who) -> int:
    return who.person_id if isinstance(who, SpeakerRef) else who


def find_who(session: Session, text: str) -> Who:
    """Read a person's name or id, or ``RECORDING:SPEAKER``."""
    named = person_named(session, text)
    numbered = number if (number := id_in(text)) and is_present(session, number) else None
    if named and numbered and named != numbered and not text.startswith("id:"):
        raise InvalidInputError(f"{text!r} is both a name and an id; choose id:{named} or id:{numbered}")
    if person_id := numbered or named:
        return person_id
    if number:
        return require_person(session, number)
    problem = None
    if speaker_number(text):
        problem = NotFoundError(f"{text} is someone else in each recording; write RECORDING:{text}")
    for colon in (match.start() for match in re.finditer(":(?!//)", text)):
        if is_url(text) and "@" in text[colon:]:  # It would cut a password off its URL.
            continue
        try:
            return find_speaker(session, find_recording(session, text[:colon]), text[colon + 1 :])
        except NotFoundError as error:
            problem = error
    raise problem or NotFoundError(
        f"nobody has the name {quoted(text)}{suggest_person(session, text)}; `lipline people` lists everyone"
    )


def is_present(session: Session, person_id: int) -> bool:
    """Tell whether an id is still someone's. The row of one who was merged away stays, for undoing."""
    appears = exists().where(FoundSpeaker.person_id == Person.id) | exists().where(
        SpeakerRow.person_id == Person.id
    )
    present = select(Person.id).where(Person.id == person_id, Person.name.is_not(None) | appears)
    return 0 < person_id <= MAX_ID and session.scalar(present) is not None


def require_person(session: Session, who: Who) -> int:
    """Return the person's id, unless a correction or a new timeline has done away with them."""
    if not is_present(session, person_of(who)):
        raise NotFoundError(
            f"nobody has the id {person_of(who)}; they may have been merged into someone else"
        )
    return person_of(who)


def person_named(session: Session, name: str) -> int | None:
    return session.scalar(select(Person.id).filter_by(name_key=name_key(name)))


def find_speaker(session: Session, recording_id: int, text: str) -> SpeakerRef:
    """Read a speaker's name, or the ``speaker_N`` that they had before they were named or merged."""
    if (number := speaker_number(text)) == UNATTRIBUTED_NUMBER:
        raise InvalidInputError("unattributed speech is no speaker; `lipline reassign` gives it to one")
    speakers = (
        select(Person.id, Person.name, SpeakerRow.number)
        .join(SpeakerRow, SpeakerRow.person_id == Person.id)
        .where(SpeakerRow.recording_id == recording_id)
    )
    is_meant = SpeakerRow.number == number if number else Person.name_key == name_key(text)
    if person_id := session.scalar(speakers.where(is_meant)):
        return SpeakerRef(recording_id, person_id)
    merged = select(FoundSpeaker.person_id).filter_by(recording_id=recording_id, number=number)
    if person_id := session.scalar(merged):
        return SpeakerRef(recording_id, person_id, number)
    name = session.scalar(select(Recording.name).filter_by(id=recording_id))
    choices = [label(row.name, row.number) for row in session.execute(speakers.order_by(SpeakerRow.number))]
    raise NotFoundError(
        f"{name} has no speaker {text!r}" + (f"; choose {one_of(choices)}" if choices else "")
    )


def find_speaker_number(session: Session, recording_id: int, text: str) -> int:
    """Return the number under which a speaker's turns are listed; 0 for ``unattributed``."""
    if speaker_number(text) == UNATTRIBUTED_NUMBER:
        return UNATTRIBUTED_NUMBER
    speaker = find_speaker(session, recording_id, text)
    listed = select(SpeakerRow.number).filter_by(recording_id=recording_id, person_id=speaker.person_id)
    return session.scalar(listed) or speaker.number or UNATTRIBUTED_NUMBER


def find_speakers(session: Session, words: Sequence[str]) -> list[SpeakerRef]:
    """Read several ``RECORDING:SPEAKER``, one ``RECORDING SPEAKER``, or a person and then recordings."""
    if len(words) == 2 and speaker_number(words[1]):
        words = [":".join(words)]
    first = find_who(session, words[0])
    query = select(SpeakerRow.recording_id).filter_by(person_id=person_of(first))
    theirs = set(session.scalars(query))
    speakers = [first] if isinstance(first, SpeakerRef) else []
    for word in words[1:]:
        try:
            who = find_who(session, word) if ":" in word and not id_in(word) else None
        except NotFoundError:
            who = None
        speaker = (
            who
            if isinstance(who, SpeakerRef)
            else SpeakerRef(find_recording(session, word), person_of(first))
        )
        if speaker.person_id != person_of(first) or speaker.recording_id not in theirs:
            raise InvalidInputError(f"{word} has no speaker who is the same person as {words[0]}")
        speakers.append(speaker)
    if not speakers:
        raise InvalidInputError(
            f"say in which recordings {words[0]} is someone else, or give RECORDING:SPEAKER"
        )
    return speakers
