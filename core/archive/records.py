"""What readers get from an archive. Nothing here needs NumPy, so that questions start quickly."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from lipline.core.span import Span


@dataclass(slots=True)  # Frozen ones take longer to make than their rows take to fetch.
class Timed:
    """Something that one speaker does for a while in one recording."""

    recording_id: int
    recording: str
    frame_rate: str | None
    timecode: str | None
    """The recording's frame rate and first timecode, from which any other follows."""
    position: int
    """Its place within the recording, from 0. With ``recording_id``, the cursor for the next page."""
    start_ms: int
    end_ms: int
    speaker: str
    """The exported label: a name, ``speaker_N`` or ``unattributed``."""
    speaker_number: int
    person_id: int | None

    @property
    def span(self) -> Span:
        return Span(self.start_ms, self.end_ms)


@dataclass(slots=True)
class TurnRecord(Timed):
    confidence: float
    basis: str
    """``seen``, ``heard`` or ``unattributed``."""
    corrected: bool


@dataclass(slots=True)
class AppearanceRecord(Timed):
    talk_ms: int
    offset_ms: int | None


@dataclass(frozen=True, slots=True)
class SpeakerRecord:
    """One person in one recording, or, with the number 0, its unattributed speech."""

    recording_id: int
    recording: str
    speaker: str
    number: int
    person_id: int | None
    name: str | None
    talk_ms: int
    screen_ms: int
    turns: int
    overlap_ms: int
    """The part of ``talk_ms`` in which someone else speaks too."""
    offset_ms: int | None
    """How much later their sound is than their lips."""


@dataclass(frozen=True, slots=True)
class PersonRecord:
    id: int
    name: str | None
    talk_ms: int
    screen_ms: int
    speakers: list[SpeakerRecord]


@dataclass(frozen=True, slots=True)
class RecordingRecord:
    """A recording, and the run whose timeline is published."""

    id: int
    name: str
    location: str
    external_id: str | None
    recorded_on: date | None
    duration_ms: int
    width: int
    height: int
    frame_rate: str | None
    timecode: str | None
    run_id: int
    audio_track: int | None
    note: str | None
    code_version: str
    setup: str
    settings: dict[str, Any]
    models: dict[str, str]
    tags: list[str]
    skipped: list[Span]


@dataclass(frozen=True, slots=True)
class TimelineRecord:
    """Who speaks when in one recording, with every name and correction in place."""

    recording: RecordingRecord
    speakers: list[SpeakerRecord]
    turns: list[TurnRecord]
    appearances: list[AppearanceRecord]
