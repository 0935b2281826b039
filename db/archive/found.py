"""Storing a timeline as it was found, and reading it back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from lipline.core.archive.anchors import anchors_of
from lipline.core.archive.frames import pack_frames, unpack_frames
from lipline.core.arrays import Floats
from lipline.core.results import Appearance, Basis, Speaker, Timeline, Turn
from lipline.core.span import Span
from lipline.db.archive.tables import FoundFace, FoundSpeaker, FoundTimeline
from lipline.db.models import Base


@dataclass(frozen=True, slots=True)
class Identity:
    """Who a found speaker is; see ``FoundSpeaker``."""

    person_id: int
    pin_id: int | None
    origin: int


def pack_template(template: Floats) -> bytes:
    return template.astype("<f2").tobytes()


def unpack_templates(packed: Sequence[bytes]) -> Floats:
    """Return one row for each template."""
    return np.frombuffer(b"".join(packed), "<f2").reshape(len(packed), -1).astype(np.float32)


def insert_rows(session: Session, table: type[Base], rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        # The ORM would split the rows into a batch for each pattern of nulls.
        session.connection().execute(insert(table), rows)


def store_found(
    session: Session, recording_id: int, run_id: int, timeline: Timeline, identities: Mapping[int, Identity]
) -> None:
    """Replace what was found in a recording. What readers see goes too, until it is derived again."""
    session.execute(delete(FoundTimeline).where(FoundTimeline.recording_id == recording_id))
    turns = msgspec.msgpack.encode(
        [(t.span.start_ms, t.span.end_ms, t.speaker, float(t.confidence), t.basis) for t in timeline.turns]
    )
    session.execute(insert(FoundTimeline).values(recording_id=recording_id, run_id=run_id, turns=turns))
    anchors = anchors_of(timeline)
    speakers = [
        {
            "recording_id": recording_id,
            "number": speaker.number,
            "origin": identities[speaker.number].origin,
            "person_id": identities[speaker.number].person_id,
            "pin_id": identities[speaker.number].pin_id,
            "offset_ms": speaker.offset_ms,
            "template": None if speaker.template is None else pack_template(speaker.template),
            "thumbnail": speaker.thumbnail,
            "anchor": anchors[speaker.number].pack(),
        }
        for speaker in timeline.speakers
    ]
    insert_rows(session, FoundSpeaker, speakers)
    faces = [
        {
            "recording_id": recording_id,
            "position": position,
            "number": face.speaker,
            "start_ms": face.span.start_ms,
            "end_ms": face.span.end_ms,
            "offset_ms": face.offset_ms,
            "tracks": msgspec.msgpack.encode([(int(chunk), int(track)) for chunk, track in face.tracks]),
            "frames": pack_frames(face.boxes, face.p_speaking),
        }
        for position, face in enumerate(sorted(timeline.appearances, key=lambda face: face.span))
    ]
    insert_rows(session, FoundFace, faces)


def found_turns(session: Session, recording_id: int) -> list[Turn]:
    packed = session.scalars(select(FoundTimeline.turns).filter_by(recording_id=recording_id)).one()
    rows = msgspec.msgpack.decode(packed, type=list[tuple[int, int, int | None, float, Basis]])
    return [Turn(Span(start, end), speaker, sure, basis) for start, end, speaker, sure, basis in rows]


def load_found(session: Session, recording_id: int) -> tuple[int, Timeline, dict[int, Identity]]:
    """Return the run, timeline and identities that ``store_found`` was given."""
    run_id = session.scalars(select(FoundTimeline.run_id).filter_by(recording_id=recording_id)).one()
    appearances = [
        Appearance(
            face.number,
            Span(face.start_ms, face.end_ms),
            *unpack_frames(face.frames),
            face.offset_ms,
            msgspec.msgpack.decode(face.tracks, type=tuple[tuple[int, int], ...]),
        )
        for face in session.execute(
            select(FoundFace.__table__).filter_by(recording_id=recording_id).order_by(FoundFace.position)
        )
    ]
    seen = {appearance.speaker for appearance in appearances}
    rows = session.execute(
        select(FoundSpeaker.__table__).filter_by(recording_id=recording_id).order_by(FoundSpeaker.number)
    ).all()
    speakers = [
        Speaker(
            row.number,
            row.number in seen,
            row.offset_ms,
            row.thumbnail,
            unpack_templates([row.template])[0] if row.template else None,
        )
        for row in rows
    ]
    identities = {row.number: Identity(row.person_id, row.pin_id, row.origin) for row in rows}
    return run_id, Timeline(speakers, found_turns(session, recording_id), appearances), identities
