"""From decisions about frames and stretches to turns, speakers and appearances."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lipline.core.aggregation.attribution import NOBODY, Attribution
from lipline.core.aggregation.case import Case, Face
from lipline.core.aggregation.recording import unit
from lipline.core.aggregation.stretches import Speech
from lipline.core.arrays import Flags, Floats, Ints
from lipline.core.results import Appearance, Basis, Speaker, Timeline, Turn
from lipline.core.smoothing import runs
from lipline.core.span import FRAME_MS, Span

MAX_PAUSE_FRAMES = 5
MIN_TURN_FRAMES = 4
_MIN_ASIDE_FRAMES = 20
"""A shorter time off screen, or on it, does not break a turn in two."""
_DOUBT = 0.25
"""Within a stretch that a face speaks, only a chance below this makes it silent."""
_MIN_PROOF = 3.0


@dataclass(slots=True)
class _Someone:
    faces: list[tuple[Face, Floats]] = field(default_factory=list)
    stretches: list[int] = field(default_factory=list)


def build_timeline(
    case: Case,
    chances: list[Floats],
    speech: Speech,
    attribution: Attribution,
    speaker_of: Ints,
    duration_ms: int,
) -> Timeline:
    everyone = defaultdict[int, _Someone](_Someone)
    total = case.recording.frames
    seen_speaking = np.zeros(total, int)
    for face, own in zip(case.faces, chances, strict=True):
        everyone[speaker_of[face.person]].faces.append((face, own))
        seen_speaking[face.frames(total)] += own >= 0.5
    for index, owner in enumerate(attribution.owners.tolist()):
        everyone[NOBODY if owner == NOBODY else speaker_of[owner]].stretches.append(index)
    unexplained = seen_speaking < speech.voices

    def first_frame(someone: _Someone) -> tuple[int, float]:
        seen = [(face.track.first, float(face.track.boxes[0, 0])) for face, _ in someone.faces]
        return min([*seen, *((speech.stretches[index].start, 1.0) for index in someone.stretches[:1])])

    def span(start: int, stop: int) -> Span:
        return Span(start * FRAME_MS, min(stop * FRAME_MS, duration_ms))

    speakers, turns, appearances = list[Speaker](), list[Turn](), list[Appearance]()
    for key, someone in sorted(everyone.items(), key=lambda item: first_frame(item[1])):
        number = None if key == NOBODY else len(speakers) + 1
        speaking, visible, confidence = _frames(someone, speech, attribution, unexplained)
        for start, stop in runs(speaking):
            for low, high, is_seen in _by_basis(start, stop, visible):
                basis = Basis.UNATTRIBUTED if number is None else Basis.SEEN if is_seen else Basis.HEARD
                turns.append(
                    Turn(span(low, high), number, round(float(confidence[low:high].mean()), 3), basis)
                )
        if number is None or not (someone.faces or speaking.any()):
            continue
        speakers.append(_speaker(number, someone.faces))
        for face, own in someone.faces:
            track = face.track
            # Where lips and sound are apart, a face is marked as speaking when its sound is.
            rows = (np.arange(track.first, track.stop) - face.start).clip(0, len(own) - 1)
            marked = np.where(
                speaking[track.first : track.stop], own[rows].clip(0.51), own[rows].clip(0, 0.49)
            )
            boxes, shown = track.boxes.clip(0, 1), span(track.first, track.stop)
            appearances.append(
                Appearance(number, shown, boxes, marked, _offset_ms([(face, own)]), track.parts)
            )
    turns.sort(key=lambda turn: (turn.span, turn.speaker or 0))
    appearances.sort(key=lambda appearance: (appearance.span, appearance.speaker))
    return Timeline(speakers, turns, appearances)


def _frames(
    someone: _Someone, speech: Speech, attribution: Attribution, unexplained: Flags
) -> tuple[Flags, Flags, Floats]:
    """Return in which frames someone speaks, in which they are seen, and how sure the first is."""
    visible, confidence = np.zeros(len(unexplained), bool), np.zeros(len(unexplained), np.float32)
    speaking = visible.copy()
    for face, own in someone.faces:
        frames = face.frames(len(visible))
        visible[frames], confidence[frames] = True, own
        speaking[frames] = own >= 0.5
    for index in someone.stretches:
        span = slice(speech.stretches[index].start, speech.stretches[index].stop)
        heard = unexplained[span] & ~speaking[span] & (~visible[span] | (confidence[span] >= _DOUBT))
        confidence[span][heard & ~visible[span]] = attribution.confidence[index]
        speaking[span] |= heard
    for (_, stop), (start, _) in pairwise(runs(speaking)):
        if start - stop <= MAX_PAUSE_FRAMES:
            speaking[stop:start], confidence[stop:start] = True, min(confidence[stop - 1], confidence[start])
    for start, stop in runs(speaking):
        speaking[start:stop] = stop - start >= MIN_TURN_FRAMES
    return speaking, visible, confidence


def _by_basis(start: int, stop: int, visible: Flags) -> list[tuple[int, int, bool]]:
    seen = visible[start:stop]
    lasting = sorted(
        (low, value)
        for value in (True, False)
        for low, high in runs(seen == value)
        if high - low >= _MIN_ASIDE_FRAMES
    )
    changes = [change for before, change in pairwise(lasting) if change[1] != before[1]]
    changes.insert(0, (0, lasting[0][1] if lasting else bool(seen.mean() >= 0.5)))
    stops = [*(low for low, _ in changes[1:]), len(seen)]
    return [(start + low, start + high, value) for (low, value), high in zip(changes, stops, strict=True)]


def _speaker(number: int, faces: list[tuple[Face, Floats]]) -> Speaker:
    tracks = sorted(
        (face.track for face, _ in faces), key=lambda track: -float(np.sum(track.clarity**8, dtype=float))
    )
    templates = [len(track.boxes) ** 0.5 * track.template for track in tracks if track.template is not None]
    thumbnail = next((track.thumbnail for track in tracks if track.thumbnail), None)
    template = unit(np.sum(templates, axis=0)) if templates else None
    return Speaker(number, bool(faces), _offset_ms(faces), thumbnail, template)


def _offset_ms(faces: list[tuple[Face, Floats]]) -> int | None:
    """Return the offset of the face that speaks most; a silent one has only borrowed its offset."""
    measured = [
        (float(own.sum()), face.alignment.usual * FRAME_MS)
        for face, own in faces
        if face.alignment and face.alignment.proof > _MIN_PROOF and face.alignment.sureness.max() > 0.9
    ]
    return max(measured)[1] if measured else None
