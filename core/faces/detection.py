"""Face detectors: one network, from OpenCV's model file (full set-up) or inside slimeface (basic)."""

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np

from lipline.core import models
from lipline.core.arrays import Floats, Pixels
from lipline.core.errors import MissingModelError
from lipline.core.faces import slimeface_library
from lipline.core.faces.crops import cut_out_bgr
from lipline.core.media.picture import Picture
from lipline.core.settings import Setup

Detector = Callable[[Pixels], Floats]
"""From a BGR image to a row for each face: x, y, width, height, any landmarks, and last a score to 1."""

MIN_SCORE = 0.2  # Low, for the sake of small faces: a close look has the last word.
# A face of 5% of a wide picture's height has 14 pixels in the first, which is only just enough.
QUICK_SCAN, FINE_SCAN = 512 * 288, 682 * 384
_CLOSE_SIDE, _CLOSE_FACE = 64, 34


def load_detector(setup: Setup) -> Detector:
    return _load_yunet(models.locate(models.FACE_DETECTION)) if setup == "full" else slimeface_library.detect


def scan(detector: Detector, picture: Picture, pixels: int) -> Floats:
    """Return x, y, width, height and score for each face seen at that many pixels; x and y are its centre."""
    height, width = picture.luma.shape
    step = (width * height / pixels) ** 0.5
    size = max(round(width / step), 32), max(round(height / step), 32)
    return _detect_in(detector, picture, width / 2, height / 2, step, *size)


def look_closely(detector: Detector, picture: Picture, x: float, y: float, height: float) -> Floats | None:
    """Return the face of about this place and height, if it is there. Costs a thirtieth of a scan."""
    faces = _detect_in(detector, picture, x, y, height / _CLOSE_FACE, _CLOSE_SIDE, _CLOSE_SIDE)
    for face in faces[np.argsort(-faces[:, 4])]:
        if np.hypot(face[0] - x, face[1] - y) < 0.4 * height and 0.6 < face[3] / height < 1.6:
            return np.asarray(face)
    return None


def _detect_in(
    detector: Detector, picture: Picture, x: float, y: float, step: float, width: int, height: int
) -> Floats:
    found = detector(cut_out_bgr(picture, x, y, step, width, height))
    faces = found[:, [0, 1, 2, 3, -1]].astype(np.float64)
    faces[:, :2] += faces[:, 2:4] / 2 - (width / 2, height / 2)
    faces[:, :4] *= step
    faces[:, :2] += (x, y)
    return faces[(faces[:, 4] >= MIN_SCORE) & (faces[:, 2] > 0) & (faces[:, 3] > 0)]


class _YuNet:
    def __init__(self, path: Path) -> None:
        # A network for each image size, because OpenCV rebuilds one whenever its size changes.
        self._sized = lru_cache(4)(lambda size: cv2.FaceDetectorYN.create(str(path), "", size, MIN_SCORE))
        try:
            self._sized((_CLOSE_SIDE, _CLOSE_SIDE))
        except cv2.error as error:
            raise MissingModelError(f"{path} is not a usable YuNet model: fetch it again") from error

    def __call__(self, image: Pixels) -> Floats:
        _, faces = self._sized((image.shape[1], image.shape[0])).detect(image)
        return np.empty((0, 15)) if faces is None else np.asarray(faces)


_load_yunet = cache(_YuNet)
