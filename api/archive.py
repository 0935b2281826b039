"""An archive, and the one call that needs none."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex, TypedDict, Unpack

import click
import msgspec

from lipline.api.results import AnalysisError, Rows, Timeline
from lipline.core.archive.records import AppearanceRecord, PersonRecord, SpeakerRecord, TurnRecord
from lipline.core.errors import InvalidInputError, LiplineError
from lipline.core.formats import rows
from lipline.core.settings import Settings
from lipline.db.archive import queries
from lipline.db.archive.exporting import export_recordings
from lipline.db.archive.lookup import find_who
from lipline.db.archive.people import rank_people, stream_people
from lipline.db.archive.reading import read_timeline
from lipline.db.database import open_database
from lipline.db.lookup import NotFoundError, find_file, find_recording
from lipline.db.status import FileStatus, statuses_of

if TYPE_CHECKING:
    from lipline.db.sources import Registered
    from lipline.workers.toolkits import Toolkit

File = str | os.PathLike[str]
Key = File | int
"""A recording's or person's id, or whatever the command line takes for one."""
Setup = Literal["auto", "basic", "full"]


class Scope(TypedDict, total=False):
    """The filters of ``lipline stats``."""

    person: Key | Sequence[Key]
    recording: Key | Sequence[Key]
    tag: str | Sequence[str]
    since: date
    until: date
    limit: int


class TimedScope(Scope, total=False):
    from_ms: int
    to_ms: int
    min_length_ms: int
    max_length_ms: int
    with_person: Key | Sequence[Key]
    without_person: Key | Sequence[Key]


class TurnScope(TimedScope, total=False):
    """The filters of ``lipline turns``."""

    min_confidence: float
    max_confidence: float
    on_screen: bool


class AppearanceScope(TimedScope, total=False):
    """The filters of ``lipline appearances``."""

    speaking: bool


_LISTS = {
    "person": "people",
    "recording": "recordings",
    "tag": "tags",
    "with_person": "with_people",
    "without_person": "without_people",
}


class Archive:
    """The database at a URL or path; by default the one that the command line uses."""

    def __init__(self, database: File | None = None) -> None:
        self._database = open_database(None if database is None else os.fspath(database))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Archive at {self._database}>"

    def close(self) -> None:
        self._database.close()

    def analyse(
        self,
        file: File,
        settings: Settings | None = None,
        *,
        setup: Setup | None = None,
        jobs: int | None = None,
    ) -> Timeline:
        """Analyse one file on this machine, unless that is done already. May raise ``AnalysisError``."""
        if Path(file).is_dir():
            raise InvalidInputError(f"{file} is a folder: `Archive.run` takes those")
        status, *others = self.run(file, settings, setup=setup, jobs=jobs)
        if others:
            raise InvalidInputError(
                f"{file} stood for {len(others) + 1} files: `Archive.run` reports on each"
            )
        if status.state != "done":
            raise AnalysisError(status)
        return self.timeline(status.id)

    def run(
        self,
        files: File | Iterable[File],
        settings: Settings | None = None,
        *,
        setup: Setup | None = None,
        jobs: int | None = None,
        tags: str | Sequence[str] = (),
    ) -> list[FileStatus]:
        """Analyse files, folders and URLs on this machine, and say how each file ended."""
        from lipline.workers.limits import default_processes
        from lipline.workers.local import run_here

        if jobs is not None and jobs < 1:
            raise InvalidInputError(f"jobs must be 1 or more, got {jobs}")
        toolkit, registered = self._register(files, settings, setup, tags, runs_here=True)
        ids = [file.id for file in registered]
        run_here(self._database, ids, toolkit, jobs or default_processes())
        return self.status(ids)

    def submit(
        self,
        files: File | Iterable[File],
        settings: Settings | None = None,
        *,
        setup: Setup | None = None,
        priority: int = 0,
        tags: str | Sequence[str] = (),
    ) -> list[int]:
        """Queue files for ``lipline worker``, and return their ids."""
        from lipline.workers.dispatch import dispatch
        from lipline.workers.errors import BrokerUnavailableError

        _, registered = self._register(files, settings, setup, tags, runs_here=False, priority=priority)
        with suppress(BrokerUnavailableError):  # Workers find the jobs in the ledger once it is back.
            dispatch(self._database)
        return [file.id for file in registered]

    def wait(self, ids: Iterable[int], timeout: float | None = None) -> list[FileStatus]:
        """Return once each file has ended, or raise ``TimeoutError`` after so many seconds."""
        from lipline.workers.watch import wait_for

        ids = list(ids)
        if not wait_for(self._database, ids, timeout=timeout):
            raise TimeoutError(f"some files have not ended after {timeout} s")
        return self.status(ids)

    def status(self, ids: Iterable[int]) -> list[FileStatus]:
        """Say where each file stands, in the order given."""
        ids = list(ids)
        statuses = {status.id: status for status in statuses_of(self._database, ids)}
        if unknown := set(ids) - statuses.keys():
            raise NotFoundError(f"no file has the id {min(unknown)}")
        return [statuses[source_id] for source_id in ids]

    def timeline(self, recording: Key) -> Timeline:
        with self._database.read() as session:
            found = read_timeline(session, find_recording(session, _text(recording)))
        return Timeline(found.recording, found.speakers, found.turns, found.appearances)

    def turns(self, **filters: Unpack[TurnScope]) -> Rows[TurnRecord]:
        return Rows(self._ask(queries.list_turns, filters, TurnScope), rows.turn_row, rows.TURN_COLUMNS)

    def appearances(self, **filters: Unpack[AppearanceScope]) -> Rows[AppearanceRecord]:
        fetch = self._ask(queries.list_appearances, filters, AppearanceScope)
        return Rows(fetch, rows.appearance_row, rows.APPEARANCE_COLUMNS)

    def stats(self, **filters: Unpack[Scope]) -> Rows[SpeakerRecord]:
        return Rows(self._ask(queries.list_speakers, filters, Scope), rows.speaker_row, rows.SPEAKER_COLUMNS)

    def people(self, search: str | None = None, *, named: bool | None = None) -> Rows[PersonRecord]:
        """List people, those who talk most first; with ``search``, those whose name holds it."""
        with self._database.read() as session:
            ranked = rank_people(session, search=search, named=named)
        return Rows(lambda: stream_people(self._database, ranked), rows.person_row, rows.PERSON_COLUMNS)

    def name(self, who: int | str, name: str | None) -> None:
        """Name a person, given by id, present name or ``RECORDING:SPEAKER``. Equal names are one person."""
        from lipline.db.archive.history import correct
        from lipline.db.archive.naming import give_name

        correct(self._database, lambda session: give_name(session, find_who(session, _text(who)), name))

    def export(
        self, format: str, folder: File, recordings: Key | Iterable[Key] | None = None, *, force: bool = False
    ) -> list[Path]:
        """Write what ``lipline export`` does. A file's failure is raised once the others are written."""
        with self._database.read() as session:
            chosen = (
                None if recordings is None else dict(find_file(session, text) for text in _texts(recordings))
            )
        results = list(export_recordings(self._database, [format], Path(folder), chosen, force=force))
        for result in results:
            if isinstance(result, LiplineError):
                raise result
        return [result for result in results if isinstance(result, Path)]

    def _register(
        self,
        files: File | Iterable[File],
        settings: Settings | None,
        setup: Setup | None,
        tags: str | Sequence[str],
        *,
        runs_here: bool,
        priority: int = 0,
    ) -> tuple["Toolkit", list["Registered"]]:
        from lipline.db.sources import Labels
        from lipline.workers.submission import Given, register_files
        from lipline.workers.toolkits import choose_toolkit, wanted_setup

        toolkit = choose_toolkit(self._database, wanted_setup(setup), runs_here=runs_here)
        given = [Given(text, Labels(tags=tuple(_texts(tags)))) for text in _texts(files)]
        settings = settings or Settings()
        if not _templates_allowed():
            settings = msgspec.structs.replace(settings, templates=False)
        return toolkit, register_files(
            self._database, given, settings, toolkit, priority=priority, runs_here=runs_here
        )

    def _ask(
        self, listing: Callable[..., list[queries.Record]], filters: Mapping[str, Any], allowed: type
    ) -> Callable[[], Iterable[queries.Record]]:
        if unknown := filters.keys() - allowed.__annotations__.keys():
            raise TypeError(
                f"no filter is called {min(unknown)}; there are {', '.join(allowed.__annotations__)}"
            )
        given: dict[str, Any] = {
            _LISTS.get(key, key): _texts(value) if key in _LISTS else value
            for key, value in filters.items()
            if value is not None
        }
        limit = given.pop("limit", None)
        if [] in (given.get("people"), given.get("recordings")):  # Any of none is nobody, not everybody.
            return list
        with self._database.read() as session:
            wanted = queries.named_filter(session, **given)
        return lambda: queries.stream(self._database, listing, wanted, limit)


def analyse(
    file: File, settings: Settings | None = None, *, setup: Setup | None = None, jobs: int | None = None
) -> Timeline:
    """Return who speaks when in one file. Nothing is kept."""
    with TemporaryDirectory(prefix="lipline-") as folder, Archive(Path(folder) / "lipline.db") as archive:
        return archive.analyse(file, settings, setup=setup, jobs=jobs)


def _templates_allowed() -> bool:
    """A site that forbids templates does so for scripts too."""
    try:
        return bool(click.BOOL(os.environ.get("LIPLINE_TEMPLATES") or True))
    except click.BadParameter as error:
        raise InvalidInputError(f"LIPLINE_TEMPLATES: {error.message}") from None


def _text(key: Key) -> str:
    return f"id:{int(key)}" if isinstance(key, SupportsIndex) else os.fspath(key)


def _texts(keys: Key | Iterable[Key]) -> list[str]:
    return (
        list(map(_text, keys)) if isinstance(keys, Iterable) and not isinstance(keys, str) else [_text(keys)]
    )
