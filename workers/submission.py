"""Turning what a user names into sources and plan jobs."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import msgspec
from sqlalchemy.orm import Session

from lipline.core.errors import InvalidInputError, LimitError, LiplineError
from lipline.core.media.discovery import find_recordings, is_recording_name
from lipline.core.settings import Settings
from lipline.db.database import Database
from lipline.db.locations import is_url, locate, name_of, resolve
from lipline.db.recipes import ensure_recipe
from lipline.db.sources import Entry, Labels, Registered, register
from lipline.workers.limits import MAX_PRIORITY
from lipline.workers.storage import Stat, stat_location
from lipline.workers.toolkits import Toolkit

# PostgreSQL cannot index much longer text.
MAX_LOCATION_BYTES = 2000
MAX_LABEL_CHARACTERS = 200
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_BATCH = 1000
_LOOKUPS_AT_ONCE = 16


@dataclass(frozen=True, slots=True)
class Given:
    """A file, folder, pattern or URL as the user wrote it, and what they said of it."""

    text: str
    labels: Labels = field(default_factory=Labels)

    def __post_init__(self) -> None:
        if not self.text or "\0" in self.text:
            raise InvalidInputError("a path is empty or holds a NUL character")
        for label in filter(None, (self.labels.external_id, *self.labels.tags)):
            if len(label) > MAX_LABEL_CHARACTERS or _NOT_TEXT.search(label):
                raise InvalidInputError(
                    f"an id or tag must be up to {MAX_LABEL_CHARACTERS} printable characters: {label[:40]!r}"
                )


def register_files(
    database: Database,
    given: Iterable[Given],
    settings: Settings,
    toolkit: Toolkit,
    *,
    priority: int = 0,
    runs_here: bool = False,
) -> list[Registered]:
    """Register every recording that is named, without reading any, and queue those that need work.

    Each thousand files are committed together, so workers start at once and a submission that is cut short
    can be given again. Work that ``runs_here`` may use secrets in URLs, and tries failed files again.
    """
    if abs(priority) > MAX_PRIORITY:
        raise InvalidInputError(
            f"the priority must be from -{MAX_PRIORITY} to {MAX_PRIORITY}, got {priority}"
        )

    def store(session: Session, batch: list[Entry]) -> list[Registered]:
        recipe = ensure_recipe(session, msgspec.to_builtins(settings), toolkit.setup, toolkit.models)
        return register(session, batch, recipe.id, priority=priority, retry_failed=runs_here)

    registered: list[Registered] = []
    entries = _once_each(entry for one in given for entry in _entries(one, runs_here))
    with ThreadPoolExecutor(_LOOKUPS_AT_ONCE) as threads:
        while batch := list(islice(entries, _BATCH)):
            is_remote = any(is_url(entry.location) for entry in batch)
            batch = list(threads.map(_looked_at, batch) if is_remote else map(_looked_at, batch))
            registered += database.insisting(store, batch)
    return registered


def locations_of(text: str) -> Iterator[str]:
    """Yield the files that a submission of this text would register."""
    return (entry.location for entry in _entries(Given(text), keep_secret=False))


def _once_each(entries: Iterable[Entry]) -> Iterator[Entry]:
    seen = set()
    for entry in entries:
        if entry.location not in seen:
            seen.add(entry.location)
            yield entry


def _entries(given: Given, keep_secret: bool) -> Iterator[Entry]:
    """Yield the recordings that a text names. One that names none is yielded itself, to fail by name."""
    is_empty = True
    for text, stat in _expand(given.text):
        is_empty = False
        entry = _entry(text, given.labels, keep_secret)
        yield replace(entry, size=stat.size, stamp=stat.stamp) if stat else entry
    if is_empty:
        yield _entry(given.text, given.labels, keep_secret)


def _entry(text: str, labels: Labels, keep_secret: bool) -> Entry:
    location = locate(text, keep_secret=keep_secret)
    if len(location.encode()) > MAX_LOCATION_BYTES:
        raise LimitError(f"a path or URL may have up to {MAX_LOCATION_BYTES} bytes: {location[:80]}...")
    return Entry(location, name_of(location), labels=labels)


def _expand(text: str) -> Iterable[tuple[str, Stat | None]]:
    if text.lower().startswith("file://"):
        text = resolve(locate(text))
    if not is_url(text):
        paths = [text]
        if glob.has_magic(text) and not os.path.lexists(text):
            matches = sorted(glob.glob(os.path.expanduser(text), recursive=True))  # noqa: PTH111, PTH207
            paths = [path for path in matches if is_recording_name(name_of(path)) or os.path.isdir(path)]  # noqa: PTH112
        return ((str(path), None) for path in find_recordings(paths))
    if text.startswith("s3://") and (glob.has_magic(text) or not is_recording_name(text.rpartition("/")[2])):
        from lipline.workers.remote import RemoteFile

        try:
            return RemoteFile(text).recordings() or ()
        except LiplineError as error:
            raise type(error)(f"{locate(text)}: {error}") from None
    return ()


def _looked_at(entry: Entry) -> Entry:
    if entry.stamp is None:
        with suppress(LiplineError):  # Its plan job reports the cause, or finds it where the workers are.
            stat = stat_location(entry.location)
            return replace(entry, size=stat.size, stamp=stat.stamp)
    return entry
