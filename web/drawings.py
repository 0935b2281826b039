"""Saving a recording's plot or overlay video. No server is involved."""

from collections.abc import Callable
from pathlib import Path

from lipline.core.errors import InvalidInputError
from lipline.core.formats.saving import check_replaceable, saving
from lipline.core.span import Span
from lipline.db.archive.reading import read_faces, read_timeline
from lipline.db.archive.windows import read_curves
from lipline.db.database import Database
from lipline.db.locations import resolve

# Windows that reach this far past a part's edges carry its curves up to them.
_CURVE_MARGIN_MS = 1000


def save_plot(
    database: Database,
    recording_id: int,
    path: Path,
    part: Span | None = None,
    *,
    force: bool = False,
    mark_ms: int | None = None,
) -> None:
    from lipline.core.drawing.plot import draw_plot

    _check_suffix(path, ".png", ".svg")
    with database.read() as session:
        timeline = read_timeline(session, recording_id)
        part = part or Span(0, timeline.recording.duration_ms)
        around = Span(max(part.start_ms - _CURVE_MARGIN_MS, 0), part.end_ms + _CURVE_MARGIN_MS)
        curves = read_curves(session, timeline.recording, around)
    with saving(path, force=force) as draft:
        draw_plot(draft, timeline, curves, part, mark_ms)


def save_video(
    database: Database,
    recording_id: int,
    path: Path,
    part: Span,
    *,
    force: bool = False,
    progress: Callable[[float], None] | None = None,
) -> None:
    from lipline.core.drawing.rendering import render_video
    from lipline.web.footage import find_footage

    _check_suffix(path, ".mp4", ".mov", ".mkv")
    footage = find_footage(database, recording_id)
    if path.resolve() == Path(resolve(footage.location)).resolve():
        raise InvalidInputError(f"{path} is the recording itself; choose another name")
    if not force:
        check_replaceable(path)  # Now, and not after an hour's encoding.
    with database.read() as session:
        timeline = read_timeline(session, recording_id)
        faces = read_faces(session, timeline, part)
    with saving(path, force=force) as draft, footage.open() as file:
        render_video(draft, file, footage.info, faces, timeline.turns, part, progress)


def _check_suffix(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise InvalidInputError(f"the name must end in {' or '.join(suffixes)}, got {path.name!r}")
