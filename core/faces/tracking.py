"""Face tracks: scan the whole picture seldom, and follow each face cheaply in between."""

from collections.abc import Iterable, Iterator
from itertools import count, islice

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.faces.boxes import TrackedPicture
from lipline.core.faces.cuts import CutFinder
from lipline.core.faces.detection import FINE_SCAN, QUICK_SCAN, look_closely, scan
from lipline.core.faces.trail import CHECK_EVERY, Trail
from lipline.core.faces.yunet.detector import Detector
from lipline.core.media.picture import Picture

MAX_FACES = 25
"""The most faces that are followed at once; in a crowd, the largest."""
MIN_FACE = 0.035
"""The least height of a face, as a share of the picture's."""
_START_SCORE = 0.6
_CLOSE_VIEW = 0.1
"""Without a face this high, the shot is a wide one, and worth a finer scan."""
_SCAN_EVERY = 40
_MIN_SCAN_GAP = 6
# Pictures are held back so that a face that a scan finds late can be followed backwards.
_HELD = 36
# Decoding and following each run faster for several pictures in a row, with their own code in the cache.
_BATCH = 12
_MIN_FRAMES = 4


def follow_faces(pictures: Iterable[Picture], detector: Detector) -> Iterator[TrackedPicture]:
    """Yield each picture with its faces. Tracks end at cuts, and are numbered as they are found."""
    tracker = _Tracker(detector)
    remaining = iter(pictures)
    while batch := list(islice(remaining, _BATCH)):
        for picture in batch:
            if tracker.held and picture.frame != tracker.held[-1].frame + 1:
                yield from tracker.finish()
            tracker.add(picture)
        yield from tracker.release(max(len(tracker.held) - _HELD, 0))
    yield from tracker.finish()


class _Tracker:
    def __init__(self, detector: Detector) -> None:
        self.held: list[Picture] = []
        self._detector = detector
        self._cut_finder = CutFinder()
        self._cuts: set[int] = set()
        self._trails: list[Trail] = []
        self._numbers = count()
        self._last_cut = self._scanned = self._scan_due = -_SCAN_EVERY

    def add(self, picture: Picture) -> None:
        frame = picture.frame
        if at_cut := self._cut_finder.is_cut(picture.luma) or not self.held:
            self._cuts.add(frame)
            self._last_cut = frame
        lost = []
        for trail in self._trails:
            if trail.is_open and not trail.extend(self._detector, self.held[-1], picture, at_cut=at_cut):
                trail.is_open = False
                lost.append(trail)
        self.held.append(picture)
        self._close_doubles(frame)
        if at_cut or lost:
            # A little later, so that a fade or the blur of a fast move is over.
            self._scan_due = min(self._scan_due, max(frame + 3, self._scanned + _MIN_SCAN_GAP))
        if frame >= self._scan_due:
            self._scan()

    def finish(self) -> Iterator[TrackedPicture]:
        if self.held and self._scanned < self._last_cut:
            self._scan()
        yield from self.release(len(self.held))
        self._trails.clear()

    def release(self, number: int) -> Iterator[TrackedPicture]:
        released = [TrackedPicture(picture, {}) for picture in self.held[:number]]
        del self.held[:number]
        if not released:
            return
        start, stop = released[0].picture.frame, released[-1].picture.frame + 1
        for trail in self._trails:
            frames = range(max(trail.first, start), min(trail.last + 1, stop))
            if frames and trail.last + 1 - trail.first >= _MIN_FRAMES:
                for frame, box, score in zip(frames, *trail.smoothed(frames), strict=True):
                    released[frame - start].faces[trail.number] = box
                    released[frame - start].clarity[trail.number] = score
        self._trails = [trail for trail in self._trails if trail.last >= stop]
        yield from released

    def _scan(self) -> None:
        picture = self.held[-1]
        frame = picture.frame

        def is_close_view() -> bool:
            least = _CLOSE_VIEW * len(picture.luma)
            return any(trail.is_open and trail.face_at(frame)[3] > least for trail in self._trails)

        if self._scanned < self._last_cut or is_close_view():
            self._add_faces(scan(self._detector, picture, QUICK_SCAN))
        if not is_close_view():
            self._add_faces(scan(self._detector, picture, FINE_SCAN))
        self._scanned, self._scan_due = frame, frame + _SCAN_EVERY

    def _add_faces(self, found: Floats) -> None:
        picture = self.held[-1]
        frame = picture.frame
        for x, y, _, height, _ in found[np.argsort(-found[:, 3], kind="stable")][: 2 * MAX_FACES]:
            if height < MIN_FACE * len(picture.luma) or sum(t.is_open for t in self._trails) >= MAX_FACES:
                break
            if any(t.is_open and _same_place(t.face_at(frame), x, y, height) for t in self._trails):
                continue
            face = look_closely(self._detector, picture, x, y, height)
            if face is not None and face[4] >= _START_SCORE:
                self._start(face)

    def _start(self, face: Floats) -> None:
        trail = Trail(next(self._numbers), self.held[-1].frame, face)
        for later, earlier in zip(self.held[::-1], self.held[-2::-1], strict=False):
            x, y, _, height = trail.face_at(later.frame)
            if any(
                other.first <= earlier.frame <= other.last
                and _same_place(other.face_at(earlier.frame), x, y, height)
                for other in self._trails
            ) or not trail.extend(self._detector, later, earlier, at_cut=later.frame in self._cuts):
                break
        self._trails.append(trail)

    def _close_doubles(self, frame: int) -> None:
        """Where one person passes in front of another, two trails can end up on one face."""
        if frame % CHECK_EVERY:
            return
        kept: list[tuple[float, float, float, float]] = []
        for trail in self._trails:
            if trail.is_open:
                x, y, _, height = face = trail.face_at(frame)
                if any(_same_place(other, x, y, height) for other in kept):
                    trail.is_open = False
                else:
                    kept.append(face)


def _same_place(face: tuple[float, float, float, float], x: float, y: float, height: float) -> bool:
    reach = 0.35 * min(height, face[3])
    return abs(face[0] - x) < reach and abs(face[1] - y) < 1.3 * reach
