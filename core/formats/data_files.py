"""Exports for programs and spreadsheets: JSON, CSV, and a row for each face in each frame."""

import csv
import io
import json
from itertools import count
from typing import TYPE_CHECKING, TextIO

from lipline.core.formats.document import Document
from lipline.core.formats.rows import TURN_COLUMNS, Cells, appearance_row, speaker_row, turn_row
from lipline.core.formats.table import BYTE_ORDER_MARK, guard, write_table
from lipline.core.span import FRAME_RATE

if TYPE_CHECKING:
    from lipline.core.archive.frames import FaceFrames

JSON_VERSION = 1
_FRAMES_AT_ONCE = 1000


def write_json(file: TextIO, document: Document) -> None:
    def own(row: Cells) -> Cells:
        return {column: cell for column, cell in row.items() if not column.startswith("recording")}

    timeline, recording = document.timeline, document.timeline.recording
    described = {
        "version": JSON_VERSION,
        "recording": {
            **{key: getattr(recording, key) for key in ("id", "name", "location", "external_id", "tags")},
            "recorded_on": recording.recorded_on and recording.recorded_on.isoformat(),
            "duration_s": recording.duration_ms / 1000,
            **{key: getattr(recording, key) for key in ("width", "height", "frame_rate", "timecode")},
        },
        "run": {
            key: getattr(recording, key)
            for key in ("code_version", "setup", "settings", "models", "audio_track")
        },
        "note": recording.note,
        "skipped": [{"start_s": s.start_ms / 1000, "end_s": s.end_ms / 1000} for s in recording.skipped],
        "speakers": [own(speaker_row(speaker)) for speaker in timeline.speakers],
        "turns": [own(turn_row(turn)) for turn in timeline.turns],
        "appearances": [own(appearance_row(seen)) for seen in timeline.appearances],
    }
    file.write(json.dumps(described, ensure_ascii=False, indent=1) + "\n")


def write_csv(file: TextIO, document: Document) -> None:
    file.write(BYTE_ORDER_MARK)
    write_table(file, TURN_COLUMNS, (turn_row(turn).values() for turn in document.timeline.turns))


def write_faces(file: TextIO, document: Document) -> None:
    """Write in order of time, holding only the faces that are on screen in one stretch."""
    file.write("time_s,speaker,x1,y1,x2,y2,p_speaking\n")
    coming = iter(document.faces)
    on_screen: list[FaceFrames] = []
    waiting = next(coming, None)
    for first in count(0, _FRAMES_AT_ONCE):
        stretch = range(first, first + _FRAMES_AT_ONCE)
        while waiting and waiting.frames.start < stretch.stop:
            on_screen.append(waiting)
            waiting = next(coming, None)
        on_screen = [face for face in on_screen if face.frames.stop > first]
        if not on_screen and not waiting:
            return
        lines: list[list[str]] = [[] for _ in stretch]
        for face in sorted(on_screen, key=lambda face: face.speaker_number):
            rows = slice(max(first - face.frames.start, 0), stretch.stop - face.frames.start)
            speaker = _csv_cell(face.speaker)
            for frame, (x1, y1, x2, y2), chance in zip(
                face.frames[rows], face.boxes[rows].tolist(), face.p_speaking[rows].tolist(), strict=True
            ):
                lines[frame - first].append(
                    f"{frame / FRAME_RATE:.2f},{speaker},{x1:.4f},{y1:.4f},{x2:.4f},{y2:.4f},{chance:.2f}\n"
                )
        file.write("".join(map("".join, lines)))


def _csv_cell(text: str) -> str:
    cell = io.StringIO()
    csv.writer(cell, lineterminator="").writerow([guard(text)])
    return cell.getvalue()
