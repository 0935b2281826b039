"""Each face's showing in each stretch of speech."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from lipline.core.aggregation.case import Face
from lipline.core.aggregation.stretches import Speech
from lipline.core.arrays import Floats, Ints

_OVERLAP_WEIGHT = 0.25
"""While two speak, a talking face could be either voice."""


@dataclass(slots=True)
class Showing:
    """One person in one stretch, summed over their frames there."""

    frames: int = 0
    weight: float = 0.0
    speaking: float = 0.0
    """The weighted sum of the chances that they speak."""

    @property
    def chance(self) -> float:
        return self.speaking / max(self.weight, 1e-9)

    @property
    def claim(self) -> float:
        """Positive for a person seen speaking the stretch, negative for one seen not to; in seconds."""
        return (2 * self.speaking - self.weight) / 25


def sightings(speech: Speech, face: Face) -> list[tuple[int, slice, Floats]]:
    """Return each stretch that a face is seen in, with the face's rows there and a weight for each."""
    found = []
    for index in speech.within(face.start, face.stop):
        stretch = speech.stretches[index]
        rows = face.rows(stretch.start, stretch.stop)
        voices = speech.voices[face.start + rows.start : face.start + rows.stop]
        found.append((index, rows, np.where(voices > 1, _OVERLAP_WEIGHT, 1.0)))
    return found


def showings(speech: Speech, faces: list[Face], chances: list[Floats]) -> list[dict[int, Showing]]:
    """Return for each stretch the showing of each person who is seen in it."""
    found: list[dict[int, Showing]] = [{} for _ in speech.stretches]
    for face, own in zip(faces, chances, strict=True):
        for index, rows, weights in sightings(speech, face):
            showing = found[index].setdefault(face.person, Showing())
            showing.frames += len(weights)
            showing.weight += float(weights.sum())
            showing.speaking += float(weights @ own[rows])
    return found


def sure_speech(speech: Speech, shown: list[dict[int, Showing]]) -> dict[int, tuple[Ints, Floats]]:
    """Return for each person the stretches that can teach their voice, and how surely each is theirs."""
    taught = defaultdict(list)
    for index, (stretch, people) in enumerate(zip(speech.stretches, shown, strict=True)):
        ranked = sorted(people, key=lambda person: -people[person].claim)
        if ranked:
            best, rival = people[ranked[0]], people[ranked[1]].chance if len(ranked) > 1 else 0.0
            seen = min(best.frames / min(stretch.stop - stretch.start, 25), 1)
            if (share := seen * min((best.chance - max(rival, 0.45)) / 0.35, 1)) > 0.05:
                taught[ranked[0]].append((index, share))
    return {
        person: (np.array([index for index, _ in own]), np.array([share for _, share in own]))
        for person, own in taught.items()
    }
