"""Erasing what is stored of forgotten people's faces."""

from collections import defaultdict

import msgspec
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from lipline.db.archive.tables import FoundFace, FoundSpeaker, FoundTimeline, Pin
from lipline.db.models import ChunkRecord
from lipline.db.sql import among


def erase_forgotten(session: Session, recording_id: int) -> set[int]:
    """Erase them from the published run. Return the people who lost templates."""
    forgotten = session.execute(
        select(FoundSpeaker.number, FoundSpeaker.origin)
        .join(Pin, Pin.id == FoundSpeaker.pin_id)
        .where(FoundSpeaker.recording_id == recording_id, Pin.forgotten)
    ).all()
    if not forgotten:
        return set()
    tracks = defaultdict(set)
    for packed in session.scalars(
        select(FoundFace.tracks)
        .filter_by(recording_id=recording_id)
        .where(among(FoundFace.number, [speaker.number for speaker in forgotten]))
    ):
        for chunk_index, track in msgspec.msgpack.decode(packed):
            tracks[chunk_index].add(track)
    run_id = session.scalars(select(FoundTimeline.run_id).filter_by(recording_id=recording_id)).one()
    for chunk_index, of_chunk in tracks.items():
        _erase_tracks(session, run_id, chunk_index, of_chunk)
    return set(
        session.scalars(
            update(FoundSpeaker)
            .filter_by(recording_id=recording_id)
            .where(among(FoundSpeaker.origin, [speaker.origin for speaker in forgotten]))
            .values(template=None, thumbnail=None)
            .returning(FoundSpeaker.person_id)
        )
    )


def _erase_tracks(session: Session, run_id: int, chunk_index: int, tracks: set[int]) -> None:
    key = {"run_id": run_id, "chunk_index": chunk_index}
    if evidence := session.scalar(select(ChunkRecord.evidence).filter_by(**key)):
        from lipline.core.evidence import without_templates

        erased = without_templates(evidence, tracks)
        session.execute(update(ChunkRecord).filter_by(**key).values(evidence=erased))
