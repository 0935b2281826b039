"""What each kind of job does.

A body does its slow work outside any transaction, and returns the step that stores the outcome.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import BinaryIO, Protocol, TypeVar, cast

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.core.errors import LiplineError, MissingFileError, StorageUnavailableError
from lipline.core.media.fingerprint import fingerprint
from lipline.core.media.info import MediaInfo
from lipline.core.models import require_same_fit
from lipline.core.plan import count_chunks, plan_chunk
from lipline.core.results import WindowScore
from lipline.core.settings import Settings, Setup
from lipline.db import runs
from lipline.db.errors import LeaseLostError
from lipline.db.jobs import Claim
from lipline.db.models import JobKind, Recipe, Recording, Run, Source
from lipline.db.results import read_chunk
from lipline.workers.errors import FileChangedError, MissingFolderError
from lipline.workers.storage import Stat, open_location, stat_location

T = TypeVar("T")
Outcome = Callable[[Session], None]

_MOST_PASSES = 8


class Attempt(Protocol):
    """What a body has of the process that runs it."""

    @property
    def claim(self) -> Claim: ...

    def read(self, query: Callable[[Session], T]) -> T:
        """Run a query, waiting out any outage of the database."""

    def show_life(self) -> None:
        """Show that the job does not hang. Raises if it has been taken away."""

    def progress(self, share: float) -> None:
        """Do the same, and say how much is done."""


def plan(attempt: Attempt) -> Outcome:
    """Probe and fingerprint a source, and lay its chunks out."""
    from lipline.core.media.probe import probe

    wanted = (
        select(Source.location, Source.stamp, Recipe.settings)
        .join(Recipe)
        .where(Source.id == attempt.claim.source_id)
    )
    location, seen_stamp, stored_settings = _still_there(
        attempt.read(lambda session: session.execute(wanted).first())
    )
    settings = msgspec.convert(stored_settings, Settings)
    stat = _stat(location, seen_stamp)
    with _unchanged(attempt, location, stat) as file:
        content = fingerprint(file)
        info = probe(file, audio_track=settings.audio_track)
    settings.paper.check_picture(info.width, info.height)
    found = runs.Plan(stat.size, stat.stamp, content, info, count_chunks(info.duration_ms, settings))

    known = select(Recording.location).where(Recording.fingerprint == content)
    if (former := attempt.read(lambda session: session.scalar(known))) and former != location:
        found = replace(found, is_moved=_is_gone(former))
    return lambda session: runs.finish_plan(session, attempt.claim, found)


def analyse(attempt: Attempt) -> Outcome:
    """Decode one chunk, and score each face in each of its windows."""
    from lipline.core.analysis import analyse_chunk

    claim = attempt.claim
    run = attempt.read(lambda session: _read_run(session, claim))
    chunk = plan_chunk(cast(int, claim.chunk_index), run.info.duration_ms, run.settings)
    with _open_any(attempt, run) as file:
        result = analyse_chunk(
            file,
            run.info,
            chunk,
            run.settings,
            run.setup,
            fingerprint=run.fingerprint,
            progress=attempt.progress,
        )
    return lambda session: runs.finish_chunk(session, claim, chunk.span, result)


def aggregate(attempt: Attempt) -> Outcome:
    """Build a run's timeline from its stored chunks."""
    from lipline.core.aggregation import aggregate as build_timeline

    claim = attempt.claim
    run = attempt.read(lambda session: _read_run(session, claim))

    if run.settings.method == "sync":
        require_same_fit(run.models)

    def chunk(index: int) -> tuple[bytes, list[WindowScore]]:
        attempt.progress(index / run.chunks)
        return _still_there(attempt.read(lambda session: read_chunk(session, run.id, index)))

    timeline = build_timeline(map(chunk, range(run.chunks)), run.info, run.settings)
    return lambda session: runs.finish_run(session, claim, timeline)


BODIES: dict[str, Callable[[Attempt], Outcome]] = {
    JobKind.PLAN: plan,
    JobKind.ANALYSE: analyse,
    JobKind.AGGREGATE: aggregate,
}


@dataclass(frozen=True, slots=True)
class _RunFacts:
    id: int
    chunks: int
    info: MediaInfo
    settings: Settings
    setup: Setup
    models: dict[str, str]
    fingerprint: str
    files: list[tuple[str, str | None]]
    """The location of each copy, latest first, and its stamp when it was planned."""


def _read_run(session: Session, claim: Claim) -> _RunFacts:
    facts = select(
        Run.id,
        Run.chunks_total,
        Run.media,
        Recipe.settings,
        Recipe.setup,
        Recipe.models,
        Recording.fingerprint,
    )
    row = session.execute(facts.select_from(Run).join(Recipe).join(Recording).where(Run.id == claim.run_id))
    run_id, chunks, media, settings, setup, used, content = _still_there(row.first())
    copies = select(Source.location, Source.stamp).where(Source.run_id == run_id).order_by(Source.id.desc())
    return _RunFacts(
        run_id,
        chunks,
        msgspec.convert(media, MediaInfo),
        msgspec.convert(settings, Settings),
        cast(Setup, setup),
        used,
        content,
        [(location, stamp) for location, stamp in session.execute(copies)],
    )


def _still_there(found: T | None) -> T:
    if found is None:
        raise LeaseLostError("the job's recording was removed")
    return found


@contextmanager
def _open_any(attempt: Attempt, run: _RunFacts) -> Iterator[BinaryIO]:
    """Open whichever copy still holds the run's content, since one may have been renamed or overwritten."""
    errors: list[LiplineError] = []
    for location, planned_stamp in run.files:
        try:
            stat = _stat(location, planned_stamp)
            if stat.stamp != planned_stamp:  # Moving an archive changes its stamps, but not its content.
                with _unchanged(attempt, location, stat) as file:
                    if fingerprint(file) != run.fingerprint:
                        raise FileChangedError
        except LiplineError as error:
            errors.append(error)
        else:
            with _unchanged(attempt, location, stat) as file:
                yield file
            return
    raise max(errors, key=lambda error: error.passing, default=MissingFileError("no file holds it any more"))


@contextmanager
def _unchanged(attempt: Attempt, location: str, stat: Stat) -> Iterator[BinaryIO]:
    """Open a file, and reject whatever came of reading it if it was written to meanwhile."""

    def on_read(bytes_read: int) -> None:
        # Reading through a huge file takes long and is no hang; reading it round and round is one.
        if bytes_read <= _MOST_PASSES * stat.size:
            attempt.show_life()

    try:
        with open_location(location, on_read) as file:
            yield file
    except LiplineError as error:
        if not error.passing and _stat(location, stat.stamp) != stat:
            raise FileChangedError from error
        raise
    with suppress(MissingFileError):  # A file that was renamed while it was open has been read whole.
        if stat_location(location) != stat:
            raise FileChangedError


def _stat(location: str, seen_stamp: str | None) -> Stat:
    try:
        return stat_location(location)
    except MissingFolderError as error:
        if seen_stamp is None:
            raise
        raise StorageUnavailableError(f"the folder of {location!r} has gone: is it mounted?") from error


def _is_gone(location: str) -> bool:
    try:
        stat_location(location)
    except LiplineError as error:
        return isinstance(error, MissingFileError)
    return False
