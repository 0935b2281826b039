"""The life of a run: started by a plan, filled chunk by chunk, then published or failed.

Each function stores a job's outcome, and strikes the job off, in the caller's transaction.
"""

import zlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

import msgspec
from sqlalchemy import bindparam, delete, func, insert, select, update
from sqlalchemy.orm import Session

from lipline.core.errors import LiplineError
from lipline.core.media.info import MediaInfo
from lipline.core.results import ChunkResult, Timeline
from lipline.core.span import Span
from lipline.db import jobs, sources
from lipline.db.errors import LeaseLostError
from lipline.db.jobs import Claim
from lipline.db.models import (
    ChunkRecord,
    Job,
    JobKind,
    Recipe,
    Recording,
    Run,
    Source,
    State,
)
from lipline.db.publishing import publish_timeline, withdraw_timeline
from lipline.db.results import store_chunk
from lipline.db.sql import Lock, share_ledger, take_lock


@dataclass(frozen=True, slots=True)
class Plan:
    """What planning learnt about a source."""

    size: int
    stamp: str
    fingerprint: str
    info: MediaInfo
    chunks: int
    is_moved: bool = False
    """Whether the content is known from a file that is gone, so that this one should stand for it."""


@cache
def code_version() -> str:
    return version("lipline")


def finish_plan(session: Session, claim: Claim, plan: Plan) -> None:
    """Point a source at its recording and run, and queue whatever that run still lacks."""
    jobs.finish(session, claim)
    source = session.get_one(Source, claim.source_id)
    former_id = source.recording_id
    recording = _recording_for(session, source, plan)
    run = _run_for(session, recording, source.recipe_id, plan)
    source.size, source.stamp, source.recording_id, source.run_id = (
        plan.size,
        plan.stamp,
        recording.id,
        run.id,
    )
    labels = sources.Labels(source.external_id, source.recorded_on, tuple(source.tags or ()))
    sources.label_recording(session, recording.id, labels)
    session.flush()
    if former_id not in (None, recording.id):
        _leave(session, session.get_one(Recording, former_id), source.location)

    if run.state == State.QUEUED:
        outranked = update(Job).where(Job.run_id == run.id, Job.rank > -source.priority)
        session.connection().execute(outranked.values(rank=-source.priority))
    elif run.state == State.DONE and recording.current_run_id == run.id:
        sources.end(session, Source.id == source.id, State.DONE)
    else:
        start(session, run, priority=source.priority, position=source.id)


def start(session: Session, run: Run, *, priority: int, position: int, toolkit: str | None = None) -> None:
    """Queue the chunks that a run lacks, or its aggregation if it has them all.

    The jobs are for workers with the run's own toolkit, unless another is named.
    """
    stored = set(session.scalars(select(ChunkRecord.chunk_index).where(ChunkRecord.run_id == run.id)))
    toolkit = toolkit or session.get_one(Recipe, run.recipe_id).toolkit
    place = {"run_id": run.id, "toolkit": toolkit, "rank": -priority, "position": position}
    rows = [
        {"kind": JobKind.ANALYSE, "chunk_index": index, **place}
        for index in range(run.chunks_total)
        if index not in stored
    ]
    run.state, run.finished_at = State.QUEUED, None
    session.flush()
    session.connection().execute(insert(Job), rows or [_AGGREGATE | place])


_AGGREGATE: dict[str, object] = {"kind": JobKind.AGGREGATE}
_COUNT_CHUNK = (
    update(Run)
    .where(Run.id == bindparam("run_id"))
    .values(chunks_done=Run.chunks_done + 1)
    .returning(Run.chunks_done == Run.chunks_total, Run.recording_id)
)


def finish_chunk(session: Session, claim: Claim, span: Span, result: ChunkResult) -> None:
    """Store a chunk. The last one queues the aggregation."""
    assert claim.run_id is not None and claim.chunk_index is not None
    jobs.finish(session, claim)
    store_chunk(session, claim.run_id, claim.chunk_index, span, result)
    is_last, recording_id = session.connection().execute(_COUNT_CHUNK, {"run_id": claim.run_id}).one()
    if is_last:
        rank = select(-func.max(Source.priority)).where(Source.run_id == claim.run_id).scalar_subquery()
        place = {"run_id": claim.run_id, "rank": func.coalesce(rank, 0), "position": recording_id}
        place["toolkit"] = select(Recipe.toolkit).join(Run).where(Run.id == claim.run_id).scalar_subquery()
        session.connection().execute(insert(Job).values(_AGGREGATE | place))


def finish_run(session: Session, claim: Claim, timeline: Timeline) -> None:
    """Put the new timeline in the place of the one that readers see."""
    run = _locked_run(session, claim)
    jobs.finish(session, claim)
    run.state, run.note, run.finished_at = State.DONE, timeline.note, func.now()
    session.get_one(Recording, run.recording_id).current_run_id = run.id
    session.flush()
    publish_timeline(session, run.recording_id, run.id, timeline)
    session.flush()
    sources.end(session, Source.run_id == run.id, State.DONE)


def fail_job(session: Session, claim: Claim, error: LiplineError) -> None:
    """Give up on a job, and so on the files that wait for it."""
    if claim.run_id is None:
        jobs.finish(session, claim)
        sources.end(session, Source.id == claim.source_id, State.FAILED, error)
    else:
        run = _locked_run(session, claim)
        jobs.finish(session, claim)
        fail_run(session, run, error)


def fail_run(session: Session, run: Run, error: LiplineError) -> None:
    """End a run whose recording is locked. Its stored chunks stay, for a retry."""
    session.connection().execute(delete(Job).where(Job.run_id == run.id))
    run.state, run.finished_at = State.FAILED, func.now()
    session.flush()
    sources.end(session, Source.run_id == run.id, State.FAILED, error)


def lock_run(session: Session, run_id: int | None) -> Run | None:
    """Return a run once nobody else is changing its recording; None if it has been removed."""
    share_ledger(session.connection())
    recording_id = session.scalar(select(Run.recording_id).where(Run.id == run_id))
    if recording_id is None:
        return None
    take_lock(session.connection(), Lock.RECORDING, recording_id)
    return session.get(Run, run_id)


def _locked_run(session: Session, claim: Claim) -> Run:
    if run := lock_run(session, claim.run_id):
        return run
    raise LeaseLostError(f"the recording of job {claim.id} was removed")


def _recording_for(session: Session, source: Source, plan: Plan) -> Recording:
    """Return the content's recording, locked, and made if need be."""
    take_lock(session.connection(), Lock.FINGERPRINT, zlib.crc32(plan.fingerprint.encode()) >> 1)
    known_id = session.scalar(select(Recording.id).where(Recording.fingerprint == plan.fingerprint))
    for recording_id in sorted(filter(None, {known_id, source.recording_id})):
        take_lock(session.connection(), Lock.RECORDING, recording_id)
    recording = session.get(Recording, known_id) if known_id else None
    if recording is None:
        rate = plan.info.frame_rate
        recording = Recording(
            id=_unused_id(session, source) if session.get(Recording, source.id) else source.id,
            fingerprint=plan.fingerprint,
            name=source.name,
            location=source.location,
            duration_ms=plan.info.duration_ms,
            width=plan.info.width,
            height=plan.info.height,
            frame_rate=f"{rate.numerator}/{rate.denominator}" if rate else None,
            timecode=plan.info.timecode,
        )
        session.add(recording)
        session.flush()
    elif plan.is_moved or _first_source(session, recording) is None:
        recording.name, recording.location = source.name, source.location
    return recording


def _unused_id(session: Session, like: Source) -> int:
    """Draw a number from the sources' sequence, in the one way that both databases offer."""
    row = {"location": f"#{like.id}", "name": "", "recipe_id": like.recipe_id, "priority": 0, "state": ""}
    drawn: int = session.connection().execute(insert(Source).values(row).returning(Source.id)).scalar_one()
    session.connection().execute(delete(Source).where(Source.id == drawn))
    return drawn


def _run_for(session: Session, recording: Recording, recipe_id: int, plan: Plan) -> Run:
    run = session.scalar(select(Run).where(Run.recording_id == recording.id, Run.recipe_id == recipe_id))
    if run is None:
        run = Run(
            recording_id=recording.id,
            recipe_id=recipe_id,
            code_version=code_version(),
            media=msgspec.to_builtins(plan.info),
            audio_track=plan.info.audio_track,
            state=State.CANCELLED,  # Until `start` gives it jobs.
            chunks_total=plan.chunks,
            chunks_done=0,
        )
        session.add(run)
        session.flush()
    return run


def _first_source(session: Session, recording: Recording) -> Source | None:
    return session.scalar(select(Source).filter_by(recording_id=recording.id).order_by(Source.id).limit(1))


def _leave(session: Session, recording: Recording, location: str) -> None:
    """Deal with a recording whose file at ``location`` now holds something else."""
    if (other := _first_source(session, recording)) is None:
        # Its analysis and corrections stay, and the timeline returns if the content is submitted again.
        withdraw_timeline(session, recording.id)
        recording.current_run_id = None
    elif recording.location == location:
        recording.name, recording.location = other.name, other.location
