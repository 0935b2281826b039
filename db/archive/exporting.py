"""Exporting recordings, a few at a time, so that memory does not grow with the archive."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.core.archive.records import TimelineRecord
from lipline.core.errors import InvalidInputError, LiplineError
from lipline.core.formats.document import Document
from lipline.core.formats.exports import format_named, stem_of, unique_stems
from lipline.core.formats.saving import SaveError, saving_text
from lipline.db.archive.reading import (
    published_recordings,
    read_faces,
    read_timeline,
    read_timelines,
    why_unpublished,
)
from lipline.db.database import Database
from lipline.db.locations import is_url, resolve
from lipline.db.models import Recording, Source

_RECORDINGS_AT_ONCE = 16


def read_document(session: Session, recording_id: int, format_name: str) -> Document:
    """Fetch all that a format's writer needs. The result may be written after the transaction has ended."""
    return _document(session, read_timeline(session, recording_id), [format_name])


def _document(session: Session, timeline: TimelineRecord, format_names: Collection[str]) -> Document:
    faces = read_faces(session, timeline) if "faces" in format_names else ()
    return Document(
        timeline, stem_of(timeline.recording.name), _media(timeline.recording.location), faces=faces
    )


def _media(location: str) -> Path | str:
    """A URL is given as it is stored, since the one that this machine uses may hold a password."""
    with suppress(InvalidInputError):
        if not is_url(here := resolve(location)):
            return Path(here)
    return location if is_url(location) else Path(location)


def export_recordings(
    database: Database,
    format_names: Collection[str],
    folder: Path,
    chosen: Mapping[int, str] | None,
    *,
    force: bool = False,
) -> Iterator[Path | LiplineError]:
    """Export the ``chosen`` recordings, given as file names by id, or all. Yield each path or failure."""
    formats = [format_named(name) for name in dict.fromkeys(format_names)]
    with database.read() as session:
        published = published_recordings(session)
        under_way = (
            select(Recording.id, Recording.name).join(Source).where(Recording.current_run_id.is_(None))
        )
        coming = {row.id: row.name for row in session.execute(under_way)}
    # Stems are told apart over the whole archive, so a file's name does not depend on what else was chosen.
    stems = unique_stems({**coming, **published, **(chosen or {})})
    ids = iter(published if chosen is None else chosen)
    # The faces of an hour take megabytes.
    while batch := list(islice(ids, 1 if "faces" in format_names else _RECORDINGS_AT_ONCE)):
        with database.read() as session:
            timelines = read_timelines(session, batch)
            documents = [
                replace(_document(session, timeline, format_names), stem=stems[recording_id], folder=folder)
                for recording_id, timeline in timelines.items()
            ]
            missing = [why_unpublished(session, one) for one in batch if one not in timelines]
        yield from missing
        for document, export in product(documents, formats):
            path = folder / f"{document.stem}{export.suffix}"
            try:
                with saving_text(path, force=force) as file:
                    export.write(file, document)
            except SaveError as error:
                yield error
            else:
                yield path
