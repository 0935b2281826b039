"""RTTM and UEM, as diarization scorers read them."""

import re
from typing import TextIO

from lipline.core.archive.cover import Cover
from lipline.core.formats.document import Document
from lipline.core.span import Span

# pandas, with which pyannote reads RTTM, takes these for missing values.
_MISSING = re.compile(r"#N/A|#NA|-?1\.#IND|-?1\.#QNAN|-?nan|<NA>|n/a|NA|null|None", re.IGNORECASE)


def write_rttm(file: TextIO, document: Document) -> None:
    fields: dict[str, str] = {}
    for speaker in document.timeline.speakers:
        field = as_field(speaker.speaker)
        while field in fields.values():  # "A B" and "A_B" are two people.
            field += "_"
        fields[speaker.speaker] = field
    file_id = as_field(document.stem)
    for turn in document.timeline.turns:
        times = f"{turn.start_ms / 1000:.3f} {(turn.end_ms - turn.start_ms) / 1000:.3f}"
        file.write(f"SPEAKER {file_id} 1 {times} <NA> <NA> {fields[turn.speaker]} <NA> <NA>\n")


def write_uem(file: TextIO, document: Document) -> None:
    """List what could be decoded, so that a scorer neither skips the silent ends nor blames damage."""
    recording = document.timeline.recording
    for span in Cover(recording.skipped).outside(Span(0, recording.duration_ms)):
        file.write(f"{as_field(document.stem)} 1 {span.start_ms / 1000:.3f} {span.end_ms / 1000:.3f}\n")


def as_field(text: str) -> str:
    """Neither format has quoting: spaces would shift columns, and a leading quote would swallow them."""
    field = re.sub(r"\s", "_", text)
    return f"_{field}" if field.startswith('"') or _MISSING.fullmatch(field) else field
