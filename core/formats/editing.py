"""OpenTimelineIO, for video editors: a track for each speaker, with a clip of the source for each turn."""

import json
from fractions import Fraction
from typing import Any, TextIO

from lipline.core.formats.clock import source_timecode
from lipline.core.formats.document import Document
from lipline.core.span import FRAME_RATE


def write_otio(file: TextIO, document: Document) -> None:
    recording = document.timeline.recording
    rate = Fraction(recording.frame_rate or FRAME_RATE)
    timecode = source_timecode(recording.timecode, recording.frame_rate)
    first_frame = timecode.first_frame if timecode else 0

    def frame(time_ms: int) -> int:
        return round(time_ms * rate / 1000)

    def time(frames: int) -> dict[str, Any]:
        return _item("RationalTime.1", rate=float(rate), value=float(frames))

    def frames(start: int, length: int) -> dict[str, Any]:
        return _item("TimeRange.1", start_time=time(start), duration=time(length))

    whole = frames(first_frame, frame(recording.duration_ms))
    source = _item(
        "ExternalReference.1", name=recording.name, target_url=document.media_url, available_range=whole
    )
    tracks = []
    for speaker, spans in document.tiers().items():
        items, reached = [], 0
        for span in spans:
            start, end = frame(span.start_ms), frame(span.end_ms)
            if start == end:
                continue
            if start > reached:
                items.append(_item("Gap.1", name="", source_range=frames(0, start - reached)))
            used = frames(first_frame + start, end - start)
            items.append(_item("Clip.1", name=speaker, source_range=used, media_reference=source))
            reached = end
        kind = "Video" if recording.width else "Audio"
        tracks.append(_item("Track.1", name=speaker, kind=kind, children=items))
    stack = _item("Stack.1", name="speakers", children=tracks)
    timeline = _item("Timeline.1", name=document.stem, global_start_time=time(first_frame), tracks=stack)
    file.write(json.dumps(timeline, ensure_ascii=False) + "\n")


def _item(schema: str, **fields: Any) -> dict[str, Any]:
    return {"OTIO_SCHEMA": schema, **fields}
