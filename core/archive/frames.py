"""The boxes of an appearance, packed for storage."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lipline.core.archive.cover import Cover
from lipline.core.archive.records import AppearanceRecord, TurnRecord
from lipline.core.arrays import Flags, Floats
from lipline.core.span import Span

BOX_STEPS, CHANCE_STEPS = 10_000, 100
_STEPS = np.array([BOX_STEPS] * 4 + [CHANCE_STEPS])


@dataclass(frozen=True, slots=True)
class FaceFrames:
    """A face in consecutive frames; frame ``k`` is at ``k * FRAME_MS``."""

    speaker: str
    speaker_number: int
    frames: range
    boxes: Floats
    """(frames, 4): x1, y1, x2, y2, from 0 to 1 in the upright picture."""
    p_speaking: Floats
    """At least 0.5 exactly inside the speaker's turns."""


def pack_frames(boxes: Floats, p_speaking: Floats) -> bytes:
    values = np.rint(np.column_stack([boxes, p_speaking]).clip(0, 1) * _STEPS).astype("<i2")
    changes = np.diff(values, axis=0, prepend=np.int16(0)).astype("<i2")
    return zlib.compress(changes.T.tobytes())


def unpack_frames(packed: bytes) -> tuple[Floats, Floats]:
    """Return the boxes, and the chances of speaking as they were found."""
    changes = np.frombuffer(zlib.decompress(packed), "<i2").reshape(len(_STEPS), -1)
    values = changes.cumsum(axis=1).T / _STEPS
    return values[:, :4], values[:, 4]


def speech_by_speaker(turns: Iterable[TurnRecord]) -> dict[int, Cover]:
    spans: dict[int, list[Span]] = {}
    for turn in turns:
        spans.setdefault(turn.speaker_number, []).append(turn.span)
    return {number: Cover(of_speaker) for number, of_speaker in spans.items()}


def face_frames(appearance: AppearanceRecord, packed: bytes, speech: dict[int, Cover]) -> FaceFrames:
    """Unpack an appearance. Where a correction overruled the chance of speaking, it becomes 0 or 1."""
    boxes, chances = unpack_frames(packed)
    speaking = _within(appearance.span, speech.get(appearance.speaker_number, Cover([])))
    half = CHANCE_STEPS // 2
    steps = np.rint(chances * CHANCE_STEPS)
    # A chance just under a half is stored as a half, and that is no sign of a correction.
    steps = np.where(~speaking & (steps == half), half - 1, steps)
    chances = np.where(speaking == (steps >= half), steps / CHANCE_STEPS, speaking)
    return FaceFrames(appearance.speaker, appearance.speaker_number, appearance.span.frames, boxes, chances)


def _within(span: Span, cover: Cover) -> Flags:
    flags, first = np.zeros(len(span.frames), bool), span.frames.start
    for part in cover.inside(span):
        flags[part.frames.start - first : part.frames.stop - first] = True
    return flags
