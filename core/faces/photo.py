"""The template of a face in a user's photo."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps

from lipline.core.arrays import Floats, Pixels
from lipline.core.errors import InvalidInputError, LimitError
from lipline.core.faces.crops import cut_out_image
from lipline.core.faces.detection import load_detector
from lipline.core.faces.recognition import PORTRAIT_FACE, PORTRAIT_SIDE, face_template

MAX_MEGAPIXELS = 80
_SEARCH_SIDE = 640
_MIN_SCORE = 0.6


def photo_template(image: bytes) -> Floats:
    """Return the template of the largest face in an image file's bytes. Needs the full set-up's models."""
    photo = _read(image)
    middle = np.array(photo.shape[1::-1]) / 2
    # The second, wider view finds a face that fills a tightly cropped photo.
    for margin in (1.0, 2.5):
        step = margin * max(photo.shape) / _SEARCH_SIDE
        faces = load_detector("full")(
            cut_out_image(photo, middle[0], middle[1], step, _SEARCH_SIDE, _SEARCH_SIDE)
        )
        faces = faces[faces[:, 4] >= _MIN_SCORE]
        if len(faces):
            face = faces[faces[:, 3].argmax()]
            x, y = middle + (face[:2] - _SEARCH_SIDE / 2) * step
            portrait = cut_out_image(
                photo, x, y, face[3] * step / PORTRAIT_FACE, PORTRAIT_SIDE, PORTRAIT_SIDE
            )
            if (template := face_template(portrait)) is not None:
                return template
    raise InvalidInputError("no clear face in the photo")


def _read(image: bytes) -> Pixels:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(image)) as photo:
            photo.draft("RGB", (2048, 2048))  # A JPEG is decoded smaller, however large it is.
            if photo.width * photo.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(photo)
            if upright.mode.startswith("I;16"):  # A deep grey scan, which converting would clip to white.
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return np.ascontiguousarray(np.asarray(upright.convert("RGB"))[..., ::-1])
    except Image.DecompressionBombError as error:
        raise LimitError(f"a photo may have {MAX_MEGAPIXELS} megapixels: make it smaller") from error
    except OSError as error:
        raise InvalidInputError("not an image that can be read (JPEG, PNG, TIFF and WebP can)") from error
