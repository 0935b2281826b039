"""Cutting small images out of a picture, without converting the rest of it."""

import cv2
import numpy as np
from numba import njit, types

from lipline.core.arrays import Floats, Ints, Pixels
from lipline.core.media.picture import Picture

# BT.601 at video range. HD footage is BT.709, but the difference is too small to matter to a face.
_YUV_TO_BGR = np.array(
    [[1.164, 2.017, 0.0, -276.8], [1.164, -0.392, -0.813, 135.6], [1.164, 0.0, 1.596, -222.9]], np.float32
)


@njit(inline="always")
def _samples(centre: float, step: float, count: int, fine: int, size: int) -> tuple[Ints, Floats]:
    """Return, for each sample along one axis, the pixel at or before it and the next pixel's share."""
    pixels, shares = np.empty(count * fine, np.uint32), np.empty(count * fine, np.float32)
    stride = step / fine
    first = centre - (count * step - stride + 1) / 2
    for index in range(count * fine):
        place = min(max(first + index * stride, 0.0), size - 1.0)
        pixels[index] = int(place)
        shares[index] = place - int(place)
    return pixels, shares


@njit(inline="always")
def _reduce(plane: Pixels, x: float, y: float, step: float, fine: int, out: Pixels) -> None:
    """Rows are mixed first, since that runs along memory. Unsigned indices let those loops vectorise."""
    height, width = out.shape
    columns, to_right = _samples(x, step, width, fine, plane.shape[1])
    rows, to_below = _samples(y, step, height, fine, plane.shape[0])
    left = columns[0]
    covered = np.uint64(min(columns[-1] + 2, plane.shape[1]) - left)
    columns -= left
    line = np.empty(int(covered) + 1, np.float32)
    for row in range(height):
        line[:] = 0
        for sample in range(row * fine, (row + 1) * fine):
            above, below = plane[rows[sample], left:], plane[min(rows[sample] + 1, len(plane) - 1), left:]
            share = to_below[sample]
            for at in range(covered):
                line[at] += (np.float32(1) - share) * np.float32(above[at]) + share * np.float32(below[at])
        for column in range(np.uint64(width)):
            total = np.float32(0)
            for part in range(np.uint64(fine)):
                index = np.uint64(column) * np.uint64(fine) + np.uint64(part)
                here, beside = line[columns[index]], line[columns[index] + np.uint32(1)]
                total += here + to_right[index] * (beside - here)
            out[row, column] = np.int32(total * np.float32(1 / fine**2) + np.float32(0.5))


# One signature serves every kind of plane, so nothing is compiled in the middle of a job.
_PLANE = types.Array(types.uint8, 2, "A", readonly=True)


@njit((_PLANE, *[types.float64] * 3, *[types.int64] * 2), cache=True, nogil=True, fastmath={"contract"})
def cut_out(plane: Pixels, x: float, y: float, step: float, width: int, height: int) -> Pixels:
    """Return ``width`` by ``height`` pixels centred on (x, y), each ``step`` pixels of the plane wide.

    Beyond the plane, its edge repeats. OpenCV's warp gives the same, in three times as long.
    """
    if not (np.isfinite(x + y + step) and step > 0 and min(width, height, plane.size) > 0):
        raise ValueError("a cut-out needs a place, a size and a plane")
    out = np.empty((height, width), np.uint8)
    # A sample sees two pixels each way, so a stronger reduction averages several. Constants unroll.
    if step <= 2.5:
        _reduce(plane, x, y, step, 1, out)
    elif step <= 8:
        _reduce(plane, x, y, step, 2, out)
    else:
        _reduce(plane, x, y, step, 4, out)
    return out


def cut_out_image(image: Pixels, x: float, y: float, step: float, width: int, height: int) -> Pixels:
    """Return the same cut of each channel of a colour image."""
    return np.dstack([cut_out(plane, x, y, step, width, height) for plane in image.transpose(2, 0, 1)])


def cut_out_yuv(picture: Picture, x: float, y: float, step: float, width: int, height: int) -> Pixels:
    """Return the same cut of all three planes, as channels."""
    colours = [cut_out(p, x / 2, y / 2, step / 2, width, height) for p in (picture.blue, picture.red)]
    return np.asarray(cv2.merge([cut_out(picture.luma, x, y, step, width, height), *colours]), np.uint8)


def cut_out_bgr(picture: Picture, x: float, y: float, step: float, width: int, height: int) -> Pixels:
    """Return a cut in the channel order that OpenCV's models and encoders take."""
    return np.asarray(cv2.transform(cut_out_yuv(picture, x, y, step, width, height), _YUV_TO_BGR), np.uint8)
