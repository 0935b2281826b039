"""The compiled inner loops of the paper's estimates. Nothing here checks its arguments.

They work in float32 with polynomials for the normal distribution and the logarithm, because calls into
the C library would keep their loops from vectorising. They share a file because numba's cache notices
only changes to a kernel's own file.
"""

import numpy as np
from numba import njit

from lipline.core.arrays import Floats

CELLS = 32
"""The number of equal cells into which a feature's range is cut."""
ROUNDING_BITS = 1e-4
"""Less information than this may be float32's rounding, and counts as none."""

_F = np.float32
_NOTHING = 1e-9
_BLOCK = 7  # The usual window has 49 frames.
# Abramowitz and Stegun, 7.1.28: erfc(x) is this polynomial to the power -16, within 3e-7.
_ERFC = tuple(
    map(_F, (0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1))
)


@njit(cache=True, nogil=True)
def rule_of_thumb(deviation: float, count: int) -> float:
    """Eq. 16, given the median absolute deviation of ``count`` samples."""
    return float((4 / (3 * count)) ** 0.2 * deviation / 0.6745)


@njit(cache=True, nogil=True, fastmath=True)
def frame_densities(samples: Floats, low: float, high: float, bandwidth: float) -> Floats:
    """Eq. 15 for each row of ``samples``, as the probability of each cell: shape (rows, CELLS)."""
    rows, count = samples.shape
    densities = np.zeros((rows, CELLS))
    below = np.empty(count * CELLS, _F)
    for row in range(rows):
        _cumulative(samples[row], low, high, bandwidth, below)
        for sample in range(count):
            for cell in range(CELLS):
                densities[row, cell] += below[sample * CELLS + cell]
        for cell in range(CELLS - 1, 0, -1):
            densities[row, cell] = max(densities[row, cell] - densities[row, cell - 1], 0)
    densities /= count
    return densities


@njit(cache=True, nogil=True, fastmath=True)
def entropies(weights: Floats, cepstra: Floats, video: Floats) -> Floats:
    """Return H(F_A) and H(F_A, V) in bits for each row of ``weights``: shape (2, N).

    ``cepstra`` has shape (T, P). ``video`` has a row for each frame, with its density over any cells.
    """
    features = np.dot(cepstra, weights.T)
    frames, size = features.shape
    ordered = features.copy()
    _sort_columns(ordered)
    bandwidths = _median_deviations(ordered) * rule_of_thumb(1.0, frames)

    padded, video_cells = -(-frames // _BLOCK) * _BLOCK, video.shape[1]
    # A last column of ones makes the audio's own density fall out of the same product.
    shares = np.zeros((padded, video_cells + 1), _F)
    for frame in range(frames):
        shares[frame, video_cells] = 1 / frames
        for cell in range(video_cells):
            shares[frame, cell] = video[frame, cell] / frames
    feature, below = np.empty(frames, _F), _aligned_rows(padded)
    # A spare first row lets every cell look at the one before it.
    joint_below = _aligned_rows(video_cells + 2)
    bits = np.empty((2, size))
    for column in range(size):
        for frame in range(frames):
            feature[frame] = features[frame, column]
        _cumulative(feature, ordered[0, column], ordered[-1, column], bandwidths[column], below)
        _product(shares, below, joint_below[CELLS:])
        bits[0, column] = _entropy(joint_below, video_cells + 1, video_cells + 2)
        bits[1, column] = _entropy(joint_below, 1, video_cells + 1)
    return bits


@njit(inline="always")
def _aligned_rows(rows: int) -> Floats:
    """Return flat rows of zeros that start on a cache line. A vector that straddles two is slow to load."""
    room = np.zeros(rows * CELLS + 16, _F)
    return room[-np.int64(room.ctypes.data) % 64 // 4 :][: rows * CELLS]


@njit(fastmath=True, error_model="numpy")
def _cumulative(samples: Floats, low: float, high: float, bandwidth: float, below: Floats) -> None:
    """Write the share of each sample's kernel that lies below each cell's upper edge.

    The outer cells take the tails, so no mass is lost, and without bandwidth this is a histogram.
    """
    width = (high - low) / CELLS if high > low else 1.0
    steepness = _F(width / (np.sqrt(2) * max(bandwidth, 1e-6 * width)))
    start, per_width = _F(low), _F(1 / width)
    for sample in range(len(samples)):
        place = (samples[sample] - start) * per_width
        for cell in range(CELLS):
            distance = (_F(np.int32(cell + 1)) - place) * steepness
            # Past 4 the tail is below float32's precision, and its powers would overflow.
            x = min(abs(distance), _F(4))
            power = _ERFC[0] * x + _ERFC[1]
            power = ((((power * x + _ERFC[2]) * x + _ERFC[3]) * x + _ERFC[4]) * x + _ERFC[5]) * x + _ERFC[6]
            power *= power
            power *= power
            power *= power
            tail = _F(0.5) / (power * power)
            below[sample * CELLS + cell] = _F(1) - tail if distance > 0 else tail
        below[sample * CELLS + CELLS - 1] = 1


@njit(fastmath=True)
def _product(shares: Floats, below: Floats, joint: Floats) -> None:
    """Write ``shares.T @ below``, in flat rows of CELLS. At this size, BLAS takes twice as long."""
    joint.fill(0)
    for block in range(len(shares) // _BLOCK):
        first = block * _BLOCK
        for row in range(shares.shape[1]):
            s = shares[first : first + _BLOCK, row]
            s0, s1, s2, s3, s4, s5, s6 = s[0], s[1], s[2], s[3], s[4], s[5], s[6]
            if s0 + s1 + s2 + s3 + s4 + s5 + s6 < _NOTHING:  # A frame's video fills a third of the cells.
                continue
            for cell in range(CELLS):
                at = first * CELLS + cell
                joint[row * CELLS + cell] += (
                    s0 * below[at]
                    + s1 * below[at + CELLS]
                    + s2 * below[at + 2 * CELLS]
                    + s3 * below[at + 3 * CELLS]
                    + s4 * below[at + 4 * CELLS]
                    + s5 * below[at + 5 * CELLS]
                    + s6 * below[at + 6 * CELLS]
                )


@njit(fastmath=True, error_model="numpy")
def _entropy(below: Floats, first_row: int, end_row: int) -> float:
    """Return the entropy of the cells in some rows, after the first, of a flat array of running sums."""
    total = _F(0)
    for at in range(np.uint64(first_row * CELLS), np.uint64(end_row * CELLS)):
        previous = below[at - np.uint64(1)]
        total += _p_log_p(below[at] - (previous if at & (CELLS - 1) else _F(0)))
    return float(-total)


@njit(inline="always")
def _p_log_p(p: np.float32) -> np.float32:
    # The bits give the exponent and a mantissa from √½ to √2, where the series of artanh is short.
    bits = _F(max(p, _F(1e-12))).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(_F)
    ratio = (mantissa - _F(1)) / (mantissa + _F(1))
    square = ratio * ratio
    series = ratio * (_F(1) + square * (_F(1 / 3) + square * (_F(1 / 5) + square * _F(1 / 7))))
    return _F(p * (_F(exponent) + _F(2 / np.log(2)) * series))


@njit(fastmath=True)
def _sort_columns(values: Floats) -> None:
    """Batcher's merge exchange. Its comparisons do not depend on the data, so all columns go at once."""
    rows, columns = values.shape
    top = 1
    while 2 * top < rows:
        top *= 2
    bit = top
    while bit:
        merge, wanted, gap = top, 0, bit
        while gap:
            for row in range(rows - gap):
                if row & bit == wanted:
                    first, second = np.uint64(row), np.uint64(row + gap)
                    for column in range(columns):
                        a, b = values[first, column], values[second, column]
                        values[first, column], values[second, column] = min(a, b), max(a, b)
            merge, wanted, gap = merge // 2, bit, merge - bit
        bit //= 2


@njit(fastmath=True)
def _median_deviations(ordered: Floats) -> Floats:
    """Return each sorted column's median distance from its median.

    The values nearest to the median are neighbours, so the narrowest run of half of them gives it.
    """
    rows, columns = ordered.shape
    medians = (ordered[(rows - 1) // 2] + ordered[rows // 2]) * _F(0.5)
    reaches = np.full((2, columns), np.finfo(_F).max, _F)
    for middle, reach in enumerate(reaches):
        gap = (rows - middle) // 2
        for row in range(rows - gap):
            first, last = ordered[row], ordered[row + gap]
            for column in range(columns):
                median = medians[column]
                reach[column] = min(reach[column], max(median - first[column], last[column] - median))
    return np.asarray((reaches[0] + reaches[1]) * _F(0.5))
