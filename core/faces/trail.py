"""One face's path through consecutive pictures."""

from itertools import count

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.faces.crops import cut_out
from lipline.core.faces.detection import look_closely
from lipline.core.faces.shift import find_shift
from lipline.core.faces.yunet.detector import Detector
from lipline.core.media.picture import Picture

CHECK_EVERY = 8
"""Frames between two close looks by the detector."""
_PATIENCE = 3 * CHECK_EVERY
_KEEP_SCORE = 0.4
# The patch holds the eyes and the nose, and leaves out the mouth, which moves by itself.
_PATCH_WIDTH, _PATCH_HEIGHT, _PATCH_FACE, _PATCH_RISE = 32, 30, 32, 0.06
_MIN_MATCH, _MIN_MATCH_AT_CUT = 0.5, 0.88
_PLACE_SIGMA, _SIZE_SIGMA = 7.0, 12.0


class Trail:
    """A face followed by matching patches, and held to the detector's boxes now and then.

    Matching is exact from frame to frame but drifts; the detector does not drift but jitters.
    The boxes take their quick movement from the first and their slow movement from the second.
    """

    def __init__(self, number: int, frame: int, face: Floats) -> None:
        self.number = number
        self.first = self.last = frame
        self.is_open = True
        self._moved: dict[int, tuple[float, float]] = {frame: (0.0, 0.0)}
        # For each detection: its centre less the matched movement, its width, height and score.
        self._anchors: dict[int, Floats] = {frame: face}
        self._usual_mismatch = 0.05

    def face_at(self, frame: int) -> tuple[float, float, float, float]:
        """Return the centre, width and height in one of the trail's frames, before smoothing."""
        x, y, width, height, _ = self._anchors[self._nearest_anchor(frame)].tolist()
        moved_x, moved_y = self._moved[frame]
        return x + moved_x, y + moved_y, width, height

    def extend(self, detector: Detector, known: Picture, new: Picture, *, at_cut: bool) -> bool:
        """Follow the face from an end of the trail into the next or previous picture; say if it is there."""
        x, y, _, height = self.face_at(known.frame)
        step = height / _PATCH_FACE
        before, after = (
            cut_out(p.luma, x, y - _PATCH_RISE * height, step, _PATCH_WIDTH, _PATCH_HEIGHT)
            for p in (known, new)
        )
        shift_x, shift_y, match = find_shift(before, after)
        # A sudden mismatch in a calm track is another person in the same place, as when tiles reshuffle.
        least = _MIN_MATCH_AT_CUT if at_cut else max(_MIN_MATCH, 0.8 - 4 * self._usual_mismatch)
        if match < least:
            return False
        self._usual_mismatch += 0.2 * (1 - match - self._usual_mismatch)

        moved_x, moved_y = self._moved[known.frame]
        moved = moved_x + shift_x * step, moved_y + shift_y * step
        seen = self._nearest_anchor(known.frame)
        unseen_for = abs(new.frame - seen)
        if unseen_for % CHECK_EVERY == 0:
            face = look_closely(detector, new, x + shift_x * step, y + shift_y * step, height)
            if face is not None and face[4] >= _KEEP_SCORE:
                face[:2] -= moved
                self._anchors[new.frame] = face
            elif unseen_for >= _PATIENCE:
                # The face turned away or left some time ago; what was followed since is not a face.
                if new.frame > seen:
                    self.last = seen + CHECK_EVERY
                else:
                    self.first = seen - CHECK_EVERY
                return False
        self._moved[new.frame] = moved
        self.first, self.last = min(self.first, new.frame), max(self.last, new.frame)
        return True

    def smoothed(self, frames: range) -> tuple[Floats, Floats]:
        """Return the corners of the box, and the detector's score, in each of these frames."""
        around = range(frames.start - _PATIENCE - CHECK_EVERY, frames.stop + _PATIENCE + CHECK_EVERY)
        near = [frame for frame in around if frame in self._anchors]
        anchors = np.array([self._anchors[frame] for frame in near])
        distances = np.subtract.outer(np.array(frames), near) ** 2

        def mean(values: Floats, sigma: float) -> Floats:
            weights = np.exp(-distances / (2 * sigma**2)) * anchors[:, 4] ** 2
            return np.asarray(weights @ values / weights.sum(axis=1, keepdims=True))

        centres = mean(anchors[:, :2], _PLACE_SIGMA) + [self._moved[frame] for frame in frames]
        halves = mean(anchors[:, 2:4], _SIZE_SIGMA) / 2
        return np.hstack([centres - halves, centres + halves]), mean(anchors[:, 4:], _PLACE_SIGMA)[:, 0]

    def _nearest_anchor(self, frame: int) -> int:
        return next(near for gap in count() for near in (frame - gap, frame + gap) if near in self._anchors)
