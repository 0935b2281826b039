"""Finding cuts between shots."""

import cv2
import numpy as np

from lipline.core.arrays import Pixels

_THUMBNAIL = (48, 27)
_MIN_CHANGE = 0.2
_OVER_USUAL = 2.5


class CutFinder:
    """Tells, picture by picture, whether the view has changed far more than it has lately."""

    def __init__(self) -> None:
        self._last: Pixels | None = None
        self._usual_change = 0.0

    def is_cut(self, luma: Pixels) -> bool:
        small = np.asarray(cv2.resize(luma, _THUMBNAIL, interpolation=cv2.INTER_NEAREST), np.uint8)
        last, self._last = self._last, small
        if last is None:
            return True
        # Measured against the contrast, so that dark scenes have cuts too.
        contrast = float(cv2.meanStdDev(small)[1][0, 0]) + 4
        change = cv2.norm(small, last, cv2.NORM_L1) / small.size / contrast
        is_cut = change > _MIN_CHANGE and change > _OVER_USUAL * self._usual_change
        # Slow to fall, since video of a low frame rate shows each picture several times.
        self._usual_change = max(0.85 * self._usual_change, min(change, self._usual_change + 0.1))
        return is_cut
