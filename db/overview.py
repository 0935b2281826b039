"""How the whole archive is getting on."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Double, func, select
from sqlalchemy.orm import Session

from lipline.db.models import (
    ChunkRecord,
    Job,
    JobState,
    Recording,
    Run,
    Source,
    State,
    Worker,
)
from lipline.db.pools import live_workers
from lipline.db.sql import Now
from lipline.db.status import in_states

THROUGHPUT_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Overview:
    """The archive as a whole."""

    files: dict[str, int]
    jobs: dict[str, int]
    failures: dict[str, int]
    """Failed files by error code."""
    workers: list[Worker]
    speed: float
    """Seconds of recording analysed in a second, lately."""
    backlog_seconds: float
    """Recording still to analyse. Files not yet probed are guessed at from their size."""
    outage: str | None
    """Why a postponed job waits."""

    @property
    def seconds_left(self) -> float | None:
        return (
            self.backlog_seconds / self.speed
            if self.speed and self.workers and self.backlog_seconds
            else None
        )


def overview(session: Session) -> Overview:
    def counts(column: Any, *which: ColumnElement[bool]) -> dict[str, int]:
        return dict(session.execute(select(column, func.count()).where(*which).group_by(column)).all())

    files = {state.value: 0 for state in State} | counts(Source.state)
    files[State.RUNNING] = session.scalar(select(func.count()).where(in_states([State.RUNNING]))) or 0
    files[State.QUEUED] -= files[State.RUNNING]
    workers = live_workers(session)
    return Overview(
        files=files,
        jobs={state.value: 0 for state in JobState} | counts(Job.state),
        failures=counts(Source.error_code, Source.state == State.FAILED),
        workers=workers,
        speed=_speed(session, min((worker.started_at for worker in workers), default=0.0)),
        backlog_seconds=_backlog_ms(session) / 1000 if files[State.QUEUED] + files[State.RUNNING] else 0.0,
        outage=session.scalar(select(Job.error).where(Job.state == JobState.POSTPONED).limit(1)),
    )


def _speed(session: Session, working_since: float) -> float:
    now = session.execute(select(Now())).scalar_one()
    since = max(now - THROUGHPUT_SECONDS, working_since)
    lately = select(func.sum(ChunkRecord.end_ms - ChunkRecord.start_ms)).where(
        ChunkRecord.finished_at > since
    )
    return float(session.scalar(lately) or 0) / 1000 / max(now - since, 1.0)


def _backlog_ms(session: Session) -> float:
    share_left = 1 - Run.chunks_done.cast(Double) / Run.chunks_total
    planned = select(func.sum(Recording.duration_ms * share_left)).join(Run, Run.recording_id == Recording.id)
    waiting = select(func.sum(Source.size), func.count() - func.count(Source.size))
    waiting_bytes, unsized = session.execute(
        waiting.where(Source.state == State.QUEUED, Source.run_id.is_(None))
    ).one()
    sample = (
        select(Source.size, Recording.duration_ms)
        .join(Recording, Recording.id == Source.recording_id)
        .where(Source.size > 0)
        .order_by(Source.id.desc())
        .limit(1000)
        .subquery()
    )
    mean_bytes, mean_ms = session.execute(
        select(func.avg(sample.c.size), func.avg(sample.c.duration_ms))
    ).one()
    guessed = float(mean_ms) * (float(waiting_bytes or 0) / float(mean_bytes) + unsized) if mean_ms else 0.0
    return float(session.scalar(planned.where(Run.state == State.QUEUED)) or 0) + guessed
