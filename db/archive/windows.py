"""The stored outcome of each optimisation, and whose face it was about."""

from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from lipline.core.archive.records import RecordingRecord, TimelineRecord
from lipline.core.drawing.curves import Curve, evidence_curves
from lipline.core.span import Span
from lipline.db.archive.tables import AppearanceRow, FoundFace
from lipline.db.models import WindowRecord

_Query = TypeVar("_Query", bound="Select[*tuple[Any, ...]]")


@dataclass(frozen=True, slots=True)
class FaceWindow:
    """One face in one window; see ``lipline.core.results.WindowScore``."""

    start_ms: int
    end_ms: int
    chunk: int
    track: int
    speaker: str | None
    """None for a track that the aggregator dropped."""
    mi: float
    efficiency: float
    offset_ms: int
    evaluations: int
    weights: list[float]
    cross_mi: dict[str, float] | None
    difference: float | None


def read_windows(session: Session, timeline: TimelineRecord, during: Span | None = None) -> list[FaceWindow]:
    """Return the published run's windows that overlap ``during``, by time and track."""
    recording, window = timeline.recording, WindowRecord
    labels = {speaker.number: speaker.speaker for speaker in timeline.speakers}
    speakers = {track: labels[number] for track, number in _speaker_numbers(session, recording).items()}
    query = select(
        *(window.start_ms, window.end_ms, window.chunk_index.label("chunk"), window.track, window.mi),
        *(window.efficiency, window.offset_ms, window.evaluations, window.weights),
        *(window.cross_mi, window.difference),
    )
    rows = session.execute(_narrowed(query, recording, during)).mappings()
    return [FaceWindow(**row, speaker=speakers.get((row["chunk"], row["track"]))) for row in rows]


def read_curves(session: Session, recording: RecordingRecord, during: Span | None = None) -> list[Curve]:
    """Return the MI alone, as curves. That is several times quicker than reading whole windows."""
    numbers, window = _speaker_numbers(session, recording), WindowRecord
    query = select(window.chunk_index, window.track, window.start_ms, window.end_ms, window.mi)
    rows = session.connection().execute(_narrowed(query, recording, during)).all()
    return evidence_curves(
        (numbers[chunk, track], start_ms, end_ms, mi)
        for chunk, track, start_ms, end_ms, mi in rows
        if (chunk, track) in numbers
    )


def _speaker_numbers(session: Session, recording: RecordingRecord) -> dict[tuple[int, int], int]:
    """Return who each chunk's tracks are now. Those that the aggregator dropped are missing."""
    face, seen = FoundFace, AppearanceRow
    query = select(seen.number, face.tracks).where(
        face.recording_id == recording.id, seen.recording_id == recording.id, face.position == seen.position
    )
    return {
        (chunk, track): number
        for number, packed in session.execute(query)
        for chunk, track in msgspec.msgpack.decode(packed)
    }


def _narrowed(query: _Query, recording: RecordingRecord, during: Span | None) -> _Query:
    window = WindowRecord
    if during:
        query = query.where(window.start_ms < during.end_ms, window.end_ms > during.start_ms)
    return query.where(window.run_id == recording.run_id).order_by(window.start_ms, window.track)
