"""Who a face is, by OpenCV's SFace: the full set-up only."""

import cv2
import numpy as np

from lipline.core import models
from lipline.core.arrays import Floats, Pixels
from lipline.core.errors import MissingModelError
from lipline.core.faces.detection import load_detector
from lipline.core.network import Network, load_network

PORTRAIT_SIDE, PORTRAIT_FACE = 160, 100
_MIN_SCORE = 0.75
# Where SFace was trained to see the eyes, the nose and the corners of the mouth, as x + iy.
_SIDE = 112
_LANDMARKS = np.array([38.29 + 51.70j, 73.53 + 51.50j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.20j])


def load_recogniser() -> Network:
    """Return SFace in ONNX Runtime, which takes under half of OpenCV's time over it."""
    network = load_network(path := models.locate(models.FACE_RECOGNITION))
    if network.input_shape[1:] != [3, _SIDE, _SIDE]:
        raise MissingModelError(f"{path} is not a usable SFace model: fetch it again")
    return network


def face_template(portrait: Pixels) -> Floats | None:
    """Return a unit vector for the face in the middle of a BGR portrait, unless it is too unclear."""
    faces = load_detector("full")(portrait)
    off_centre = np.abs(faces[:, :2] - PORTRAIT_SIDE / 2).max(axis=1, initial=0)
    faces = faces[(off_centre < PORTRAIT_FACE / 4) & (faces[:, 4] >= _MIN_SCORE)]
    if not len(faces):
        return None
    # A straight line fitted through complex numbers is the best turn, scale and shift.
    turn, shift = np.polyfit(faces[0, 5::2] + 1j * faces[0, 6::2], _LANDMARKS, 1)
    warp = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    aligned = cv2.warpAffine(portrait, warp, (_SIDE, _SIDE))
    template = load_recogniser()(np.asarray(cv2.dnn.blobFromImage(aligned, swapRB=True)))[0]
    return np.asarray(template / np.linalg.norm(template), np.float32)
