"""Storing what the analysis of a chunk found, and reading it back."""

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from lipline.core.results import ChunkResult, WindowScore
from lipline.core.span import Span
from lipline.db.models import ChunkRecord, SkippedSpan, WindowRecord
from lipline.db.sql import Now

_INSERT_CHUNK = insert(ChunkRecord).values(finished_at=Now())


def store_chunk(session: Session, run_id: int, index: int, span: Span, result: ChunkResult) -> None:
    connection = session.connection()
    chunk = {"run_id": run_id, "chunk_index": index}
    connection.execute(_INSERT_CHUNK, {**chunk, **_bounds(span), "evidence": result.evidence})
    if result.windows:
        connection.execute(insert(WindowRecord), [chunk | _window_row(window) for window in result.windows])
    if result.skipped:
        rows = [{"run_id": run_id, **_bounds(skipped)} for skipped in set(result.skipped)]
        connection.execute(insert(SkippedSpan), rows)


def read_chunk(session: Session, run_id: int, index: int) -> tuple[bytes, list[WindowScore]] | None:
    """Return a chunk's evidence, and its windows by time and track; None if it is not stored."""
    chunk = session.get(ChunkRecord, (run_id, index))
    if chunk is None:
        return None
    rows = session.execute(
        select(*WindowRecord.__table__.columns)
        .where(WindowRecord.run_id == run_id, WindowRecord.start_ms.between(chunk.start_ms, chunk.end_ms - 1))
        .order_by(WindowRecord.start_ms, WindowRecord.track)
    )
    return chunk.evidence, [
        WindowScore(
            Span(row.start_ms, row.end_ms),
            row.track,
            row.mi,
            row.efficiency,
            tuple(row.weights),
            row.offset_ms,
            row.evaluations,
            row.cross_mi and {int(track): mi for track, mi in row.cross_mi.items()},
            row.difference,
        )
        for row in rows
    ]


def _bounds(span: Span) -> dict[str, int]:
    return {"start_ms": span.start_ms, "end_ms": span.end_ms}


def _window_row(window: WindowScore) -> dict[str, object]:
    # The drivers would refuse NumPy's scalars, or store their bytes.
    return {
        **_bounds(window.span),
        "track": int(window.track),
        "mi": float(window.mi),
        "efficiency": float(window.efficiency),
        "weights": [float(weight) for weight in window.weights],
        "offset_ms": int(window.offset_ms),
        "evaluations": int(window.evaluations),
        "cross_mi": window.cross_mi and {str(track): float(mi) for track, mi in window.cross_mi.items()},
        "difference": None if window.difference is None else float(window.difference),
    }
