"""Where each file stands."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Double, case, func, or_, select
from sqlalchemy.orm import Session

from lipline.db.database import Database
from lipline.db.models import (
    Ending,
    Job,
    JobState,
    Recipe,
    Recording,
    Run,
    Source,
    State,
)
from lipline.db.sql import Now, among

PAGE_ROWS = 2000


@dataclass(frozen=True, slots=True)
class FileStatus:
    """One file that was given. This is what ``status --json`` prints."""

    id: int
    name: str
    location: str
    external_id: str | None
    recording_id: int | None
    setup: str
    method: str
    state: str
    progress: float
    """The share of its chunks that is stored."""
    duration_ms: int | None
    priority: int
    note: str | None
    error: str | None
    error_code: str | None
    error_passing: bool | None
    """Whether the cause may go away by itself, so that a retry is worth while."""
    cursor: int | None
    """Rises in the order in which files end; None until this one has."""


def state_of_source() -> ColumnElement[str]:
    """Return a source's state as users see it."""
    is_held = (Job.state == JobState.LEASED) & (Job.due_at > Now())
    plans, runs = select(Job.source_id).where(is_held), select(Job.run_id).where(is_held)
    is_running = (Source.state == State.QUEUED) & or_(Source.id.in_(plans), Source.run_id.in_(runs))
    return case((is_running, State.RUNNING.value), else_=Source.state)


def in_states(states: Collection[str]) -> ColumnElement[bool]:
    stored = {State.QUEUED.value if state == State.RUNNING else state for state in states}
    return Source.state.in_(stored) & state_of_source().in_(states)


def file_statuses(
    session: Session, *which: ColumnElement[bool], order: Any = Source.id, limit: int | None = None
) -> list[FileStatus]:
    """Return the status of the sources that meet the conditions."""
    return [
        FileStatus(*row) for row in session.execute(_statuses().where(*which).order_by(order).limit(limit))
    ]


def all_file_statuses(database: Database, *which: ColumnElement[bool]) -> Iterator[FileStatus]:
    """Yield statuses by id, in short transactions, so that a slow reader holds no writer up."""
    last_id = 0
    while True:
        with database.read() as session:
            page = file_statuses(session, Source.id > last_id, *which, limit=PAGE_ROWS)
        yield from page
        if len(page) < PAGE_ROWS:
            return
        last_id = page[-1].id


def statuses_of(database: Database, source_ids: Collection[int]) -> Iterator[FileStatus]:
    ids = sorted(source_ids)
    for start in range(0, len(ids), PAGE_ROWS):
        with database.read() as session:
            page = file_statuses(session, among(Source.id, ids[start : start + PAGE_ROWS]))
        yield from page


def ended_after(session: Session, cursor: int, limit: int) -> list[FileStatus]:
    """Return files in the order in which they ended. A reader that passes on the last cursor misses none."""
    return file_statuses(session, Ending.id > cursor, order=Ending.id, limit=limit)


def unfinished_sources(session: Session, source_ids: Collection[int]) -> dict[int, tuple[int, int, int]]:
    """Return the run, its chunks stored and its chunks in all, or zeros, for those that have not ended."""
    if not source_ids:
        return {}
    rows = session.execute(
        select(Source.id, Run.id, Run.chunks_done, Run.chunks_total)
        .outerjoin(Run, Run.id == Source.run_id)
        .where(Source.state == State.QUEUED, Source.id.between(min(source_ids), max(source_ids)))
    )
    return {id: (run or 0, done or 0, total or 0) for id, run, done, total in rows if id in source_ids}


def _statuses() -> Any:
    return (
        select(
            Source.id,
            Source.name,
            Source.location,
            Source.external_id,
            Source.recording_id,
            Recipe.setup,
            Recipe.settings["method"].as_string(),
            state_of_source(),
            func.coalesce(Run.chunks_done.cast(Double) / Run.chunks_total, 0.0),
            Recording.duration_ms,
            Source.priority,
            Run.note,
            Source.error,
            Source.error_code,
            Source.error_passing,
            Ending.id,
        )
        .join(Recipe, Recipe.id == Source.recipe_id)
        .outerjoin(Run, Run.id == Source.run_id)
        .outerjoin(Recording, Recording.id == Source.recording_id)
        .outerjoin(Ending, Ending.source_id == Source.id)
    )
