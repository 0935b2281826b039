"""Questions about turns, appearances and speakers, answered a page at a time.

Pages are found by key, so the thousandth costs what the first does, however large the archive is.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeAlias, TypeVar

from sqlalchemy import ColumnElement, Select, exists, false, or_, select, tuple_
from sqlalchemy.orm import Session, aliased

from lipline.core.archive.names import label
from lipline.core.archive.records import AppearanceRecord, SpeakerRecord, TurnRecord
from lipline.core.errors import InvalidInputError
from lipline.db.archive.lookup import find_people
from lipline.db.archive.tables import AppearanceRow, Person, SpeakerRow, TurnRow
from lipline.db.database import Database
from lipline.db.lookup import find_recording
from lipline.db.models import Recording, Tag
from lipline.db.sql import among

PAGE_ROWS = 5000

Cursor = tuple[int, int]
"""The last row of the previous page: its recording's id, and its position or speaker number."""
_Query: TypeAlias = "Select[*tuple[Any, ...]]"
Record = TypeVar("Record", TurnRecord, AppearanceRecord, SpeakerRecord)


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """What to list. Every field that is set must hold."""

    people: Collection[int | None] = ()
    """Any of these people's ids; None stands for unattributed speech."""
    recordings: Collection[int] = ()
    tags: Collection[str] = ()
    """The recording has all of these."""
    since: date | None = None
    until: date | None = None
    """The recording's date, both ends included."""

    # For turns and appearances.
    from_ms: int | None = None
    to_ms: int | None = None
    """It overlaps this part of its recording."""
    min_length_ms: int | None = None
    max_length_ms: int | None = None
    with_people: Collection[int] = ()
    """Each of these is in the picture at some moment of it."""
    without_people: Collection[int] = ()

    # For turns.
    min_confidence: float | None = None
    max_confidence: float | None = None
    on_screen: bool | None = None
    """Seen speaking, or heard off screen. Unattributed speech is neither."""

    # For appearances and speakers.
    speaking: bool | None = None

    def __post_init__(self) -> None:
        ranges: tuple[tuple[str, Any, Any], ...] = (
            ("dates", self.since, self.until),
            ("times", self.from_ms, self.to_ms),
            ("lengths", self.min_length_ms, self.max_length_ms),
            ("confidences", self.min_confidence, self.max_confidence),
        )
        for what, low, high in ranges:
            if low is not None and high is not None and low > high:
                raise InvalidInputError(f"the range of {what} ends before it starts")


def named_filter(
    session: Session,
    *,
    recordings: Iterable[str] = (),
    people: Iterable[str] = (),
    with_people: Iterable[str] = (),
    without_people: Iterable[str] = (),
    **rest: Any,
) -> Filter:
    """Return a filter whose recordings and people are given as users type them."""
    ids = {find_recording(session, text) for text in recordings}
    beside, absent = (find_people(session, texts, ids) for texts in (with_people, without_people))
    if None in beside + absent:
        raise InvalidInputError("unattributed speech has no face, so it is never in the picture")
    return Filter(
        recordings=ids,
        people=find_people(session, people, ids),
        with_people=list(filter(None, beside)),
        without_people=list(filter(None, absent)),
        **rest,
    )


def list_turns(
    session: Session, wanted: Filter, *, after: Cursor | None = None, limit: int | None = None
) -> list[TurnRecord]:
    """Return turns by recording id, then time."""
    query = _timed(TurnRow, wanted).add_columns(TurnRow.confidence, TurnRow.basis, TurnRow.corrected)
    if wanted.min_confidence is not None:
        query = query.where(TurnRow.confidence >= wanted.min_confidence)
    if wanted.max_confidence is not None:
        query = query.where(TurnRow.confidence <= wanted.max_confidence)
    if wanted.on_screen is not None:
        query = query.where(TurnRow.basis == ("seen" if wanted.on_screen else "heard"))
    return _records(session, TurnRecord, _page(query, TurnRow.recording_id, TurnRow.position, after, limit))


def list_appearances(
    session: Session, wanted: Filter, *, after: Cursor | None = None, limit: int | None = None
) -> list[AppearanceRecord]:
    """Return unbroken times on screen by recording id, then time."""
    query = _timed(AppearanceRow, wanted).add_columns(AppearanceRow.talk_ms, AppearanceRow.offset_ms)
    if wanted.speaking is not None:
        query = query.where(AppearanceRow.talk_ms > 0 if wanted.speaking else AppearanceRow.talk_ms == 0)
    paged = _page(query, AppearanceRow.recording_id, AppearanceRow.position, after, limit)
    return _records(session, AppearanceRecord, paged)


def list_speakers(
    session: Session, wanted: Filter, *, after: Cursor | None = None, limit: int | None = None
) -> list[SpeakerRecord]:
    """Return speakers by recording id, then number. Unattributed speech has the number 0."""
    row = SpeakerRow
    query = _scoped(row, wanted).with_only_columns(
        *(row.recording_id, Recording.name, row.number, row.person_id, _name(row)),
        *(row.talk_ms, row.screen_ms, row.turns, row.overlap_ms, row.offset_ms),
    )
    if wanted.speaking is not None:
        query = query.where(row.talk_ms > 0 if wanted.speaking else row.talk_ms == 0)
    rows = session.connection().execute(_page(query, row.recording_id, row.number, after, limit))
    return [
        SpeakerRecord(recording_id, recording, label(name, number), number, person_id, name, *totals)
        for recording_id, recording, number, person_id, name, *totals in rows.all()
    ]


def stream(
    database: Database, listing: Callable[..., list[Record]], wanted: Filter, limit: int | None = None
) -> Iterator[Record]:
    """Yield all that a listing finds. No transaction stays open, so a slow reader holds no worker up."""
    after = None
    while limit is None or limit > 0:
        size = PAGE_ROWS if limit is None else min(limit, PAGE_ROWS)
        with database.read() as session:
            page = listing(session, wanted, after=after, limit=size)
        yield from page
        if len(page) < size:
            return
        after, limit = cursor_of(page[-1]), None if limit is None else limit - size


def cursor_of(record: TurnRecord | AppearanceRecord | SpeakerRecord) -> Cursor:
    return record.recording_id, record.number if isinstance(record, SpeakerRecord) else record.position


def _name(row: type[TurnRow | AppearanceRow | SpeakerRow]) -> ColumnElement[str | None]:
    # Given a join, PostgreSQL would read all people to name a few hundred rows.
    return select(Person.name).where(Person.id == row.person_id).scalar_subquery()


def _scoped(row: type[TurnRow | AppearanceRow | SpeakerRow], wanted: Filter) -> _Query:
    query: _Query = (
        select(row.recording_id).select_from(row).join(Recording, Recording.id == row.recording_id)
    )
    if wanted.people:
        ids = [person_id for person_id in wanted.people if person_id is not None]
        known = among(row.person_id, ids) if ids else false()
        query = query.where(or_(known, row.person_id.is_(None)) if None in wanted.people else known)
    if wanted.recordings:
        query = query.where(among(row.recording_id, wanted.recordings))
    for tag in wanted.tags:
        query = query.where(row.recording_id.in_(select(Tag.recording_id).filter_by(tag=tag)))
    if wanted.since:
        query = query.where(Recording.recorded_on >= wanted.since)
    if wanted.until:
        query = query.where(Recording.recorded_on <= wanted.until)
    return query


def _timed(row: type[TurnRow | AppearanceRow], wanted: Filter) -> _Query:
    query = _scoped(row, wanted).add_columns(
        *(Recording.name, Recording.frame_rate, Recording.timecode, row.position, row.start_ms, row.end_ms),
        *(_name(row), row.number, row.person_id),
    )
    if wanted.from_ms is not None:
        query = query.where(row.end_ms > wanted.from_ms)
    if wanted.to_ms is not None:
        query = query.where(row.start_ms < wanted.to_ms)
    if wanted.min_length_ms is not None:
        query = query.where(row.end_ms - row.start_ms >= wanted.min_length_ms)
    if wanted.max_length_ms is not None:
        query = query.where(row.end_ms - row.start_ms <= wanted.max_length_ms)
    for person_id in wanted.with_people:
        # The first condition follows from the second, and lets SQLite start from that person's recordings.
        their_recordings = select(SpeakerRow.recording_id).filter_by(person_id=person_id)
        query = query.where(row.recording_id.in_(their_recordings), _in_picture(row, person_id))
    return query.where(*(~_in_picture(row, person_id) for person_id in wanted.without_people))


def _in_picture(row: type[TurnRow | AppearanceRow], person_id: int) -> ColumnElement[bool]:
    other = aliased(AppearanceRow)
    return exists().where(
        other.person_id == person_id,
        other.recording_id == row.recording_id,
        other.start_ms < row.end_ms,
        other.end_ms > row.start_ms,
    )


def _page(query: _Query, recording_id: Any, place: Any, after: Cursor | None, limit: int | None) -> _Query:
    if after:
        # The bound on the recording spares a merge join the walk through all earlier ones.
        query = query.where(tuple_(recording_id, place) > after, Recording.id >= after[0])
    return query.order_by(recording_id, place).limit(limit)


def _records(session: Session, kind: Callable[..., Record], query: _Query) -> list[Record]:
    rows = map(tuple, session.connection().execute(query).all())
    return [kind(*row[:7], label(row[7], row[8]), *row[8:]) for row in rows]
