"""The evidence behind a timeline, as text."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click
from sqlalchemy.orm import Session

from lipline.cli.listing import Column, number_column, print_table, text_column, time_column
from lipline.core.archive.names import printable
from lipline.core.archive.records import TurnRecord
from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import clock, fine_clock, source_timecode
from lipline.core.formats.rows import Cells
from lipline.core.span import FRAME_MS, Span
from lipline.db.archive.reading import read_faces, read_timeline
from lipline.db.archive.windows import FaceWindow, read_windows

if TYPE_CHECKING:
    from lipline.core.archive.frames import FaceFrames

_OWN_FIELDS = ("speaker", "chunk", "track", "mi", "efficiency", "offset_ms", "evaluations", "weights")
WINDOW_COLUMNS = ("start_s", "end_s", *_OWN_FIELDS, "cross_mi", "difference")
WINDOW_TABLE = (
    *(time_column("start"), time_column("end"), text_column("speaker"), number_column("track")),
    *(number_column("MI", "mi", ".3f"), number_column("efficiency", spec=".3f")),
    *(number_column("offset ms", "offset_ms", "+"), number_column("evaluations")),
    number_column("difference", spec="+.3f"),
    Column("cross MI", lambda row: " ".join(f"{n}:{mi:.3f}" for n, mi in (row["cross_mi"] or {}).items())),
    Column("weights", lambda row: " ".join(f"{weight:.2f}" for weight in row["weights"])),
)
_CONTEXT_MS, _STEP_MS = 4000, 200
_BARS = "▁▂▃▄▅▆▇█"
_REASONS = {
    "seen": "their face is seen speaking",
    "heard": "their voice is heard, but no face of theirs is seen making it",
    "unattributed": "there is speech, but it fits no face and no known voice",
}


def window_row(window: FaceWindow) -> Cells:
    rest = {field: getattr(window, field) for field in WINDOW_COLUMNS[2:]}
    return {"start_s": window.start_ms / 1000, "end_s": window.end_ms / 1000, **rest}


def print_explanation(session: Session, recording_id: int, time_ms: int) -> None:
    timeline = read_timeline(session, recording_id)
    recording = timeline.recording
    if time_ms >= recording.duration_ms:
        raise InvalidInputError(f"{recording.name} ends at {clock(recording.duration_ms)}")
    instant = Span(time_ms, time_ms + 1)
    timecode = source_timecode(recording.timecode, recording.frame_rate)
    where = f"{printable(recording.name)} at {clock(time_ms)}"
    click.secho(where + (f" (timecode {timecode.at(time_ms)})" if timecode else ""), bold=True)
    verdicts = [_verdict(turn) for turn in timeline.turns if turn.span.overlap_ms(instant)]
    if any(span.overlap_ms(instant) for span in recording.skipped):
        verdicts.append("The file is damaged here, and was skipped.")
    click.echo("\n".join(verdicts) or "Nobody speaks.")
    if recording.note:
        click.echo(f"Note: {recording.note}")

    faces = read_faces(session, timeline, Span(max(time_ms - _CONTEXT_MS, 0), time_ms + _CONTEXT_MS + 1))
    click.echo()
    if not print_table(sys.stdout, _face_rows(list(faces), time_ms), _FACE_TABLE):
        click.echo("No face is on screen.")
    if windows := read_windows(session, timeline, instant):
        click.echo("\nHow much each mouth shares with the sound, in the windows around this time:")
        print_table(sys.stdout, map(window_row, windows), WINDOW_TABLE)


def _verdict(turn: TurnRecord) -> str:
    who = "Someone" if turn.person_id is None else turn.speaker
    when = f"from {fine_clock(turn.start_ms)} to {fine_clock(turn.end_ms)}"
    why = "a user said so" if turn.corrected else f"{_REASONS[turn.basis]} (confidence {turn.confidence:.2f})"
    return f"{who} speaks {when}: {why}."


_FACE_TABLE = (
    text_column("face"),
    number_column("speaking", spec=".2f"),
    text_column(
        f"-{_CONTEXT_MS // 1000} s".ljust(_CONTEXT_MS // _STEP_MS)
        + "v"
        + f"+{_CONTEXT_MS // 1000} s".rjust(_CONTEXT_MS // _STEP_MS),
        "curve",
    ),
    text_column("box"),
)


def _face_rows(faces: Sequence["FaceFrames"], time_ms: int) -> Iterable[Cells]:
    """Give each speaker's chance of speaking now, and its course in the seconds around."""
    frames = [(time_ms + ms) // FRAME_MS for ms in range(-_CONTEXT_MS, _CONTEXT_MS + 1, _STEP_MS)]
    bars = _BARS if sys.stdout.encoding.lower().startswith("utf") else "_.,-=+*#"
    for number, speaker in sorted({(face.speaker_number, face.speaker) for face in faces}):
        seen = {
            frame: (float(face.p_speaking[frame - face.frames.start]), face.boxes[frame - face.frames.start])
            for face in faces
            for frame in frames
            if face.speaker_number == number and frame in face.frames
        }
        curve = (
            bars[min(int(seen[at][0] * len(bars)), len(bars) - 1)] if at in seen else " " for at in frames
        )
        now = seen.get(time_ms // FRAME_MS)
        box = " ".join(f"{corner:.2f}" for corner in now[1]) if now else "off screen"
        yield {"face": speaker, "speaking": now and now[0], "curve": "".join(curve), "box": box}
