"""From an image to its faces."""

from collections.abc import Mapping

import cv2
import numpy as np
from numba import njit

from lipline.core.arrays import Floats, Pixels
from lipline.core.faces.yunet import BOX, CLASS, GRAPH, LANDMARKS, OBJECT, STRIDES
from lipline.core.network import Network

MIN_SCORE = 0.2  # Low, for the sake of small faces: a close look has the last word.
_MAX_OVERLAP = 0.3
_BOX, _LANDMARKS = BOX.start, LANDMARKS.start
_MIN_LOG_ODDS = np.log(MIN_SCORE**2 / (1 - MIN_SCORE**2))


class Detector:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._network = Network(GRAPH, weights)

    def __call__(self, image: Pixels) -> Floats:
        """Return a row for each face in a BGR image, the surest first.

        A row is the centre's x and y, the width, the height, a score to 1, and x and y of five landmarks.
        """
        height, width = image.shape[:2]
        padded = np.zeros((1, 3, height + -height % STRIDES[-1], width + -width % STRIDES[-1]), np.float32)
        padded[0, :, :height, :width] = image.transpose(2, 0, 1)
        return _best_of_each(_faces(self._network(padded)[0], *padded.shape[2:]))


@njit(cache=True, nogil=True)
def _faces(cells: Floats, height: int, width: int) -> Floats:
    """Return the face that each sure enough cell proposes. Cells count in strides from their own corner."""
    faces = np.empty((cells.shape[1], 15))
    found = first = 0
    for stride in STRIDES:
        columns = width // stride
        for place in range(height // stride * columns):
            cell = cells[:, first + place]
            if min(cell[CLASS], cell[OBJECT]) < _MIN_LOG_ODDS:
                continue
            face, corner = faces[found], (place % columns, place // columns)
            face[4] = ((1 + np.exp(-cell[CLASS])) * (1 + np.exp(-cell[OBJECT]))) ** -0.5
            for axis in range(2):
                face[axis] = (corner[axis] + cell[_BOX + axis]) * stride
                face[2 + axis] = np.exp(cell[_BOX + 2 + axis]) * stride
            for index in range(10):
                face[5 + index] = (corner[index % 2] + cell[_LANDMARKS + index]) * stride
            found += face[4] >= MIN_SCORE
        first += height // stride * columns
    return faces[:found]


def _best_of_each(faces: Floats) -> Floats:
    boxes = [(x - width / 2, y - height / 2, width, height) for x, y, width, height in faces[:, :4].tolist()]
    return faces.take(cv2.dnn.NMSBoxes(boxes, faces[:, 4].tolist(), 0, _MAX_OVERLAP), axis=0)
