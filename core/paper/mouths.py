"""Cutting each face's mouth out of each window, with a box that is held still."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lipline.core.arrays import Floats, Ints, Pixels
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.faces.crops import cut_out
from lipline.core.paper.features import MOUTH_PIXELS, video_densities, video_features
from lipline.core.paper.options import Mouth
from lipline.core.span import Span

MIN_FLOWS = 9
"""A face that shows fewer pairs of frames than the shortest window has is left out of a window."""

# The lips and the chin, as shares of the face box's width and height.
_CENTRE, _SIZE = np.array((0.5, 0.8)), np.array((0.55, 0.41))
# Where a box will be held is known only at the window's end, so this many pixels around it are kept.
_MARGIN = 16


def face_box(mouth: Mouth) -> Floats:
    """Return x1, y1, x2, y2 of the face whose mouth box is exactly this one."""
    corner, size = np.array(mouth[:2]), np.array(mouth[2:])
    face_size = size / _SIZE
    start = corner + size / 2 - _CENTRE * face_size
    return np.concatenate([start, start + face_size])


@dataclass(frozen=True, slots=True)
class SeenMouth:
    """All that is kept of one mouth in one window."""

    frames: Ints
    """The grid frames from which there is flow to the next."""
    densities: Floats
    """A row of ``video_densities`` for each of ``frames``."""
    centre: tuple[int, int]
    """Where the box was held, in the picture's pixels."""


class MouthWatcher:
    """Turns tracked pictures into a ``SeenMouth`` for each window and track."""

    def __init__(self, windows: Iterable[Span]) -> None:
        self._coming = deque(sorted(windows))
        self._open: dict[Span, dict[int, _Take]] = {}
        self._seen: dict[Span, dict[int, SeenMouth]] = {}

    def watch(self, tracked: TrackedPicture) -> None:
        """Take the next picture."""
        frame = tracked.picture.frame
        while self._coming and self._coming[0].frames.start <= frame:
            self._open[self._coming.popleft()] = {}
        for window, takes in list(self._open.items()):
            if frame not in window.frames:
                self._close(window)
                continue
            for track, face in tracked.faces.items():
                if track not in takes:
                    takes[track] = _Take(face)
                takes[track].add(frame, tracked.picture.luma, face)

    def finish(self) -> dict[Span, dict[int, SeenMouth]]:
        """Return the mouths by window and track, in order. Windows without any are left out."""
        for window in list(self._open):
            self._close(window)
        return dict(sorted(self._seen.items()))

    def _close(self, window: Span) -> None:
        for track, take in sorted(self._open.pop(window).items()):
            if (mouth := take.held_still()) is not None:
                self._seen.setdefault(window, {})[track] = mouth


class _Take:
    """The surroundings of the place where a mouth was first seen in a window."""

    def __init__(self, face: Floats) -> None:
        size = _SIZE * (face[2:] - face[:2])
        self._step = float(np.sqrt(size.prod())) / MOUTH_PIXELS
        self._width, self._height = (max(round(side / self._step), 1) for side in size.tolist())
        self._x, self._y = _mouth_centres(face).tolist()
        self._frames: list[int] = []
        self._faces: list[Floats] = []
        self._patches: list[Pixels] = []

    def add(self, frame: int, luma: Pixels, face: Floats) -> None:
        width, height = self._width + 2 * _MARGIN, self._height + 2 * _MARGIN
        self._frames.append(frame)
        self._faces.append(face)
        self._patches.append(cut_out(luma, self._x, self._y, self._step, width, height))

    def held_still(self) -> SeenMouth | None:
        """Return what a box at the mouth's median place saw, if it was seen for long enough."""
        frames = np.array(self._frames)
        consecutive = np.diff(frames) == 1
        if consecutive.sum() < MIN_FLOWS:
            return None
        x, y = np.median(_mouth_centres(np.array(self._faces)), axis=0).tolist()
        left, top = (
            min(max(_MARGIN + round(shift / self._step), 0), 2 * _MARGIN)
            for shift in (x - self._x, y - self._y)
        )
        pixels = np.array(self._patches)[:, top : top + self._height, left : left + self._width]
        densities = video_densities(video_features(pixels)[consecutive])
        return SeenMouth(frames[:-1][consecutive], densities.astype(np.float32), (round(x), round(y)))


def _mouth_centres(faces: Floats) -> Floats:
    return np.asarray(faces[..., :2] + _CENTRE * (faces[..., 2:] - faces[..., :2]))
