"""Footage to fit on: each video's sound and face tracks, with who speaks when."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lipline.core.arrays import Flags, Floats, Ints, Pixels
from lipline.core.audio.speech import hear_voices, listening_spans
from lipline.core.errors import InvalidInputError, LimitError, MissingFileError, UnreadableMediaError
from lipline.core.faces.detection import load_detector
from lipline.core.faces.tracking import follow_faces
from lipline.core.faces.watching import WatchedFace, watch
from lipline.core.formats.truth import UNKNOWN, FaceLabel, read_face_labels
from lipline.core.media.decoding import Decoding
from lipline.core.media.probe import probe
from lipline.core.settings import Setup
from lipline.core.span import FRAME_MS, SAMPLES_PER_FRAME, Span
from lipline.core.sync.inputs import mouth_patch

WIDE_SIDE, WIDE_ZOOM = 48, 1.2
"""Patches are kept wider and finer than the network's, to leave room for augmentation."""
MAX_MINUTES = 20
_LABEL_REACH = 2


@dataclass(slots=True)
class LabelledFace:
    watched: WatchedFace
    patches: Pixels
    labels: Ints
    """UNKNOWN, SILENT or SPEAKING, for each frame."""


@dataclass(slots=True)
class Footage:
    """One video. Those of one ``group`` are held out of a fit together."""

    path: Path
    size: tuple[int, int]
    samples: Floats
    speech: Flags
    faces: list[LabelledFace]
    is_solo: bool

    @property
    def group(self) -> str:
        return self.path.stem.partition("__")[0]


def labels_path(video: Path) -> Path:
    return video.with_suffix(".faces.csv")


def load_footage(path: Path, setup: Setup) -> Footage:
    """Read a video. Without a labels file beside it, its main face is taken to say all that is heard."""
    labels = read_face_labels(labels_path(path)) if labels_path(path).exists() else None
    try:
        return _load(path, labels, setup)
    except OSError as error:
        raise MissingFileError(f"{path}: {error.strerror}") from error
    except (InvalidInputError, LimitError, UnreadableMediaError) as error:
        raise type(error)(f"{path}: {error}") from error


def _load(path: Path, labels: list[FaceLabel] | None, setup: Setup) -> Footage:
    watched: dict[int, WatchedFace] = {}
    cut = partial(mouth_patch, side=WIDE_SIDE, zoom=WIDE_ZOOM)
    with path.open("rb") as file:
        info = probe(file)
        if not info.width or info.audio_track is None:
            raise InvalidInputError("fitting needs both picture and sound")
        if info.duration_ms > MAX_MINUTES * 60_000:
            raise LimitError(f"videos to fit on may be {MAX_MINUTES} minutes long: cut this one into parts")
        whole = Span(0, info.duration_ms)
        size = info.width, info.height
        with Decoding(file, info, pictures=whole, sound=whole) as decoding:
            for tracked in follow_faces(decoding.pictures(), load_detector(setup)):
                watch(watched, tracked, cut)
                size = tracked.picture.luma.shape[::-1]
            samples = decoding.sound()
    samples = np.pad(samples, (0, -len(samples) % SAMPLES_PER_FRAME))
    speech = np.zeros(len(whole.frames), bool)
    spans = listening_spans(len(speech))
    for span, voices in zip(spans, hear_voices(samples, spans), strict=True):
        speech[span.start : span.stop] |= voices.sum(axis=1) > 0.5

    faces = [LabelledFace(f, np.array(f.patches), np.full(len(f.boxes), UNKNOWN)) for f in watched.values()]
    for face in faces:
        face.watched.patches.clear()
    if labels is not None:
        _apply_labels(faces, labels, size)
    else:
        faces = _main_face(faces, len(speech))
        for face in faces:
            face.labels[:] = speech[face.watched.first :][: len(face.labels)]
    return Footage(path, size, samples, speech, faces, labels is None)


def _main_face(faces: list[LabelledFace], frames: int) -> list[LabelledFace]:
    """Return the most prominent track, and those that carry it on across jump cuts."""
    heights = [np.array([box[3] - box[1] for box in face.watched.boxes]) for face in faces]
    ranked = sorted(range(len(faces)), key=lambda index: -heights[index].sum())
    taken, kept = np.zeros(frames, bool), []
    for index in ranked:
        shown = taken[faces[index].watched.first :][: len(heights[index])]
        if not shown.any() and heights[index].mean() > 0.7 * heights[ranked[0]].mean():
            shown[:] = True
            kept.append(faces[index])
    return kept


def _apply_labels(faces: list[LabelledFace], labels: list[FaceLabel], size: tuple[int, int]) -> None:
    for label in labels:
        if label.speaking is None:
            continue
        low, high = np.reshape(label.box, (2, 2)) * size
        for face in faces:
            index = round(label.time_ms / FRAME_MS) - face.watched.first
            if 0 <= index < len(face.labels):
                centre = face.watched.boxes[index].reshape(2, 2).mean(axis=0)
                if (low <= centre).all() and (centre <= high).all():
                    face.labels[max(index - _LABEL_REACH, 0) : index + _LABEL_REACH + 1] = label.speaking
