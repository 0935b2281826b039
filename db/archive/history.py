"""The steps that every correction is made of. Each is written down, so that it can be undone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from sqlalchemy import ColumnElement, bindparam, delete, insert, select, update
from sqlalchemy.orm import Session

from lipline.core.archive.anchors import Anchor
from lipline.core.archive.names import label, name_key
from lipline.core.errors import InvalidInputError
from lipline.db.archive.deriving import derive, relabel
from lipline.db.archive.linking import new_person, refresh_likenesses
from lipline.db.archive.tables import (
    Correction,
    Enrolment,
    FoundSpeaker,
    FoundTimeline,
    Person,
    Pin,
    Reassignment,
    SpeakerRow,
)
from lipline.db.database import Database
from lipline.db.lookup import NotFoundError
from lipline.db.models import Recording
from lipline.db.sql import Lock, among, take_lock

Statements = Literal["pins", "reassignments", "enrolments"]
STATEMENTS: dict[Statements, type[Pin | Reassignment | Enrolment]] = {
    "pins": Pin,
    "reassignments": Reassignment,
    "enrolments": Enrolment,
}
"""The tables in which users say something of a person."""
_RENAME = update(Person).filter_by(id=bindparam("person")).values(kept=True)


class _Renamed(msgspec.Struct, tag="renamed"):
    person_id: int
    former: str | None


class _Moved(msgspec.Struct, tag="moved"):
    table: Statements
    ids: list[int]
    former: int


class _Added(msgspec.Struct, tag="added"):
    table: Statements
    ids: list[int]


class _PinDivided(msgspec.Struct, tag="pin_divided"):
    whole: int
    part: int


_Step = _Renamed | _Moved | _Added | _PinDivided


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a correction did."""

    id: int | None
    """For ``undo``; None if nothing changed, or nothing can be taken back."""
    summary: str
    person_id: int | None = None
    """Who the speakers or turns now belong to."""


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    made_at: datetime
    summary: str


def correct(database: Database, correction: Callable[[Session], Outcome]) -> Outcome:
    """Commit a correction. Other corrections and all publishing wait, so that what it looks up stays true."""
    with database.write() as session:
        take_lock(session.connection(), Lock.PEOPLE)
        return correction(session)


class Change:
    """One correction in the making."""

    def __init__(self, session: Session) -> None:
        take_lock(session.connection(), Lock.PEOPLE)
        self.session = session
        self._steps: list[_Step] = []
        self._stale: dict[Statements, set[int]] = defaultdict(set)
        """The recordings in which each kind of statement has changed."""
        self._people: set[int] = set()

    def name_of(self, person_id: int) -> str | None:
        return self.names_of([person_id])[person_id]

    def names_of(self, people: Collection[int]) -> dict[int, str | None]:
        rows = self.session.execute(select(Person.id, Person.name).where(among(Person.id, people)))
        return {row.id: row.name for row in rows}

    def describe(self, person_id: int) -> str:
        """Say who a person is, for a summary."""
        if name := self.name_of(person_id):
            return name
        speakers = self.session.execute(
            select(SpeakerRow.number, Recording.name)
            .join(Recording, Recording.id == SpeakerRow.recording_id)
            .where(SpeakerRow.person_id == person_id)
            .limit(2)
        ).all()
        if len(speakers) == 1:
            return f"{label(None, speakers[0].number)} of {speakers[0].name}"
        return f"person {person_id}"

    def new_person(self, name: str | None = None) -> int:
        person_id = new_person(self.session)
        self._involve([person_id])
        self.rename({person_id: name})
        return person_id

    def rename(self, names: Mapping[int, str | None]) -> None:
        """Give people names that nobody else has, or with None take theirs away."""
        formers = self.names_of(names.keys())
        changed = {person_id: name for person_id, name in names.items() if name != formers[person_id]}
        self._steps += [_Renamed(person_id, formers[person_id]) for person_id in changed]
        self._set_names(changed)

    def pin(self, people: Collection[int], *where: ColumnElement[bool]) -> None:
        """Vouch for people's speakers, so that later timelines keep them theirs."""
        self._involve(people)
        loose = among(FoundSpeaker.person_id, people) & FoundSpeaker.pin_id.is_(None)
        if ids := self._new_pins(loose, *where, forgotten=False):
            self._steps.append(_Added("pins", ids))

    def own_pin(self, recording_id: int, number: int) -> int:
        """Return a pin that holds this pinned speaker and no other."""
        speaker = self.session.execute(
            select(FoundSpeaker.id, FoundSpeaker.pin_id, Pin.forgotten)
            .join(Pin, Pin.id == FoundSpeaker.pin_id)
            .where(FoundSpeaker.recording_id == recording_id, FoundSpeaker.number == number)
        ).one()
        whole: int = speaker.pin_id
        others = select(FoundSpeaker.anchor).where(
            FoundSpeaker.pin_id == whole, FoundSpeaker.id != speaker.id
        )
        if not (anchors := self.session.scalars(others).all()):
            return whole
        self.session.execute(update(Pin).filter_by(id=whole).values(anchor=Anchor.unpack(*anchors).pack()))
        [part] = self._new_pins(FoundSpeaker.id == speaker.id, forgotten=speaker.forgotten)
        self._steps.append(_PinDivided(whole, part))
        return part

    def add(self, table: Statements, **values: Any) -> None:
        kind = STATEMENTS[table]
        ids = list(self.session.connection().scalars(insert(kind).values(values).returning(kind.id)))
        self._steps.append(_Added(table, ids))
        self._touch(table, ids)

    def move(
        self, table: Statements, formers: Collection[int], person_id: int, *where: ColumnElement[bool]
    ) -> None:
        """Say of one person what was said of others."""
        kind, moved = STATEMENTS[table], defaultdict(list)
        said = select(kind.id, kind.person_id).where(among(kind.person_id, formers), *where)
        for row in self.session.execute(said):
            moved[row.person_id].append(row.id)
        if moved:
            self._steps += [_Moved(table, ids, former) for former, ids in moved.items()]
            self._give(table, [one for ids in moved.values() for one in ids], person_id)

    def finish(self, summary: str, person_id: int | None = None) -> Outcome:
        """Bring what readers see up to date, and enter the correction in the history."""
        if not self._steps:
            return Outcome(None, summary, person_id)
        self.settle()
        entry = insert(Correction).values(summary=summary, steps=msgspec.json.encode(self._steps))
        return Outcome(self.session.connection().scalar(entry.returning(Correction.id)), summary, person_id)

    def settle(self) -> None:
        stale = self._stale["reassignments"] | self._stale["pins"]
        stale -= relabel(self.session, self._stale["pins"] - self._stale["reassignments"])
        published = select(FoundTimeline.recording_id).where(among(FoundTimeline.recording_id, stale))
        for recording_id in self.session.scalars(published).all():
            derive(self.session, recording_id)
        refresh_likenesses(self.session, self._people)
        self._stale.clear()
        self._people.clear()

    def take_back(self, step: _Step) -> None:
        match step:
            case _Renamed(person_id, former):
                self._set_names({person_id: former})
            case _Moved(table, ids, former):
                self._give(table, ids, former)
            case _Added(table, ids):
                if table != "pins":  # Making a pin changes nothing that readers see.
                    self._touch(table, ids)
                self.session.execute(delete(STATEMENTS[table]).where(among(STATEMENTS[table].id, ids)))
            case _PinDivided(whole, part):
                anchors = self.session.scalars(select(Pin.anchor).where(Pin.id.in_([whole, part]))).all()
                anchor = Anchor.unpack(*anchors).pack()
                self.session.execute(update(Pin).filter_by(id=whole).values(anchor=anchor))
                self.session.execute(update(FoundSpeaker).filter_by(pin_id=part).values(pin_id=whole))
                self.session.execute(delete(Pin).filter_by(id=part))

    def _set_names(self, names: Mapping[int, str | None]) -> None:
        rows = [
            {"person": who, "name": name, "name_key": name and name_key(name)} for who, name in names.items()
        ]
        if rows:
            self.session.connection().execute(_RENAME, rows)

    def _new_pins(self, *which: ColumnElement[bool], forgotten: bool) -> list[int]:
        """Give each of these speakers a pin of their own."""
        found, connection = FoundSpeaker, self.session.connection()
        query = select(found.id, found.recording_id, found.person_id, found.anchor).where(*which)
        if not (speakers := connection.execute(query).all()):
            return []
        pins = [
            {"recording_id": recording_id, "person_id": person_id, "anchor": anchor, "forgotten": forgotten}
            for _, recording_id, person_id, anchor in speakers
        ]
        ids = list(connection.scalars(insert(Pin).returning(Pin.id, sort_by_parameter_order=True), pins))
        connection.execute(
            update(FoundSpeaker).filter_by(id=bindparam("speaker")).values(pin_id=bindparam("pin")),
            [{"speaker": speaker.id, "pin": pin_id} for speaker, pin_id in zip(speakers, ids, strict=True)],
        )
        return ids

    def _give(self, table: Statements, ids: Collection[int], person_id: int) -> None:
        kind = STATEMENTS[table]
        self._touch(table, ids)
        self._involve([person_id])
        self.session.execute(update(kind).where(among(kind.id, ids)).values(person_id=person_id))
        if kind is Pin:
            pinned = among(FoundSpeaker.pin_id, ids)
            self.session.execute(update(FoundSpeaker).where(pinned).values(person_id=person_id))

    def _touch(self, table: Statements, ids: Collection[int]) -> None:
        """Note the people and recordings that depend on these rows."""
        kind = STATEMENTS[table]
        self._people.update(
            filter(None, self.session.scalars(select(kind.person_id).where(among(kind.id, ids))))
        )
        if issubclass(kind, Pin | Reassignment):
            self._stale[table].update(
                self.session.scalars(select(kind.recording_id).where(among(kind.id, ids)))
            )

    def _involve(self, people: Collection[int]) -> None:
        self._people.update(people)
        self.session.connection().execute(update(Person).where(among(Person.id, people)).values(kept=True))


def history(session: Session, limit: int | None = 20) -> list[Entry]:
    """Return the corrections that can be undone, the latest first."""
    query = select(Correction.id, Correction.made_at, Correction.summary).order_by(Correction.id.desc())
    return [
        Entry(entry_id, made_at if made_at.tzinfo else made_at.replace(tzinfo=UTC), summary)
        for entry_id, made_at, summary in session.execute(query.limit(limit))
    ]


def undo(session: Session, correction_id: int | None = None) -> Outcome:
    """Take back the latest correction. If ``correction_id`` is given, refuse unless that is the latest."""
    change = Change(session)
    latest = session.execute(select(Correction.__table__).order_by(Correction.id.desc()).limit(1)).first()
    if latest is None:
        raise NotFoundError("there is nothing to undo")
    if correction_id not in (None, latest.id):
        raise InvalidInputError(f"only the latest correction can be undone, and that is: {latest.summary}")
    for step in reversed(msgspec.json.decode(latest.steps, type=list[_Step])):
        change.take_back(step)
    change.settle()
    session.execute(delete(Correction).filter_by(id=latest.id))
    return Outcome(None, f"Undone: {latest.summary}")
