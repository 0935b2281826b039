"""Drawing short, randomly changed stretches of footage for the networks to learn from."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from lipline.core.arrays import Floats, Ints, Pixels
from lipline.core.audio.spectrum import STEPS_PER_FRAME, mel_power
from lipline.core.fitting.augment import degrade, disturb, reframe
from lipline.core.fitting.footage import Footage
from lipline.core.formats.truth import SILENT, UNKNOWN
from lipline.core.sync.inputs import mouth_input, sound_input

LENGTH = 28
REACH = 12
"""Frames of sound on each side of a lesson's pictures."""
MAX_OFFSET = 6
_MIN_FRAMES = 12
_STILL_SHARE = 0.1


@dataclass(slots=True)
class Subject:
    """A track to learn from. Real footage is out of step by a few frames, each track differently."""

    patches: Pixels
    labels: Ints
    first: int
    power: Floats
    offset_scores: Floats = field(default_factory=lambda: np.zeros(2 * MAX_OFFSET + 1))
    offset: int = 0


@dataclass(slots=True)
class Lesson:
    subject: Subject
    mouth: Floats
    sound: Floats
    labels: Ints


class Lessons:
    """An endless source of lessons."""

    def __init__(self, footage: list[Footage], rng: Generator) -> None:
        self._rng = rng
        self._subjects = []
        for video in footage:
            power = mel_power(video.samples)
            for face in video.faces:
                first = face.watched.first
                # Whatever the labels say, nobody speaks while no speech is heard.
                quiet = ~video.speech[first : first + len(face.labels)]
                labels = np.where(quiet & (face.labels == UNKNOWN), SILENT, face.labels)
                if len(labels) >= _MIN_FRAMES:
                    self._subjects.append(Subject(face.patches, labels, first, power))
        # The root keeps a long clip from standing for many people.
        known = np.array([(subject.labels != UNKNOWN).sum() for subject in self._subjects])
        shares = np.minimum(known, np.sqrt(150 * known))
        self._shares = shares / shares.sum()

    def draw(self) -> Lesson:
        rng = self._rng
        subject, other = (self._subjects[i] for i in rng.choice(len(self._subjects), 2, p=self._shares))
        speed = np.exp(rng.uniform(-0.18, 0.18))
        start = rng.uniform(-3, max(len(subject.labels) - speed * LENGTH, 0) + 3)
        times = start + speed * np.arange(LENGTH)
        is_still = rng.random() < _STILL_SHARE
        if is_still:
            # A face that hardly changes while the head or the camera moves.
            times = start + LENGTH / 2 + rng.uniform(0, 1.2) * np.sin(np.arange(LENGTH) / rng.uniform(5, 12))
        elif rng.random() < 0.1:
            held = rng.uniform(1.2, 2.5)  # A low frame rate.
            times = np.round(times / held) * held
        inside = (times > -1) & (times < len(subject.labels))
        times = times.clip(0, len(subject.labels) - 1)
        labels = np.where(inside, SILENT if is_still else subject.labels[times.round().astype(int)], UNKNOWN)
        wide = between(subject.patches, times if is_still or rng.random() < 0.5 else times.round())
        shake = rng.uniform(0, 0.7) if rng.random() < 0.6 else 0.0
        patches = degrade(reframe(wide.round().astype(np.uint8), rng, shake=shake), rng)

        steps = speed * np.arange(-REACH * STEPS_PER_FRAME, (LENGTH + REACH) * STEPS_PER_FRAME)
        own = between(subject.power, (subject.first + start + subject.offset) * STEPS_PER_FRAME + steps)
        mixed = between(other.power, rng.uniform(0, len(other.power) - steps[-1] / 2) + steps)
        return Lesson(subject, mouth_input(patches), sound_input(disturb(own, mixed, rng)), labels)


def between(rows: Floats | Pixels, places: Floats) -> Floats:
    """Return rows at fractional places, interpolated."""
    places = places.clip(0, len(rows) - 1)
    lower = places.astype(int)
    share = (places - lower).astype(np.float32).reshape(-1, *(1,) * (rows.ndim - 1))
    return np.asarray(rows[lower] * (1 - share) + rows[np.minimum(lower + 1, len(rows) - 1)] * share)
