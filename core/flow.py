"""Optical flow by Horn and Schunck (1981), in the two-frame form of Besson et al., section III-A."""

import numpy as np
from numba import njit

from lipline.core.arrays import Floats, Pixels
from lipline.core.errors import InvalidInputError

# The kernels hold each picture flat, inside a border of one pixel, so that a pass over it is one long loop.
# Their indices are unsigned, because numba's check for negative ones would stop that loop from vectorising.
_ONE = np.uint64(1)


def horn_schunck(frames: Pixels, smoothness: float = 100.0, sweeps: int = 30) -> Floats:
    """Return the flow from each frame to the next, in pixels, after a 3×3 median filter.

    ``frames`` is uint8 of shape (T, H, W). The result is float32 of shape (T - 1, 2, H, W): first the
    motion to the right, then the motion downwards. ``smoothness`` is Horn and Schunck's α², in squared
    grey levels. Each pair starts from rest and gets ``sweeps`` Jacobi iterations; edges are replicated.
    """
    if frames.dtype != np.uint8 or frames.ndim != 3 or 0 in frames.shape:
        raise InvalidInputError(
            f"flow needs uint8 frames of shape (T, H, W), got {frames.dtype} {frames.shape}"
        )
    if not smoothness > 0 or sweeps < 1:
        raise InvalidInputError(f"smoothness and sweeps must be positive, got {smoothness} and {sweeps}")
    flow = np.empty((len(frames) - 1, 2, *frames.shape[1:]), np.float32)
    _horn_schunck(np.require(frames, requirements=("C", "W")), np.float32(smoothness), int(sweeps), flow)
    return flow


@njit(cache=True, nogil=True)
def _horn_schunck(frames: Pixels, smoothness: np.float32, sweeps: int, flow: Floats) -> None:
    count, height, width = frames.shape
    stride = np.uint64(width + 2)
    size = (height + 2) * (width + 2)
    raw, before, after = np.zeros(size, np.float32), np.zeros(size, np.float32), np.zeros(size, np.float32)
    slopes = np.zeros((3, size), np.float32)
    current, following = np.zeros((2, size), np.float32), np.zeros((2, size), np.float32)
    for index in range(count):
        for row in range(height):
            for column in range(width):
                raw[np.uint64((row + 1) * (width + 2) + column + 1)] = frames[index, row, column]
        _replicate_edges(raw, stride)
        before, after = after, before
        _median(raw, stride, after)
        _replicate_edges(after, stride)
        if index == 0:
            continue
        _slopes(before, after, stride, smoothness, slopes)
        current[:] = 0
        for _ in range(sweeps):
            _sweep(current[0], current[1], slopes, stride, following[0], following[1])
            _replicate_edges(following[0], stride)
            _replicate_edges(following[1], stride)
            current, following = following, current
        for axis in range(2):
            for row in range(height):
                for column in range(width):
                    at = np.uint64((row + 1) * (width + 2) + column + 1)
                    flow[index - 1, axis, row, column] = current[axis, at]


@njit(inline="always")
def _interior(image: Floats, stride: np.uint64) -> range:
    return range(stride + _ONE, np.uint64(image.size) - stride - _ONE)


@njit(inline="always")
def _replicate_edges(image: Floats, stride: np.uint64) -> None:
    last_row = np.uint64(image.size) - stride
    for start in range(stride, last_row, stride):
        left = np.uint64(start)
        right = left + stride - _ONE
        image[left] = image[left + _ONE]
        image[right] = image[right - _ONE]
    for column in range(stride):
        image[column] = image[stride + column]
    for column in range(stride):
        image[last_row + column] = image[last_row - stride + column]


@njit(inline="always")
def _middle(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@njit(fastmath=True)
def _median(image: Floats, stride: np.uint64, out: Floats) -> None:
    # With each row of three sorted, the median of nine lies among the largest low, the middle middle
    # and the smallest high.
    for i in _interior(image, stride):
        a, b, c = image[i - stride - _ONE], image[i - stride], image[i - stride + _ONE]
        d, e, f = image[i - _ONE], image[i], image[i + _ONE]
        g, h, k = image[i + stride - _ONE], image[i + stride], image[i + stride + _ONE]
        out[i] = _middle(
            max(min(a, b, c), min(d, e, f), min(g, h, k)),
            _middle(_middle(a, b, c), _middle(d, e, f), _middle(g, h, k)),
            min(max(a, b, c), max(d, e, f), max(g, h, k)),
        )


@njit(fastmath=True, error_model="numpy")
def _slopes(before: Floats, after: Floats, stride: np.uint64, smoothness: np.float32, out: Floats) -> None:
    """Write E_x, E_y and E_t of each 2×2×2 cube, divided by the root of the update's denominator."""
    quarter = np.float32(0.25)
    for i in _interior(before, stride):
        right, below, corner = i + _ONE, i + stride, i + stride + _ONE
        a, b = before[i] + after[i], before[right] + after[right]
        c, d = before[below] + after[below], before[corner] + after[corner]
        across, down = quarter * (b - a + d - c), quarter * (c - a + d - b)
        earlier = before[i] + before[right] + before[below] + before[corner]
        later = after[i] + after[right] + after[below] + after[corner]
        scale = np.float32(1) / np.sqrt(smoothness + across * across + down * down)
        out[0, i] = across * scale
        out[1, i] = down * scale
        out[2, i] = quarter * (later - earlier) * scale


@njit(inline="always")
def _neighbourhood(field: Floats, i: int, stride: np.uint64) -> np.float32:
    up, down = i - stride, i + stride
    sides = field[up] + field[down] + field[i - _ONE] + field[i + _ONE]
    corners = field[up - _ONE] + field[up + _ONE] + field[down - _ONE] + field[down + _ONE]
    return np.float32(np.float32(1 / 6) * sides + np.float32(1 / 12) * corners)


@njit(fastmath=True)
def _sweep(u: Floats, v: Floats, slopes: Floats, stride: np.uint64, next_u: Floats, next_v: Floats) -> None:
    for i in _interior(u, stride):
        mean_u, mean_v = _neighbourhood(u, i, stride), _neighbourhood(v, i, stride)
        error = slopes[0, i] * mean_u + slopes[1, i] * mean_v + slopes[2, i]
        next_u[i] = mean_u - slopes[0, i] * error
        next_v[i] = mean_v - slopes[1, i] * error
