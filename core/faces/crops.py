"""Cutting small images out of a picture, without converting the rest of it."""

import cv2
import numpy as np

from lipline.core.arrays import Pixels
from lipline.core.media.picture import Picture

# BT.601 at video range. HD footage is BT.709, but the difference is too small to matter to a face.
_YUV_TO_BGR = np.array(
    [[1.164, 2.017, 0.0, -276.8], [1.164, -0.392, -0.813, 135.6], [1.164, 0.0, 1.596, -222.9]], np.float32
)


def cut_out(plane: Pixels, x: float, y: float, step: float, width: int, height: int) -> Pixels:
    """Return ``width`` by ``height`` pixels centred on (x, y), each ``step`` pixels of the plane wide."""
    # Bilinear sampling sees two pixels each way, so a stronger reduction samples finer and averages.
    fine = 1 if step <= 2.5 else 2 if step <= 8 else 4
    stride = step / fine
    left, top = x - (width * step - stride + 1) / 2, y - (height * step - stride + 1) / 2
    image = cv2.warpAffine(
        plane,
        np.array(((stride, 0.0, left), (0.0, stride, top))),
        (width * fine, height * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if fine > 1:
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(image, np.uint8)


def cut_out_yuv(picture: Picture, x: float, y: float, step: float, width: int, height: int) -> Pixels:
    """Return the same cut of all three planes, as channels."""
    colours = [cut_out(p, x / 2, y / 2, step / 2, width, height) for p in (picture.blue, picture.red)]
    return np.asarray(cv2.merge([cut_out(picture.luma, x, y, step, width, height), *colours]), np.uint8)


def cut_out_bgr(picture: Picture, x: float, y: float, step: float, width: int, height: int) -> Pixels:
    """Return a cut in the channel order that OpenCV's models and encoders take."""
    return np.asarray(cv2.transform(cut_out_yuv(picture, x, y, step, width, height), _YUV_TO_BGR), np.uint8)
