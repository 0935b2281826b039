"""Putting speakers' names on someone else's transcript. All that the file says besides is kept."""

import io
import json
from itertools import groupby
from pathlib import Path

from lipline.core.archive.records import TimelineRecord
from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import clock
from lipline.core.formats.subtitles import srt_text, voiced, vtt_text, write_srt_cues, write_vtt_cues
from lipline.core.formats.text import open_text
from lipline.core.formats.transcripts.cues import name_cues
from lipline.core.formats.transcripts.passages import Passage, Voices
from lipline.core.formats.transcripts.whisper import name_json

STYLES = ("json", "srt", "vtt", "txt")
# Whisper pads the last stretch of sound to 30 s, and may time words in the padding.
_OVERRUN_MS = 30_000


def name_transcript(path: Path, timeline: TimelineRecord, style: str | None = None) -> str:
    """Return the transcript with speakers, in one of ``STYLES``; by default in its own."""
    with open_text(path) as file:
        text = file.read()
    if not text.strip() and path.suffix.lower() != ".srt":
        raise InvalidInputError(f"{path}: the file is empty")
    own_style = (
        "json" if text.lstrip()[:1] in ("{", "[") else "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    )
    voices = Voices(timeline)
    named, passages = (
        name_json(path, text, voices) if own_style == "json" else name_cues(path, text, voices, own_style)
    )
    recording = timeline.recording
    last_ms = max((passage.span.start_ms for passage in passages), default=0)
    if last_ms > recording.duration_ms + _OVERRUN_MS:
        raise InvalidInputError(
            f"{path} runs to {clock(last_ms)} but {recording.name} ends at {clock(recording.duration_ms)}:"
            " it is another recording's, or counts from another start"
        )
    return named if style in (None, own_style) else _written(passages, style)


def _written(passages: list[Passage], style: str | None) -> str:
    said = [
        Passage(one.span, one.speaker, " ".join(one.text.encode(errors="replace").decode().split()))
        for one in sorted(passages, key=lambda one: one.span.start_ms)
        if one.text.strip()
    ]
    file = io.StringIO()
    if style == "vtt":
        write_vtt_cues(file, ((one.span, voiced(one.speaker, vtt_text(one.text))) for one in said))
    elif style == "srt":
        write_srt_cues(file, ((one.span, srt_text(f"{one.speaker}: {one.text}")) for one in said))
    elif style == "json":
        segments = [
            {
                "start": one.span.start_ms / 1000,
                "end": one.span.end_ms / 1000,
                "speaker": one.speaker,
                "text": one.text,
            }
            for one in said
        ]
        file.write(json.dumps({"segments": segments}, ensure_ascii=False) + "\n")
    else:
        for speaker, group in groupby(said, lambda one: one.speaker):
            run = list(group)
            file.write(
                f"[{clock(run[0].span.start_ms)[:8]}] {speaker}: {' '.join(one.text for one in run)}\n\n"
            )
    return file.getvalue()
