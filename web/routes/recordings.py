"""One recording's results."""

import io
import tempfile
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Response

from lipline.core.archive.records import RecordingRecord
from lipline.core.drawing.curves import Curve
from lipline.core.drawing.marks import in_lane_order
from lipline.core.errors import LimitError
from lipline.core.formats.exports import FORMATS, format_named
from lipline.core.span import FRAME_MS, Span
from lipline.db.archive.exporting import read_document
from lipline.db.archive.reading import read_faces, read_recording, read_timeline
from lipline.db.archive.windows import read_curves
from lipline.web.parameters import Archive, Milliseconds, PathId
from lipline.web.schemas import Schema, Speaker, Turn
from lipline.web.streaming import FilePart

router = APIRouter(prefix="/recordings/{recording_id}", tags=["Recordings"])

_LONGEST_FACES_MS = 300_000


class Appearance(Schema):
    """A face on screen without a break."""

    speaker_number: int
    start_ms: int
    end_ms: int


class Timeline(Schema):
    recording: RecordingRecord
    speakers: list[Speaker]
    turns: list[Turn]
    """By start. Turns of different speakers may overlap."""
    appearances: list[Appearance]
    exports: dict[str, str]
    """The suffix of each format."""


class Face(Schema):
    speaker_number: int
    start_ms: int
    """The time of the first box. The others follow every 40 ms."""
    boxes: list[list[float]]
    """x1, y1, x2, y2, from 0 to 1 in the upright picture."""
    p_speaking: list[float]
    """At least 0.5 exactly inside the speaker's turns."""


@router.get("")
def describe_recording(database: Archive, recording_id: PathId) -> Timeline:
    """Return who speaks when, with every name and correction in place."""
    with database.read() as session:
        timeline = read_timeline(session, recording_id)
    return Timeline(
        recording=timeline.recording,
        speakers=[Speaker.of(speaker) for speaker in in_lane_order(timeline.speakers)],
        turns=[Turn.of(turn) for turn in timeline.turns],
        appearances=[Appearance.model_validate(one, from_attributes=True) for one in timeline.appearances],
        exports={name: export.suffix for name, export in FORMATS.items()},
    )


@router.get("/faces")
def list_faces(
    database: Archive,
    recording_id: PathId,
    from_ms: Annotated[Milliseconds, Query()],
    to_ms: Annotated[Milliseconds, Query()],
) -> list[Face]:
    """Return the boxes of every face in a stretch of up to five minutes."""
    part = Span(from_ms, to_ms)
    if part.length_ms > _LONGEST_FACES_MS:
        raise LimitError("boxes are given for five minutes at a time; the faces export has them all")
    with database.read() as session:
        faces = read_faces(session, read_timeline(session, recording_id, part), part)
    answer = []
    for face in faces:
        first = max(part.frames.start, face.frames.start)
        rows = slice(first - face.frames.start, part.frames.stop - face.frames.start)
        if boxes := face.boxes[rows].tolist():
            chances = face.p_speaking[rows].tolist()
            number = face.speaker_number
            answer.append(
                Face(speaker_number=number, start_ms=first * FRAME_MS, boxes=boxes, p_speaking=chances)
            )
    return answer


@router.get("/evidence")
def list_evidence(database: Archive, recording_id: PathId) -> list[Curve]:
    """Return the mutual information of each mouth and the sound, in bits, at the middle of each window."""
    with database.read() as session:
        return read_curves(session, read_recording(session, recording_id))


@router.get("/exports/{format}", response_class=Response)
def download_export(
    database: Archive,
    recording_id: PathId,
    format: Annotated[str, Path(description=f"One of {', '.join(FORMATS)}.")],
) -> Response:
    """Download what `lipline export` writes."""
    export = format_named(format)
    with database.read() as session:
        document = read_document(session, recording_id, format)
    # The faces of a long recording come to a hundred megabytes.
    text = io.TextIOWrapper(tempfile.TemporaryFile(), encoding="utf-8", newline="")  # noqa: SIM115
    export.write(text, document)
    name = quote(document.stem + export.suffix, safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    file = text.detach()
    return FilePart(file, range(file.tell()), headers, export.media_type)
