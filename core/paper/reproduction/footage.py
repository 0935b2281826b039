"""The windows and test sequences of a recording, with the features that the experiments need."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipline.core.archive.names import printable
from lipline.core.arrays import Ints
from lipline.core.errors import LimitError, MissingFileError, UnreadableMediaError
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.formats.truth import SPEAKING, UNKNOWN
from lipline.core.media.decoding import Decoding
from lipline.core.media.picture import Picture
from lipline.core.media.probe import probe
from lipline.core.paper.criteria import Pairing
from lipline.core.paper.mouths import MouthWatcher, SeenMouth
from lipline.core.paper.options import Mouth
from lipline.core.paper.reproduction.truth import TrueFace, read_faces
from lipline.core.paper.scoring import Soundtrack
from lipline.core.span import FRAME_MS, Span

WINDOW_MS, HOP_MS = 2000, 1000
SEQUENCE_MS = 4000
"""The length of the paper's test sequences. A turn that is shorter still serves, down to one window."""
MAX_MINUTES = 30

_NOBODY = -1


@dataclass(frozen=True, slots=True)
class TestSequence:
    """A stretch in which one face speaks and another is silent: the paper's mouths M1 and M2."""

    name: str
    speaking: Pairing
    silent: Pairing
    """Of several silent faces, the one whose mouth moves most."""


@dataclass(frozen=True, slots=True)
class Footage:
    """One recording, ready for the experiments."""

    soundtrack: Soundtrack
    windows: dict[Span, dict[int, SeenMouth]]
    """The windows that show two or more mouths."""
    sequences: list[TestSequence]
    faces: list[TrueFace]
    """By track."""
    speakers: Ints
    """For each frame, the track that speaks alone beside a silent one, or -1."""


def load_footage(
    video: Path, truth_folder: Path | None = None, mouths: Mapping[str, Mouth] | None = None
) -> Footage:
    """Decode ``video`` once, with the boxes of its truth file, which by default lies beside it."""
    try:
        file = video.open("rb")
    except OSError as error:
        raise MissingFileError(str(error.strerror)) from error
    with file:
        info = probe(file)
        if not info.width or info.audio_track is None:
            raise UnreadableMediaError("the experiments need both picture and sound")
        if info.duration_ms > MAX_MINUTES * 60_000:
            raise LimitError(f"the experiments take recordings of up to {MAX_MINUTES} minutes")
        faces = read_faces(truth_folder or video.parent, video.stem, info, mouths or {})
        whole = Span(0, info.duration_ms)
        speakers = _lone_speakers(faces, len(whole.frames))
        windows = [Span(t, t + WINDOW_MS) for t in range(0, info.duration_ms - WINDOW_MS + 1, HOP_MS)]
        stretches = dict(_stretches(speakers))
        watcher = MouthWatcher({*windows, *stretches})
        with Decoding(file, info, pictures=whole, sound=whole) as decoding:
            for picture in decoding.pictures():
                watcher.watch(_with_faces(picture, faces))
            soundtrack = Soundtrack(decoding.sound())
    seen = watcher.finish()
    sequences = []
    for span, speaker in stretches.items():
        throughout = {
            track: soundtrack.pair(mouth)
            for track, mouth in seen.get(span, {}).items()
            if len(mouth.frames) == len(span.frames) - 1
        }
        if speaker in throughout and len(throughout) > 1:
            name = f"{printable(video.stem)} {span.start_ms / 1000:.1f}–{span.end_ms / 1000:.1f} s"
            speaking = throughout.pop(speaker)
            silent = max(throughout.values(), key=lambda pairing: pairing.video_bits)
            sequences.append(TestSequence(name, speaking, silent))
    contested = {window: seen[window] for window in windows if len(seen.get(window, {})) > 1}
    return Footage(soundtrack, contested, sequences, faces, speakers)


def _lone_speakers(faces: list[TrueFace], n_frames: int) -> Ints:
    shown, speaking, unknown, last = np.zeros((4, n_frames), int)
    for track, face in enumerate(faces):
        frames = np.array(face.frames)
        frames, states = frames[frames < n_frames], face.states[frames < n_frames]
        shown[frames] += 1
        speaking[frames] += states == SPEAKING
        unknown[frames] += states == UNKNOWN
        last[frames[states == SPEAKING]] = track
    return np.where((shown > 1) & (speaking == 1) & (unknown == 0), last, _NOBODY)


def _stretches(speakers: Ints) -> Iterator[tuple[Span, int]]:
    end_ms = 0
    for speaker, run in itertools.groupby(speakers.tolist()):
        start_ms, end_ms = end_ms, end_ms + len(list(run)) * FRAME_MS
        if speaker != _NOBODY:
            for at_ms in range(start_ms, end_ms - WINDOW_MS + 1, SEQUENCE_MS):
                yield Span(at_ms, min(at_ms + SEQUENCE_MS, end_ms)), speaker


def _with_faces(picture: Picture, faces: list[TrueFace]) -> TrackedPicture:
    scale = np.tile(picture.luma.shape[::-1], 2)
    boxes = {
        track: face.boxes[picture.frame - face.frames.start] * scale
        for track, face in enumerate(faces)
        if picture.frame in face.frames
    }
    return TrackedPicture(picture, boxes)
