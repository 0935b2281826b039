"""One face's own cues in each frame: how it moves, and how it keeps step with the sound."""

import numpy as np

from lipline.core.aggregation.case import Case, Face
from lipline.core.aggregation.offsets import SECTION, products
from lipline.core.arrays import Floats
from lipline.core.smoothing import running_mean, running_sum
from lipline.core.sync import MAX_OFFSET

# The same sums at wrong offsets show how large they get by chance. Where that is small, synchrony
# cannot be measured, and its absence says nothing.
_WRONG_SHIFTS = np.array([-16, -13, -10, -7, -4, 4, 7, 10, 13, 16])
_SYNC_REACHES, _LOOK_REACHES = (3, 8, 18, 45), (2, 8, 25)
GROUPS = {"synchrony": slice(0, 15), "windows": slice(15, 17)}
"""The columns that go by the fitted pairs, and those that go by the windows' optimisations."""


def matches(case: Case, face: Face) -> Floats:
    """Return a row a frame: the match with the sound at the face's offset, then at several wrong ones."""
    assert face.alignment is not None
    sections = []
    for index, offset in enumerate(face.alignment.offsets):
        by_offset = products(face.track, index * SECTION, (index + 1) * SECTION, case.padded_sound)
        place = offset + MAX_OFFSET
        right = by_offset.take([place - 1, place, place + 1], axis=1, mode="clip") @ [0.15, 0.7, 0.15]
        sections.append(np.column_stack([right, by_offset.take(place + _WRONG_SHIFTS, axis=1, mode="wrap")]))
    return np.concatenate(sections, dtype=np.float32)


def sync_cues(sums: Floats) -> list[Floats]:
    """From sums of ``matches`` over some frames: the match, its spread by chance, and the ratio."""
    match, spread = sums[..., 0], np.sqrt((sums[..., 1:] ** 2).mean(axis=-1) + 0.2)
    return [np.arcsinh(match / 3), np.log(spread), np.arcsinh(match / spread / 2)]


def alone_cues(case: Case, face: Face, matched: Floats) -> Floats:
    """Return a row of cues for each of the face's frames."""
    assert face.alignment is not None
    track, frames = face.track, face.frames(case.recording.frames)
    count = len(frames)
    looks = track.speaking.astype(np.float32)
    channels = case.speech.channels[frames].sum(axis=1)
    heard = channels.clip(0, 1)
    heights = (track.boxes[:, 3] - track.boxes[:, 1]).astype(np.float32) * case.recording.picture_height
    cues = [cue for reach in _SYNC_REACHES for cue in sync_cues(running_sum(matched, reach))]
    cues += [
        face.alignment.sureness.repeat(SECTION)[:count],
        np.full(count, np.tanh(face.alignment.proof / 8)),
        np.abs(face.alignment.offsets - (face.start - track.first)).clip(0, 6).repeat(SECTION)[:count] / 3,
        *_window_cues(face),
        *(running_mean(looks, reach) / 2 for reach in _LOOK_REACHES),
        running_sum(looks * heard, 12) / (running_sum(heard, 12) + 1) / 2,
        heard,
        running_mean(heard, 5),
        running_mean(heard, 18),
        running_mean(channels - heard, 8),
        np.log(running_sum(np.ones(count), 18) / 37),
        np.log(heights.clip(20, 100) / 100),
        4 * (track.clarity.clip(0.6, 0.9) - 0.9),
    ]
    return np.stack(cues, axis=1, dtype=np.float32)


def _window_cues(face: Face) -> list[Floats]:
    """The mean MI of the windows over each frame, and of those whose optimum has the face's offset."""
    assert face.alignment is not None
    sums = np.zeros((len(face.track.boxes), 3))
    for start, stop, mi, offset in face.track.windows.tolist():
        rows = slice(max(int(start) - face.track.first, 0), max(int(stop) - face.track.first, 0))
        if frames := len(sums[rows]):
            agrees = abs(offset - face.alignment.offsets[rows.start // SECTION]) <= 1.5
            # MI from few frames is mostly chance.
            strength = np.log1p(mi * min(frames, 50) / 5)
            sums[rows] += (1, strength, agrees * strength)
    return list((sums[:, 1:] / np.maximum(sums[:, :1], 1)).T)
