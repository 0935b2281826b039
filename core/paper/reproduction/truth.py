"""Where each face is and when it speaks, frame by frame, from a recording's truth file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipline.core.arrays import Floats, Ints
from lipline.core.errors import InvalidInputError, MissingFileError
from lipline.core.formats.truth import SILENT, SPEAKING, UNKNOWN, FaceLabel, read_face_labels, read_rttm
from lipline.core.media.info import MediaInfo
from lipline.core.paper.mouths import face_box
from lipline.core.paper.options import Mouth, PaperOptions
from lipline.core.span import FRAME_MS, Span

# Labels are sparse. A face is taken to stay between two that are this close, and a little past the ends.
_MAX_GAP_MS, _REACH_MS = 1000, 100


@dataclass(frozen=True, slots=True)
class TrueFace:
    """One face, on screen without a break. The arrays have a row for each of ``frames``."""

    speaker: str
    frames: range
    boxes: Floats
    """x1, y1, x2, y2, from 0 to 1."""
    states: Ints
    """UNKNOWN, SILENT or SPEAKING."""


def read_faces(folder: Path, stem: str, info: MediaInfo, mouths: Mapping[str, Mouth]) -> list[TrueFace]:
    """Return the faces in STEM.faces.csv or, given the speakers' ``mouths``, in STEM.rttm."""
    path = folder / (f"{stem}.rttm" if mouths else f"{stem}.faces.csv")
    if not path.is_file():
        other_way = "" if mouths else "; to use an RTTM file, give each speaker's --mouth NAME=X,Y,W,H"
        raise MissingFileError(f"there is no truth file {path}{other_way}")
    if mouths:
        return _from_turns(path, stem, info, mouths)
    by_speaker: defaultdict[str, list[FaceLabel]] = defaultdict(list)
    for label in sorted(read_face_labels(path), key=lambda label: label.time_ms):
        if label.time_ms < info.duration_ms:
            by_speaker[label.speaker].append(label)
    faces = []
    for _, labels in sorted(by_speaker.items()):
        breaks = np.flatnonzero(np.diff([label.time_ms for label in labels]) > _MAX_GAP_MS) + 1
        faces += [_between(labels[a:b]) for a, b in zip([0, *breaks], [*breaks, None], strict=True)]
    return faces


def _between(labels: list[FaceLabel]) -> TrueFace:
    times = np.array([label.time_ms for label in labels])
    frames = Span(max(labels[0].time_ms - _REACH_MS, 0), labels[-1].time_ms + _REACH_MS).frames
    instants = np.array(frames) * FRAME_MS
    corners = np.array([label.box for label in labels]).T
    boxes = np.column_stack([np.interp(instants, times, corner) for corner in corners])
    states = np.array([UNKNOWN if label.speaking is None else int(label.speaking) for label in labels])
    nearest = np.searchsorted((times[1:] + times[:-1]) / 2, instants)
    return TrueFace(labels[0].speaker, frames, boxes, states[nearest])


def _from_turns(path: Path, stem: str, info: MediaInfo, mouths: Mapping[str, Mouth]) -> list[TrueFace]:
    PaperOptions(mouths=tuple(mouths.values())).check_picture(info.width, info.height)
    files = read_rttm(path)
    if len(files) > 1 and stem not in files:
        raise InvalidInputError(f"{path} has the turns of several files, and none is called {stem}")
    turns = files.get(stem) or next(iter(files.values()), [])
    # A box may belong to someone who never speaks, but speech without a box is likely a mistyped name.
    speakers = {turn.speaker for turn in turns}
    if (strangers := mouths.keys() - speakers) and (unseen := speakers - mouths.keys()):
        raise InvalidInputError(
            f"{path} has no speaker {min(strangers)!r}; those without a box are {', '.join(sorted(unseen))}"
        )
    frames = Span(0, info.duration_ms).frames
    faces = []
    for speaker, mouth in mouths.items():
        states = np.full(len(frames), SILENT)
        for turn in turns:
            if turn.speaker == speaker:
                states[turn.span.frames.start : turn.span.frames.stop] = SPEAKING
        box = face_box(mouth) / np.tile((info.width, info.height), 2)
        faces.append(TrueFace(speaker, frames, np.broadcast_to(box, (len(frames), 4)), states))
    return faces
