"""Sources: registering files in bulk, and recording how each one ends."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, insert, literal, select, update
from sqlalchemy.orm import Session

from lipline.core.errors import LiplineError
from lipline.db.jobs import jobs_of
from lipline.db.models import ANY_TOOLKIT, Ending, Job, JobKind, Recording, Run, Source, State, Tag
from lipline.db.sql import Lock, among, own_ledger, take_lock


@dataclass(frozen=True, slots=True)
class Labels:
    """What the user knows a file by. Whatever is left out keeps the value that it had."""

    external_id: str | None = None
    recorded_on: date | None = None
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Entry:
    """A file to register. Its size and stamp are None if it could not be seen."""

    location: str
    name: str
    size: int | None = None
    stamp: str | None = None
    labels: Labels = field(default_factory=Labels)


@dataclass(frozen=True, slots=True)
class Registered:
    id: int
    location: str
    is_new_work: bool


def register(
    session: Session, entries: Sequence[Entry], recipe_id: int, *, priority: int, retry_failed: bool
) -> list[Registered]:
    """Give each entry a source, and a plan job unless the same request is under way or settled.

    The entries' locations must differ.
    """
    own_ledger(session.connection())
    known = {
        row.location: row
        for row in session.execute(
            select(*Source.__table__.columns, Recording.current_run_id)
            .outerjoin(Recording, Recording.id == Source.recording_id)
            .where(Source.location.in_([entry.location for entry in entries]))
        )
    }
    new = _insert(session, [entry for entry in entries if entry.location not in known], recipe_id, priority)
    _add_plan_jobs(session, new.values())

    again, reranked, changes = set(), [], []
    for entry in entries:
        if old := known.get(entry.location):
            change = _relabel(session, old, entry.labels)
            if _needs_planning(old, entry, recipe_id, retry_failed):
                again.add(old.id)
                change |= {
                    "recipe_id": recipe_id,
                    "priority": priority,
                    "size": entry.size,
                    "stamp": entry.stamp,
                }
            elif old.state == State.QUEUED and priority and priority != old.priority:
                reranked.append(old.id)  # A rescan that names no priority leaves an urgent file urgent.
            if change:
                changes.append({"id": old.id, **change})
    if changes:
        session.execute(update(Source), changes)
    plan_again(session, again)
    _rerank(session, reranked, priority)

    ids = new | {location: row.id for location, row in known.items()}
    return [
        Registered(ids[e.location], e.location, e.location in new or ids[e.location] in again)
        for e in entries
    ]


def plan_again(session: Session, source_ids: Collection[int]) -> None:
    """Send sources back to planning. Chunks that are stored stay, and are used if they still apply."""
    if source_ids:
        _stop_work(session, source_ids)
        requeue(session, among(Source.id, source_ids), run_id=None)
        _add_plan_jobs(session, source_ids)


def requeue(session: Session, which: ColumnElement[bool], **values: Any) -> None:
    """Mark sources as not ended."""
    session.execute(delete(Ending).where(Ending.source_id.in_(select(Source.id).where(which))))
    _update(session, which, state=State.QUEUED, error=None, error_code=None, error_passing=None, **values)


def cancel(session: Session, source_ids: Collection[int]) -> None:
    """Stop the work for sources that are not ended. Running jobs notice when they next renew their lease."""
    _stop_work(session, source_ids)
    end(session, among(Source.id, source_ids), State.CANCELLED)


def end(
    session: Session, which: ColumnElement[bool], state: State, error: LiplineError | None = None
) -> None:
    """End the chosen sources that are still queued. It takes a wide lock, so make it the last step."""
    cause = {"error": str(error), "error_code": error.code, "error_passing": error.passing} if error else {}
    ended = session.connection().execute(
        update(Source)
        .where(which, Source.state == State.QUEUED)
        .values(state=state, **cause)
        .returning(Source.id)
    )
    if rows := [{"source_id": source_id} for source_id in sorted(ended.scalars())]:
        # Without the lock, a later id could be committed first, and a reader's cursor would pass the other.
        take_lock(session.connection(), Lock.ENDING)
        session.connection().execute(insert(Ending), rows)


def label_recording(session: Session, recording_id: int, labels: Labels) -> None:
    """Copy what the user said of a file to its recording."""
    if values := _given(external_id=labels.external_id, recorded_on=labels.recorded_on):
        session.execute(update(Recording).where(Recording.id == recording_id).values(values))
    if labels.tags:
        present = session.scalars(select(Tag.tag).where(Tag.recording_id == recording_id))
        session.add_all(Tag(recording_id=recording_id, tag=tag) for tag in set(labels.tags) - set(present))


def _insert(session: Session, entries: list[Entry], recipe_id: int, priority: int) -> dict[str, int]:
    if not entries:
        return {}
    rows = [
        {
            "location": entry.location,
            "name": entry.name,
            "size": entry.size,
            "stamp": entry.stamp,
            "external_id": entry.labels.external_id,
            "recorded_on": entry.labels.recorded_on,
            "tags": sorted(set(entry.labels.tags)) or None,
            "recipe_id": recipe_id,
            "priority": priority,
            "state": State.QUEUED,
        }
        for entry in entries
    ]
    inserted = session.connection().execute(insert(Source).returning(Source.location, Source.id), rows)
    return {row.location: row.id for row in inserted}


def _needs_planning(old: Any, entry: Entry, recipe_id: int, retry_failed: bool) -> bool:
    if old.recipe_id != recipe_id or old.stamp != entry.stamp:
        # A file that the submitter cannot see may be well in hand on the workers.
        return not (old.recipe_id == recipe_id and entry.stamp is None and old.state == State.QUEUED)
    match old.state:
        case State.QUEUED:
            return False
        case State.DONE:
            return bool(old.run_id != old.current_run_id)
        case State.FAILED:
            return retry_failed or old.error_passing or old.error_code in ("missing_file", "missing_model")
    return True


def _relabel(session: Session, old: Any, labels: Labels) -> dict[str, Any]:
    """Return the columns that new labels change, and pass those on to the recording."""
    tags = sorted({*(old.tags or ()), *labels.tags}) or None
    given = _given(external_id=labels.external_id, recorded_on=labels.recorded_on, tags=tags)
    change = {column: value for column, value in given.items() if value != getattr(old, column)}
    if change and old.run_id:
        label_recording(session, old.recording_id, labels)
    return change


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _add_plan_jobs(session: Session, source_ids: Collection[int]) -> None:
    if source_ids:
        jobs = select(
            literal(JobKind.PLAN.value), literal(ANY_TOOLKIT), Source.id, -Source.priority, Source.id
        )
        columns = ["kind", "toolkit", "source_id", "rank", "position"]
        session.execute(insert(Job).from_select(columns, jobs.where(among(Source.id, source_ids))))


def _rerank(session: Session, source_ids: Collection[int], priority: int) -> None:
    if source_ids:
        session.connection().execute(update(Job).where(jobs_of(source_ids)).values(rank=-priority))
        _update(session, among(Source.id, source_ids), priority=priority)


def _stop_work(session: Session, source_ids: Collection[int]) -> None:
    """Delete the sources' jobs, but not those of a run that a copy of the file is waiting for."""
    connection = session.connection()
    connection.execute(delete(Job).where(among(Job.source_id, source_ids)))
    theirs = Run.id.in_(select(Source.run_id).where(among(Source.id, source_ids)))
    wanted = exists().where(
        Source.run_id == Run.id, Source.state == State.QUEUED, ~among(Source.id, source_ids)
    )
    if run_ids := session.scalars(select(Run.id).where(theirs, Run.state == State.QUEUED, ~wanted)).all():
        connection.execute(delete(Job).where(among(Job.run_id, run_ids)))
        unfinished = update(Run).where(among(Run.id, run_ids))
        connection.execute(unfinished.values(state=State.CANCELLED, finished_at=func.now()))


def _update(session: Session, which: ColumnElement[bool], **values: Any) -> None:
    session.connection().execute(update(Source).where(which).values(values))
