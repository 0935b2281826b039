"""Exporting recordings, one at a time, so that memory does not grow with the archive."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.core.errors import InvalidInputError, LiplineError
from lipline.core.formats.document import Document
from lipline.core.formats.exports import format_named, stem_of, unique_stems
from lipline.core.formats.saving import SaveError, saving_text
from lipline.db.archive.reading import published_recordings, read_faces, read_timeline
from lipline.db.database import Database
from lipline.db.locations import is_url, resolve
from lipline.db.lookup import NotFoundError
from lipline.db.models import Recording, Source


def read_document(
    session: Session, recording_id: int, format_name: str, stem: str | None = None, folder: Path | None = None
) -> Document:
    """Fetch all that a format's writer needs. The result may be written after the transaction has ended."""
    timeline = read_timeline(session, recording_id)
    faces = read_faces(session, timeline) if format_name == "faces" else ()
    media = _media(timeline.recording.location)
    return Document(timeline, stem or stem_of(timeline.recording.name), media, folder, faces)


def _media(location: str) -> Path | str:
    """A URL is given as it is stored, since the one that this machine uses may hold a password."""
    with suppress(InvalidInputError):
        if not is_url(here := resolve(location)):
            return Path(here)
    return location if is_url(location) else Path(location)


def export_recordings(
    database: Database,
    format_name: str,
    folder: Path,
    chosen: Mapping[int, str] | None,
    *,
    force: bool = False,
) -> Iterator[Path | LiplineError]:
    """Export the ``chosen`` recordings, given as file names by id, or all. Yield each path or failure."""
    export = format_named(format_name)
    with database.read() as session:
        published = published_recordings(session)
        under_way = (
            select(Recording.id, Recording.name).join(Source).where(Recording.current_run_id.is_(None))
        )
        coming = {row.id: row.name for row in session.execute(under_way)}
    # Stems are told apart over the whole archive, so a file's name does not depend on what else was chosen.
    stems = unique_stems({**coming, **published, **(chosen or {})})
    for recording_id in published if chosen is None else chosen:
        path = folder / f"{stems[recording_id]}{export.suffix}"
        try:
            with database.read() as session:
                document = read_document(session, recording_id, format_name, stems[recording_id], folder)
            with saving_text(path, force=force) as file:
                export.write(file, document)
        except (NotFoundError, SaveError) as error:
            yield error
        else:
            yield path
