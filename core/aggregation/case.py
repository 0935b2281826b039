"""One recording, arranged for deciding: its faces as people, on the sound's clock, beside its speech."""

from dataclasses import dataclass

import numpy as np

from lipline.core.aggregation.linking import link_tracks
from lipline.core.aggregation.offsets import Alignment, align
from lipline.core.aggregation.recording import Recording, Track
from lipline.core.aggregation.stretches import Speech, find_speech
from lipline.core.arrays import Floats, Ints
from lipline.core.audio.voice import LOUDNESS
from lipline.core.sync import MAX_OFFSET

# Up to here an offset is within what any footage has, and a face is left where the picture has it.
_NOTICEABLE_FRAMES = 4


@dataclass(slots=True)
class Face:
    """A track, whose row 0 goes with the sound of frame ``start``."""

    track: Track
    person: int
    alignment: Alignment | None
    start: int

    @property
    def stop(self) -> int:
        return self.start + len(self.track.boxes)

    def frames(self, total: int) -> Ints:
        """Return the sound's frame for each row, held within the recording."""
        return np.arange(self.start, self.stop).clip(0, total - 1)

    def rows(self, start: int, stop: int) -> slice:
        """Return the rows that go with these frames of sound."""
        return slice(max(start - self.start, 0), max(min(stop, self.stop) - self.start, 0))


@dataclass(slots=True)
class Case:
    recording: Recording
    speech: Speech
    faces: list[Face]
    padded_sound: Floats
    """The sound's signals where there is speech, and 0 elsewhere and for MAX_OFFSET frames past each end."""

    @classmethod
    def of(cls, recording: Recording) -> "Case":
        speech = find_speech(recording.listenings, recording.voice[:, LOUDNESS])
        heard = speech.channels.sum(axis=1, keepdims=True).clip(0, 1)
        sound = np.pad(recording.sound * heard, ((MAX_OFFSET, MAX_OFFSET), (0, 0)))
        tracks, people = recording.tracks, link_tracks(recording.tracks)
        faces = [
            Face(track, int(person), None, track.first) for track, person in zip(tracks, people, strict=True)
        ]
        if sound.shape[1]:
            for face, alignment in zip(faces, align(tracks, people, sound), strict=True):
                face.alignment = alignment
                face.start += alignment.usual if abs(alignment.usual) > _NOTICEABLE_FRAMES else 0
        return cls(recording, speech, faces, sound)

    @property
    def people(self) -> int:
        return max((face.person for face in self.faces), default=-1) + 1
