"""Records as flat rows in seconds: the columns of CSV and JSON, wherever those are written."""

from typing import Any

from lipline.core.archive.records import AppearanceRecord, PersonRecord, SpeakerRecord, Timed, TurnRecord
from lipline.core.formats.clock import source_timecode

Cells = dict[str, Any]

_OWNER = ("recording", "recording_id", "speaker", "person_id")
_TIMED = (*_OWNER, "start_s", "end_s", "length_s", "start_timecode", "end_timecode")
TURN_COLUMNS = (*_TIMED, "confidence", "basis", "corrected")
APPEARANCE_COLUMNS = (*_TIMED, "talk_s", "offset_ms")
SPEAKER_COLUMNS = (*_OWNER, "talk_s", "screen_s", "turns", "overlap_s", "offset_ms")
PERSON_COLUMNS = ("id", "name", "talk_s", "screen_s", "recordings", "speakers")


def turn_row(turn: TurnRecord) -> Cells:
    return dict(zip(TURN_COLUMNS, (*_timed(turn), turn.confidence, turn.basis, turn.corrected), strict=True))


def appearance_row(seen: AppearanceRecord) -> Cells:
    return dict(zip(APPEARANCE_COLUMNS, (*_timed(seen), seen.talk_ms / 1000, seen.offset_ms), strict=True))


def speaker_row(speaker: SpeakerRecord) -> Cells:
    totals = (speaker.talk_ms / 1000, speaker.screen_ms / 1000, speaker.turns, speaker.overlap_ms / 1000)
    return dict(zip(SPEAKER_COLUMNS, (*_owner(speaker), *totals, speaker.offset_ms), strict=True))


def _owner(record: Timed | SpeakerRecord) -> tuple[object, ...]:
    return record.recording, record.recording_id, record.speaker, record.person_id


def _timed(record: Timed) -> tuple[object, ...]:
    start_ms, end_ms = record.start_ms, record.end_ms
    timecode = source_timecode(record.timecode, record.frame_rate)
    labels = (timecode.at(start_ms), timecode.at(end_ms)) if timecode else (None, None)
    return (*_owner(record), start_ms / 1000, end_ms / 1000, (end_ms - start_ms) / 1000, *labels)


def person_row(person: PersonRecord) -> Cells:
    speakers = [
        {
            "recording": one.recording,
            "recording_id": one.recording_id,
            "speaker": one.speaker,
            "talk_s": one.talk_ms / 1000,
        }
        for one in person.speakers
    ]
    cells = (person.id, person.name, person.talk_ms / 1000, person.screen_ms / 1000, len(speakers), speakers)
    return dict(zip(PERSON_COLUMNS, cells, strict=True))
