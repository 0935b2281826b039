"""Turning decoded frames of any size, depth and orientation into a recording's upright pictures."""

import math
from typing import cast

import cv2
import numpy as np
from av import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from lipline.core.arrays import Pixels
from lipline.core.media.info import Geometry

Planes = tuple[Pixels, Pixels, Pixels]

_MOST_PIXELS = 2048 * 1152
_REDUCED_PIXELS = 1920 * 1080
# Eight-bit planar formats, whose planes need at most a change of size.
_PLANAR = frozenset(f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (411, 420, 422, 440, 444))
_BLACK = (16, 128, 128)


def picture_size(geometry: Geometry) -> tuple[int, int]:
    """Return the width and height of a recording's decoded pictures. Both are even."""
    width, height = geometry.upright_size
    scale = math.sqrt(_REDUCED_PIXELS / (width * height)) if width * height > _MOST_PIXELS else 1.0
    return max(round(width * scale) // 2 * 2, 2), max(round(height * scale) // 2 * 2, 2)


class Shaper:
    """Shapes the frames of one recording. Ordinary video comes out as views of the decoder's memory."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        width, height = picture_size(geometry)
        self._width, self._height = (height, width) if geometry.transposed else (width, height)
        self._reformatter = VideoReformatter()

    def planes(self, frame: VideoFrame, pixel_aspect: float) -> Planes:
        """Return luma, blue and red. ``pixel_aspect`` is the codec's, for this frame."""
        is_interlaced = frame.interlaced_frame
        width, height = self._fitted_size(frame, pixel_aspect)
        if frame.format.name not in _PLANAR:
            frame = self._reformatter.reformat(
                frame, format="yuv420p", interpolation="FAST_BILINEAR", threads=1
            )
        shaped = []
        for plane, step, black in zip(frame.planes, (1, 2, 2), _BLACK, strict=True):
            # The two fields show different instants, which would comb every moving lip. One is enough.
            pixels = _view(plane)[::2] if is_interlaced else _view(plane)
            pixels = _resized(pixels, width // step, height // step)
            if (width, height) != (self._width, self._height):
                left, top = (self._width - width) // 2 // step, (self._height - height) // 2 // step
                boxed = np.full((self._height // step, self._width // step), black, np.uint8)
                boxed[top : top + height // step, left : left + width // step] = pixels
                pixels = boxed
            shaped.append(self._upright(pixels))
        return shaped[0], shaped[1], shaped[2]

    def _fitted_size(self, frame: VideoFrame, pixel_aspect: float) -> tuple[int, int]:
        """Return the size at which a frame fits the picture without being stretched."""
        first = self._geometry
        if (frame.width, frame.height, pixel_aspect) == (
            first.stored_width,
            first.stored_height,
            first.codec_aspect,
        ):
            return self._width, self._height
        widening = frame.width * pixel_aspect / frame.height * self._height / self._width
        if abs(widening - 1) < 0.03:
            return self._width, self._height
        width, height = self._width * min(widening, 1), self._height / max(widening, 1)
        return max(round(width / 2) * 2, 2), max(round(height / 2) * 2, 2)

    def _upright(self, pixels: Pixels) -> Pixels:
        if self._geometry.transposed:
            pixels = cast(Pixels, cv2.transpose(pixels))
        if self._geometry.mirrored:
            pixels = cast(Pixels, cv2.flip(pixels, 1))
        if self._geometry.upside_down:
            pixels = cast(Pixels, cv2.flip(pixels, 0))
        return pixels


def _view(plane: VideoPlane) -> Pixels:
    return np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    if 0 <= pixels.shape[0] - height <= 1 and 0 <= pixels.shape[1] - width <= 1:
        return pixels[:height, :width]
    while pixels.shape[0] >= 3 * height and pixels.shape[1] >= 3 * width:  # Halving first avoids aliasing.
        pixels = cast(Pixels, cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2)))
    return cast(Pixels, cv2.resize(pixels, (width, height)))
