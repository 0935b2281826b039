"""Who a face is, by OpenCV's SFace: the full set-up only."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from lipline.core import models
from lipline.core.arrays import Floats, Pixels
from lipline.core.errors import MissingModelError
from lipline.core.faces.detection import load_detector

PORTRAIT_SIDE, PORTRAIT_FACE = 160, 100
_MIN_SCORE = 0.75


def face_template(portrait: Pixels) -> Floats | None:
    """Return a unit vector for the face in the middle of a BGR portrait, unless it is too unclear."""
    faces = load_detector("full")(portrait)
    off_centre = np.abs(faces[:, :2] + faces[:, 2:4] / 2 - PORTRAIT_SIDE / 2).max(axis=1, initial=0)
    faces = faces[(off_centre < PORTRAIT_FACE / 4) & (faces[:, -1] >= _MIN_SCORE)]
    if not len(faces):
        return None
    recogniser = _load(models.locate(models.FACE_RECOGNITION))
    template = recogniser.feature(recogniser.alignCrop(portrait, faces[0]))[0]
    return np.asarray(template / np.linalg.norm(template), np.float32)


@cache
def _load(path: Path) -> cv2.FaceRecognizerSF:
    try:
        return cv2.FaceRecognizerSF.create(str(path), "")
    except cv2.error as error:
        raise MissingModelError(f"{path} is not a usable SFace model: fetch it again") from error
