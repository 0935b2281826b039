"""Reading recordings' results whole."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from lipline.core.archive.cover import Cover
from lipline.core.archive.records import RecordingRecord, TimelineRecord
from lipline.core.span import Span
from lipline.db.archive.queries import Filter, list_appearances, list_speakers, list_turns
from lipline.db.archive.tables import FoundFace, FoundSpeaker, FoundTimeline, SpeakerRow
from lipline.db.lookup import NotFoundError, no_timeline
from lipline.db.models import Recipe, Recording, Run, SkippedSpan, Source, Tag
from lipline.db.sql import among

if TYPE_CHECKING:
    from lipline.core.archive.frames import FaceFrames


def published_recordings(session: Session) -> dict[int, str]:
    """Return the name of every recording that has a timeline, by rising id."""
    query = select(Recording.id, Recording.name).join(FoundTimeline).order_by(Recording.id)
    return {row.id: row.name for row in session.execute(query)}


def read_recording(session: Session, recording_id: int) -> RecordingRecord:
    """Describe a recording and its published run, or raise ``NotFoundError`` with why it has none."""
    for recording in _read_recordings(session, [recording_id]):
        return recording
    raise why_unpublished(session, recording_id)


def read_timeline(session: Session, recording_id: int, during: Span | None = None) -> TimelineRecord:
    """With ``during``, only the turns and appearances that overlap it are read."""
    for timeline in read_timelines(session, [recording_id], during).values():
        return timeline
    raise why_unpublished(session, recording_id)


def read_timelines(
    session: Session, recording_ids: Collection[int], during: Span | None = None
) -> dict[int, TimelineRecord]:
    """Return the timelines of those recordings that have one."""
    timelines = {one.id: TimelineRecord(one, [], [], []) for one in _read_recordings(session, recording_ids)}
    if timelines:
        from_ms, to_ms = (during.start_ms, during.end_ms) if during else (None, None)
        wanted = Filter(recordings=timelines.keys(), from_ms=from_ms, to_ms=to_ms)
        for speaker in list_speakers(session, wanted):
            timelines[speaker.recording_id].speakers.append(speaker)
        for turn in list_turns(session, wanted):
            timelines[turn.recording_id].turns.append(turn)
        for seen in list_appearances(session, wanted):
            timelines[seen.recording_id].appearances.append(seen)
    return timelines


def why_unpublished(session: Session, recording_id: int) -> NotFoundError:
    query = select(Source.name, Source.state, Source.error).filter_by(recording_id=recording_id)
    source = session.execute(query.order_by(Source.id.desc())).first()
    return no_timeline(*source) if source else NotFoundError(f"recording {recording_id} has no timeline")


def _read_recordings(session: Session, recording_ids: Collection[int]) -> list[RecordingRecord]:
    rows = session.execute(
        select(
            *(Recording.id, Recording.name, Recording.location, Recording.external_id, Recording.recorded_on),
            *(Recording.duration_ms, Recording.width, Recording.height, Recording.frame_rate),
            *(Recording.timecode, FoundTimeline.run_id, Run.audio_track, Run.note, Run.code_version),
            *(Recipe.setup, Recipe.settings, Recipe.models),
        )
        .select_from(Recording)
        .join(FoundTimeline)
        .join(Run, Run.id == FoundTimeline.run_id)
        .join(Recipe)
        .where(among(Recording.id, recording_ids))
    ).all()
    tags, skipped = defaultdict(list), defaultdict(list)
    for tag in session.scalars(select(Tag).where(among(Tag.recording_id, recording_ids))):
        tags[tag.recording_id].append(tag.tag)
    runs = [row.run_id for row in rows]
    for span in session.scalars(select(SkippedSpan).where(among(SkippedSpan.run_id, runs))):
        skipped[span.run_id].append(Span(span.start_ms, span.end_ms))
    return [
        RecordingRecord(**row._asdict(), tags=sorted(tags[row.id]), skipped=Cover(skipped[row.run_id]).spans)
        for row in rows
    ]


def read_faces(
    session: Session, timeline: TimelineRecord, during: Span | None = None
) -> Iterator["FaceFrames"]:
    """Return the frames of each appearance that overlaps ``during``, by start.

    They are fetched at once and unpacked one by one, so the iterator may outlive the transaction.
    """
    from lipline.core.archive.frames import face_frames, speech_by_speaker  # NumPy is slow to import.

    query = select(FoundFace.position, FoundFace.frames).filter_by(recording_id=timeline.recording.id)
    if during:
        query = query.where(FoundFace.start_ms < during.end_ms, FoundFace.end_ms > during.start_ms)
    rows = session.execute(query.order_by(FoundFace.position)).all()
    speech = speech_by_speaker(timeline.turns)
    appearances = {seen.position: seen for seen in timeline.appearances}
    return (face_frames(appearances[position], packed, speech) for position, packed in rows)


def read_thumbnail(session: Session, person_id: int, recording_id: int | None = None) -> bytes | None:
    """Return a JPEG of a person's face: from one recording, or else the first that has one."""
    found, row = FoundSpeaker, SpeakerRow
    # The speakers' index has a person's recordings in order, so a presenter's thousands are not walked.
    # Adding 0 keeps SQLite from walking them all the same, through the found speakers' index.
    query = select(found.thumbnail).join(row, row.recording_id == found.recording_id)
    query = query.where(row.person_id == person_id, found.person_id + 0 == person_id)
    query = query.where(found.thumbnail.is_not(None))
    if recording_id is not None:
        query = query.where(row.recording_id == recording_id)
    return session.scalar(query.order_by(row.recording_id, found.number).limit(1))
