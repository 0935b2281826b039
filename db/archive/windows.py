"""The stored outcome of each optimisation, and whose face it was about."""

from dataclasses import dataclass

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.core.archive.records import TimelineRecord
from lipline.core.span import Span
from lipline.db.archive.tables import FoundFace
from lipline.db.models import WindowRecord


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
    faces = select(FoundFace.position, FoundFace.tracks).filter_by(recording_id=recording.id)
    speakers = {
        (chunk, track): timeline.appearances[position].speaker
        for position, packed in session.execute(faces)
        for chunk, track in msgspec.msgpack.decode(packed)
    }
    query = select(
        *(window.start_ms, window.end_ms, window.chunk_index.label("chunk"), window.track, window.mi),
        *(window.efficiency, window.offset_ms, window.evaluations, window.weights),
        *(window.cross_mi, window.difference),
    ).filter_by(run_id=recording.run_id)
    if during:
        query = query.where(window.start_ms < during.end_ms, window.end_ms > during.start_ms)
    rows = session.execute(query.order_by(window.start_ms, window.track)).mappings()
    return [FaceWindow(**row, speaker=speakers.get((row["chunk"], row["track"]))) for row in rows]
