"""Finding the file or recording that a user means."""

import os
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from lipline.core.archive.names import id_in
from lipline.core.errors import InvalidInputError, LiplineError
from lipline.db.locations import is_url, locate
from lipline.db.models import Source
from lipline.db.suggesting import suggest_file

_CHOICES_SHOWN = 5


class NotFoundError(LiplineError):
    """A recording, person, speaker or turn that the archive does not have."""

    code = "not_found"


def find_recording(session: Session, text: str) -> int:
    """Return the id of the recording with that path, file name, stem, id or user's id."""
    return find_file(session, text)[0]


def find_file(session: Session, text: str) -> tuple[int, str]:
    """Return the recording that ``text`` means, and the name of the file that it was found by."""
    sources = _sources(session, text)
    known = {source.recording_id: source for source in sources if source.recording_id is not None}
    if not known:
        raise no_timeline(sources[-1].name, sources[-1].state, sources[-1].error)
    if len(known) > 1:
        choices = [f"id:{source.id} ({source.location})" for source in known.values()]
        raise InvalidInputError(f"{quoted(text)} fits {len(known)} recordings; choose {one_of(choices)}")
    [(recording_id, source)] = known.items()
    return recording_id, source.name


def find_sources(session: Session, text: str) -> list[int]:
    """Return the ids of the files that ``text`` means, planned or not."""
    return [source.id for source in _sources(session, text)]


def _sources(session: Session, text: str) -> Sequence[Any]:
    query = select(Source.id, Source.recording_id, Source.name, Source.location, Source.state, Source.error)
    for condition in _file_conditions(session, text):
        if sources := session.execute(query.where(condition).order_by(Source.id)).all():
            return sources
    guess = "" if is_url(text) or id_in(text) else suggest_file(session, text)
    raise NotFoundError(
        f"no recording has the name, path or id {quoted(text)}{guess}; `lipline status` lists them"
    )


def no_timeline(name: str, state: str, error: str | None) -> NotFoundError:
    return NotFoundError(f"{name} has no timeline: {error or f'it is {state}'}")


def _file_conditions(session: Session, text: str) -> Iterator[ColumnElement[bool]]:
    """Yield ever looser readings of ``text``. The early ones use indexes."""
    if (number := id_in(text)) and text.startswith("id:"):
        yield Source.id == number
        yield Source.recording_id == number
        return
    text = text.replace("\0", "")
    yield Source.location == locate(text)
    if not is_url(text) and (real := os.path.realpath(text)) != os.path.abspath(text):  # noqa: PTH100
        yield Source.location == locate(real)
    text = text.encode(errors="replace").decode()
    yield Source.name == text
    # Each database finds a prefix through the index in only one of these ways.
    has_stem = (
        and_(Source.name > f"{text}.", Source.name < f"{text}/")
        if session.connection().dialect.name == "sqlite"
        else Source.name.startswith(f"{text}.", autoescape=True)
    )
    names = session.execute(select(Source.id, Source.name).where(has_stem))
    stems = [source.id for source in names if PurePath(source.name).stem == text]
    yield Source.id.in_([*stems, *filter(None, [number])]) | (Source.external_id == text)
    if number:
        yield Source.recording_id == number
    else:
        yield func.lower(Source.name) == func.lower(text)
        yield Source.location.endswith(f"/{text}", autoescape=True)


def quoted(text: str) -> str:
    """Quote what a user typed, less any password."""
    return repr(locate(text) if is_url(text) else text)


def one_of(choices: Sequence[str]) -> str:
    more = len(choices) - _CHOICES_SHOWN
    return " or ".join(choices[:_CHOICES_SHOWN]) + (f", or one of {more} more" if more > 0 else "")
