"""The template of a face in a user's photo."""

import cv2
import numpy as np

from lipline.core.arrays import Floats
from lipline.core.errors import InvalidInputError
from lipline.core.faces.crops import cut_out
from lipline.core.faces.detection import load_detector
from lipline.core.faces.recognition import PORTRAIT_FACE, PORTRAIT_SIDE, face_template

_SEARCH_SIDE = 640
_MIN_SCORE = 0.6


def photo_template(image: bytes) -> Floats:
    """Return the template of the largest face in an image file's bytes. Needs the full set-up's models."""
    decoded = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR) if image else None
    if decoded is None:
        raise InvalidInputError("not an image that can be read (JPEG, PNG, TIFF and WebP can)")
    photo = np.asarray(decoded, np.uint8)
    middle = np.array(photo.shape[1::-1]) / 2
    # The second, wider view finds a face that fills a tightly cropped photo.
    for margin in (1.0, 2.5):
        step = margin * max(photo.shape) / _SEARCH_SIDE
        faces = load_detector("full")(cut_out(photo, middle[0], middle[1], step, _SEARCH_SIDE, _SEARCH_SIDE))
        faces = faces[faces[:, -1] >= _MIN_SCORE]
        if len(faces):
            face = faces[faces[:, 3].argmax()]
            x, y = middle + (face[:2] + face[2:4] / 2 - _SEARCH_SIDE / 2) * step
            portrait = cut_out(photo, x, y, face[3] * step / PORTRAIT_FACE, PORTRAIT_SIDE, PORTRAIT_SIDE)
            if (template := face_template(portrait)) is not None:
                return template
    raise InvalidInputError("no clear face in the photo")
