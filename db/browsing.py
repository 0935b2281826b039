"""What the review page asks beyond the command line: pages of files, people's totals, and footage."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import Session

from lipline.core.archive.names import printable
from lipline.core.archive.records import SpeakerRecord
from lipline.db.archive.queries import Filter, list_speakers
from lipline.db.archive.reading import read_recording
from lipline.db.archive.tables import FoundTimeline, Person, SpeakerRow
from lipline.db.models import Recording, Run, Source, Tag
from lipline.db.sql import among
from lipline.db.status import FileStatus, file_statuses, in_states


@dataclass(frozen=True, slots=True)
class StoredFootage:
    fingerprint: str
    locations: list[str]
    """Every file that was found to hold it, the recording's own first."""
    media: dict[str, Any]
    """The published run's ``MediaInfo``."""


@dataclass(frozen=True, slots=True)
class PersonTotals:
    id: int
    name: str | None
    talk_ms: int
    screen_ms: int
    turns: int
    recordings: int
    first: SpeakerRecord | None


def browse_files(
    session: Session, search: str, states: Collection[str], offset: int, limit: int
) -> tuple[int, list[FileStatus]]:
    """Return how many files have every word in their path, user's id or tags, and a page, newest first."""
    which = [_mentions(word) for word in printable(search).split()] + ([in_states(states)] if states else [])
    total = session.scalar(select(func.count()).select_from(Source).where(*which)) or 0
    # Asking for no more than there are lets a search stop at its last match.
    page = select(Source.id).where(*which).order_by(Source.id.desc()).offset(offset)
    ids = session.scalars(page.limit(min(limit, total - offset))).all() if offset < total else []
    return total, file_statuses(session, among(Source.id, ids), order=Source.id.desc())


def published_among(session: Session, recording_ids: Collection[int]) -> set[int]:
    published = FoundTimeline.recording_id
    return set(session.scalars(select(published).where(among(published, recording_ids))))


def read_totals(session: Session, person_ids: Sequence[int]) -> list[PersonTotals]:
    """Return those of these people who exist, in order, without fetching a presenter's every recording."""
    row = SpeakerRow
    sums = (func.coalesce(func.sum(column), 0) for column in (row.talk_ms, row.screen_ms, row.turns))
    totals = session.execute(
        select(Person.id, Person.name, *sums, func.count(row.recording_id), func.min(row.recording_id))
        .outerjoin(row, row.person_id == Person.id)
        .where(among(Person.id, person_ids))
        .group_by(Person.id)
    ).all()
    wanted = Filter(people=person_ids, recordings=[first for *_, first in totals if first])
    speakers = list_speakers(session, wanted) if wanted.recordings else []
    firsts = {speaker.person_id: speaker for speaker in reversed(speakers)}
    people = {one.id: PersonTotals(*one[:6], first=firsts.get(one.id)) for one in totals}
    return [people[person_id] for person_id in person_ids if person_id in people]


def read_footage(session: Session, recording_id: int) -> StoredFootage:
    recording = read_recording(session, recording_id)
    copies = select(Source.location).filter_by(recording_id=recording_id).order_by(Source.id)
    return StoredFootage(
        session.execute(select(Recording.fingerprint).filter_by(id=recording_id)).scalar_one(),
        list(dict.fromkeys([recording.location, *session.scalars(copies)])),
        session.execute(select(Run.media).filter_by(id=recording.run_id)).scalar_one(),
    )


def _mentions(word: str) -> ColumnElement[bool]:
    def holds(column: Any) -> ColumnElement[bool]:
        # SQLite's LIKE knows the cases of ASCII alone, and macOS stores accents apart from their letters.
        spellings = sorted({re.escape(unicodedata.normalize(form, word)) for form in ("NFC", "NFD")})
        found: ColumnElement[bool] = (
            column.icontains(word, autoescape=True)
            if word.isascii()
            else column.regexp_match("(?i)" + "|".join(spellings))
        )
        return found

    tagged = Source.recording_id.in_(select(Tag.recording_id).where(holds(Tag.tag)))
    # The location of a URL is escaped, so its name is searched too.
    return or_(holds(Source.location), holds(Source.name), holds(Source.external_id), tagged)
