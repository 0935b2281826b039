"""The tables of published timelines, in three layers.

What was *found* is replaced whenever a recording is aggregated. What *users said* belongs to the recording
and refers to times and boxes only. What *readers see* is derived from those two; see ``deriving``.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, func
from sqlalchemy.orm import Mapped, mapped_column

from lipline.db.models import IDS_NEVER_REUSED, Base


def _part_of(table_key: str, **options: Any) -> Mapped[int]:
    return mapped_column(ForeignKey(table_key, ondelete="CASCADE"), **options)


class Person(Base):
    """Someone who appears in any number of recordings. Every speaker is one, named or not."""

    __tablename__ = "people"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    name_key: Mapped[str | None] = mapped_column(unique=True)
    kept: Mapped[bool] = mapped_column(default=False)
    """A correction involved them, so the row stays even with no speakers: undoing may need it."""


class Likeness(Base):
    """The mean of a person's templates, by which new faces are linked and photos are searched."""

    __tablename__ = "likenesses"

    person_id: Mapped[int] = _part_of("people.id", primary_key=True)
    template: Mapped[bytes]


# What was found.


class FoundTimeline(Base):
    __tablename__ = "found_timelines"

    recording_id: Mapped[int] = _part_of("recordings.id", primary_key=True)
    run_id: Mapped[int]
    turns: Mapped[bytes]


class FoundSpeaker(Base):
    __tablename__ = "found_speakers"
    __table_args__ = (UniqueConstraint("recording_id", "number"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    recording_id: Mapped[int] = _part_of("found_timelines.recording_id")
    number: Mapped[int]
    origin: Mapped[int]
    """The number of the speaker that this one was carved out of, whose thumbnail may show them."""
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    pin_id: Mapped[int | None] = mapped_column(ForeignKey("pins.id", ondelete="SET NULL"), index=True)
    offset_ms: Mapped[int | None]
    template: Mapped[bytes | None]
    thumbnail: Mapped[bytes | None]
    anchor: Mapped[bytes]


class FoundFace(Base):
    """The frames of the appearance at the same position."""

    __tablename__ = "found_faces"

    recording_id: Mapped[int] = _part_of("found_timelines.recording_id", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int]
    start_ms: Mapped[int]
    end_ms: Mapped[int]
    offset_ms: Mapped[int | None]
    tracks: Mapped[bytes]
    frames: Mapped[bytes]


# What users said.


class Pin(Base):
    """Whoever is at this anchor is this person. A recording's pins never describe the same speaker."""

    __tablename__ = "pins"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    recording_id: Mapped[int] = _part_of("recordings.id", index=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    forgotten: Mapped[bool]
    """No template or thumbnail of them may be kept, by this run or a later one."""
    anchor: Mapped[bytes]


class Reassignment(Base):
    __tablename__ = "reassignments"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    recording_id: Mapped[int] = _part_of("recordings.id", index=True)
    person_id: Mapped[int | None] = mapped_column(ForeignKey("people.id"), index=True)
    verdict: Mapped[bytes]


class Enrolment(Base):
    """The template of a photo. The photo itself is not kept."""

    __tablename__ = "enrolments"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int] = mapped_column(ForeignKey("people.id"), index=True)
    template: Mapped[bytes]


class Correction(Base):
    """One thing that a user did, and the steps that take it back."""

    __tablename__ = "corrections"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    made_at: Mapped[datetime] = mapped_column(server_default=func.now())
    summary: Mapped[str]
    steps: Mapped[bytes]


# What readers see. The rows of unattributed speech have the speaker number 0 and no person.


class SpeakerRow(Base):
    """One person in one recording, under the lowest number of the found speakers that they are."""

    __tablename__ = "speakers"
    __table_args__ = (Index("ix_speakers_person", "person_id", "recording_id"),)

    recording_id: Mapped[int] = _part_of("found_timelines.recording_id", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    person_id: Mapped[int | None]
    talk_ms: Mapped[int]
    screen_ms: Mapped[int]
    turns: Mapped[int]
    overlap_ms: Mapped[int]
    offset_ms: Mapped[int | None]


class _Timed:
    recording_id: Mapped[int] = _part_of("found_timelines.recording_id", primary_key=True, sort_order=-1)
    position: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    """The order of time within the recording."""
    start_ms: Mapped[int] = mapped_column(sort_order=-1)
    end_ms: Mapped[int] = mapped_column(sort_order=-1)
    number: Mapped[int] = mapped_column(sort_order=-1)
    person_id: Mapped[int | None] = mapped_column(sort_order=-1)


class TurnRow(_Timed, Base):
    __tablename__ = "turns"
    __table_args__ = (Index("ix_turns_person", "person_id", "recording_id", "position"),)

    confidence: Mapped[float]
    basis: Mapped[str]
    corrected: Mapped[bool]


class AppearanceRow(_Timed, Base):
    __tablename__ = "appearances"
    __table_args__ = (
        Index("ix_appearances_person", "person_id", "recording_id", "position"),
        Index("ix_appearances_time", "person_id", "recording_id", "end_ms", "start_ms"),
    )

    talk_ms: Mapped[int]
    offset_ms: Mapped[int | None]
