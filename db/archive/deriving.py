"""Working out what readers see of a recording, from what was found and what users said."""

from collections import defaultdict
from collections.abc import Collection

import msgspec
from sqlalchemy import bindparam, delete, exists, func, select, update
from sqlalchemy.orm import Session

from lipline.core.archive.cover import Cover, overlaps
from lipline.core.archive.names import UNATTRIBUTED_NUMBER
from lipline.core.archive.reassigning import Speech, Verdict, replay
from lipline.core.span import Span
from lipline.db.archive.found import found_turns, insert_rows
from lipline.db.archive.tables import (
    AppearanceRow,
    FoundFace,
    FoundSpeaker,
    Reassignment,
    SpeakerRow,
    TurnRow,
)
from lipline.db.sql import among


def derive(session: Session, recording_id: int) -> None:
    """Write a recording's speakers, turns and appearances afresh."""
    found = session.execute(
        select(FoundSpeaker.number, FoundSpeaker.person_id, FoundSpeaker.offset_ms)
        .filter_by(recording_id=recording_id)
        .order_by(FoundSpeaker.number)
    ).all()
    faces = session.execute(
        select(
            FoundFace.position, FoundFace.number, FoundFace.start_ms, FoundFace.end_ms, FoundFace.offset_ms
        ).filter_by(recording_id=recording_id)
    ).all()
    verdicts = [
        (msgspec.json.decode(packed, type=Verdict), person_id)
        for packed, person_id in session.execute(
            select(Reassignment.verdict, Reassignment.person_id)
            .filter_by(recording_id=recording_id)
            .order_by(Reassignment.id)
        )
    ]

    people: dict[int | None, int] = {speaker.number: speaker.person_id for speaker in found}
    numbers: dict[int | None, int] = {None: UNATTRIBUTED_NUMBER}
    for speaker in found:
        numbers.setdefault(speaker.person_id, speaker.number)
    for _, person_id in verdicts:  # A user may give a turn to someone who was not found here.
        numbers.setdefault(person_id, max(found[-1].number if found else 0, *numbers.values()) + 1)
    offsets: dict[int | None, int] = {
        speaker.person_id: speaker.offset_ms for speaker in reversed(found) if speaker.offset_ms is not None
    }

    seen: dict[int | None, list[Span]] = defaultdict(list)
    for face in faces:
        seen[people[face.number]].append(Span(face.start_ms, face.end_ms))
    on_screen = {person_id: Cover(seen[person_id]) for person_id in numbers}
    as_found = (
        Speech(turn.span, people.get(turn.speaker), turn.confidence, turn.basis)
        for turn in found_turns(session, recording_id)
    )
    turns = replay(as_found, verdicts, on_screen)
    spoken: dict[int | None, list[Span]] = defaultdict(list)
    for turn in turns:
        spoken[turn.person_id].append(turn.span)
    speech = {person_id: Cover(spoken[person_id]) for person_id in numbers}
    crowded = overlaps(turn.span for turn in turns)

    def owner(person_id: int | None) -> dict[str, int | None]:
        return {"recording_id": recording_id, "number": numbers[person_id], "person_id": person_id}

    speaker_rows = [
        {
            **owner(person_id),
            "talk_ms": speech[person_id].length_ms,
            "screen_ms": on_screen[person_id].length_ms,
            "turns": len(spoken[person_id]),
            "overlap_ms": crowded.overlap_ms(*speech[person_id].spans),
            "offset_ms": offsets.get(person_id),
        }
        for person_id in numbers
        if spoken[person_id] or seen[person_id]
    ]
    turn_rows = [
        {
            **owner(turn.person_id),
            "position": position,
            "start_ms": turn.span.start_ms,
            "end_ms": turn.span.end_ms,
            "confidence": round(turn.confidence, 3),
            "basis": turn.basis.value,
            "corrected": turn.corrected,
        }
        for position, turn in enumerate(turns)
    ]
    appearance_rows = [
        {
            **face._asdict(),
            **owner(people[face.number]),
            "talk_ms": speech[people[face.number]].overlap_ms(Span(face.start_ms, face.end_ms)),
        }
        for face in faces
    ]
    for table, rows in ((SpeakerRow, speaker_rows), (TurnRow, turn_rows), (AppearanceRow, appearance_rows)):
        session.execute(delete(table).filter_by(recording_id=recording_id))
        insert_rows(session, table, rows)


def relabel(session: Session, recording_ids: Collection[int]) -> set[int]:
    """Catch up with speakers who went from one person to another, where that is all there is to it.

    Return the recordings for which it was: those without reassignments, in which each found speaker was a
    person apart and still is. It spares a presenter's thousands of recordings from being derived one by one.
    """
    found = FoundSpeaker
    listed = select(func.count(SpeakerRow.person_id)).where(SpeakerRow.recording_id == found.recording_id)
    plain = set(
        session.scalars(
            select(found.recording_id)
            .where(among(found.recording_id, recording_ids))
            .where(~exists().where(Reassignment.recording_id == found.recording_id))
            .group_by(found.recording_id)
            .having(
                func.count() == func.count(found.person_id.distinct()),
                func.count() == listed.scalar_subquery(),
            )
        )
    )
    moved = session.execute(
        select(found.recording_id, found.number, SpeakerRow.person_id, found.person_id)
        .join(
            SpeakerRow, (SpeakerRow.recording_id == found.recording_id) & (SpeakerRow.number == found.number)
        )
        .where(among(found.recording_id, plain), SpeakerRow.person_id != found.person_id)
    )
    rows = [dict(zip(("recording", "speaker", "former", "now"), row, strict=True)) for row in moved]
    for table in (SpeakerRow, TurnRow, AppearanceRow) if rows else ():
        theirs = update(table).filter_by(
            recording_id=bindparam("recording"), number=bindparam("speaker"), person_id=bindparam("former")
        )
        session.connection().execute(theirs.values(person_id=bindparam("now")), rows)
    return plain
