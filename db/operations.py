"""What an operator does to files that are already registered."""

from collections.abc import Callable, Collection, Sequence

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from lipline.core.errors import InvalidInputError
from lipline.db import runs, sources
from lipline.db.database import Database
from lipline.db.models import ANY_TOOLKIT, Recording, Source, State
from lipline.db.publishing import erase_recording
from lipline.db.sql import among, own_ledger

_BATCH = 200


def failed_with(session: Session, codes: Collection[str]) -> list[int]:
    return list(session.scalars(select(Source.id).where(Source.error_code.in_(codes))))


def in_batches(
    database: Database, operation: Callable[[Session, Collection[int]], list[int]], source_ids: Sequence[int]
) -> list[int]:
    """Apply an operation in short transactions, so that workers carry on meanwhile."""
    changed: set[int] = set()
    for start in range(0, len(source_ids), _BATCH):
        changed.update(database.insisting(operation, source_ids[start : start + _BATCH]))
    return sorted(changed)


def cancel(session: Session, source_ids: Collection[int]) -> list[int]:
    """Stop work on those sources that have not ended, and return them."""
    ids = _in_state(session, source_ids, State.QUEUED)
    sources.cancel(session, ids)
    return ids


def retry(session: Session, source_ids: Collection[int]) -> list[int]:
    """Queue those sources that failed or were cancelled, with fresh attempts, and return them."""
    ids = _in_state(session, source_ids, State.FAILED, State.CANCELLED)
    sources.plan_again(session, ids)
    return ids


def reaggregate(session: Session, source_ids: Collection[int]) -> list[int]:
    """Queue a new aggregation of the sources' published runs, and return the sources that wait for one."""
    own_ledger(session.connection())
    published = (
        select(Source.run_id)
        .join(Recording, Recording.current_run_id == Source.run_id)
        .where(among(Source.id, source_ids), Recording.id == Source.recording_id)
    )
    waiting: list[int] = []
    for run_id in sorted(filter(None, set(session.scalars(published)))):
        if run := runs.lock_run(session, run_id):
            if run.state != State.QUEUED:
                runs.start(session, run, priority=0, position=run.recording_id, toolkit=ANY_TOOLKIT)
            sources.requeue(session, Source.run_id == run_id)
            waiting += session.scalars(select(Source.id).where(Source.run_id == run_id))
    return waiting


def remove(session: Session, source_id: int) -> list[str]:
    """Delete all that is stored of a source's recording, and return the locations that held it.

    What the same file held before it was overwritten goes too, because nothing else leads to it.
    """
    own_ledger(session.connection())
    source = session.get(Source, source_id)
    if source is None:
        return []
    copies = (Source.id == source_id) | (Source.recording_id == (source.recording_id or 0))
    locations = list(session.scalars(select(Source.location).where(copies).order_by(Source.id)))
    former = select(Recording.id).where(
        Recording.current_run_id.is_(None),
        Recording.name.in_(select(Source.name).where(copies)),  # Unlike the location, it has an index.
        Recording.location.in_(locations),
        ~exists().where(Source.recording_id == Recording.id),
    )
    for recording_id in sorted(filter(None, {source.recording_id, *session.scalars(former)})):
        erase_recording(session, recording_id)
        session.connection().execute(delete(Recording).where(Recording.id == recording_id))
    session.connection().execute(delete(Source).where(Source.id == source_id))
    return locations


def remove_path(session: Session, source_id: int) -> list[str]:
    """Forget one of the places where a recording was seen, keep the recording, and return that place."""
    own_ledger(session.connection())
    source = session.get(Source, source_id)
    if source is None:
        return []
    location = source.location
    if recording := source.recording_id and session.get(Recording, source.recording_id):
        others = select(Source).where(Source.recording_id == recording.id, Source.id != source_id)
        heir = session.scalar(others.order_by(Source.location != recording.location, Source.id))
        if heir is None:
            raise InvalidInputError(
                f"{location} is its recording's only path: run the file where it is now, then remove this one"
            )
        recording.name, recording.location = heir.name, heir.location
        heir.external_id = heir.external_id or source.external_id
        session.flush()
    sources.cancel(session, [source_id])
    session.connection().execute(delete(Source).where(Source.id == source_id))
    return [location]


def _in_state(session: Session, source_ids: Collection[int], *states: State) -> list[int]:
    own_ledger(session.connection())
    return list(
        session.scalars(select(Source.id).where(among(Source.id, source_ids), Source.state.in_(states)))
    )
