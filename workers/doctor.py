"""Checking that this machine can reach all that a worker needs."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from sqlalchemy import func, select

from lipline.core.errors import LiplineError
from lipline.core.media.probe import probe
from lipline.db.database import Database, open_database
from lipline.db.errors import DiskFullError
from lipline.db.locations import locate
from lipline.db.models import Source, State
from lipline.db.pools import live_workers
from lipline.workers.broker import Broker
from lipline.workers.storage import open_location
from lipline.workers.submission import locations_of
from lipline.workers.toolkits import model_folder_warning, toolkits_here, wanted_setup

_LEAST_FREE_BYTES = 100 * 10**6
_FILES_TRIED = 10


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    is_well: bool
    detail: str


def examine(paths: Sequence[str]) -> Iterator[Finding]:
    """Check each part in turn. With no ``paths``, the archive's first and last files are tried."""
    samples: list[str] = []
    try:
        with closing(open_database()) as database:
            yield _finding("database", partial(_check_database, database))
            yield _finding("workers", partial(_list_workers, database))
            samples = [] if paths else _sample_locations(database)
    except LiplineError as error:
        yield Finding("database", False, str(error))
    yield _finding("broker", _check_broker)
    models = _finding("models", _check_models)
    yield replace(models, detail="; ".join(filter(None, [models.detail, model_folder_warning()])))
    yield from map(_media_finding, samples)
    for path in paths:
        yield from _examine_path(path)


def _examine_path(path: str) -> Iterator[Finding]:
    try:
        locations = list(islice(locations_of(path), _FILES_TRIED + 1))
    except LiplineError as error:
        yield Finding("media", False, str(error))
        return
    yield from map(_media_finding, locations[:_FILES_TRIED])
    if len(locations) > _FILES_TRIED:
        yield Finding("media", True, f"{locate(path)}: only its first {_FILES_TRIED} recordings were tried")


def _media_finding(location: str) -> Finding:
    finding = _finding("media", partial(_check_media, location))
    return replace(finding, detail=f"{location}: {finding.detail}")


def _finding(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except LiplineError as error:
        return Finding(subject, False, str(error))


def _check_database(database: Database) -> str:
    with database.write() as session:  # Changes nothing, but needs the right to.
        session.query(Source).filter_by(id=0).delete()
    version = ".".join(map(str, database.engine.dialect.server_version_info or ()))
    if database.engine.name != "sqlite":
        return f"{database}, PostgreSQL {version}"
    free = shutil.disk_usage(Path(str(database)).parent).free
    if free < _LEAST_FREE_BYTES:
        raise DiskFullError(f"{database}: only {free // 10**6} MB of its disk is free")
    return f"{database}, SQLite {version}, {free / 10**9:.1f} GB free"


def _list_workers(database: Database) -> str:
    with database.read() as session:
        workers = live_workers(session)
    toolkits = sorted({toolkit for worker in workers for toolkit in worker.toolkits})
    return f"{len(workers)} live, with {', '.join(toolkits)}" if workers else "none is live"


def _sample_locations(database: Database) -> list[str]:
    sound = Source.state.in_([State.QUEUED, State.DONE])
    with database.read() as session:
        ends = session.execute(select(func.min(Source.id), func.max(Source.id)).where(sound)).one()
        return list(session.scalars(select(Source.location).where(Source.id.in_(list(ends)))))


def _check_broker() -> str:
    if not os.environ.get("LIPLINE_BROKER"):
        return "LIPLINE_BROKER is not set; `lipline run` needs none, `lipline worker` does"
    with closing(Broker()) as broker:
        broker.check()
        return str(broker)


def _check_models() -> str:
    from lipline.core.analysis import warm_up

    toolkits = toolkits_here(wanted_setup())
    for toolkit in toolkits:
        warm_up(toolkit.setup)
    return f"{', '.join(toolkit.name for toolkit in toolkits)} loaded, kernels compiled"


def _check_media(location: str) -> str:
    with open_location(location) as file:
        info = probe(file)
    return f"{info.container}, {info.duration_ms / 1000:.1f} s"
