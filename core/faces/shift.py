"""How far a small patch moved between two pictures: the cheap step between two detections."""

import numpy as np
from numba import njit

from lipline.core.arrays import Pixels
from lipline.core.errors import InvalidInputError

REACH = 6
"""The furthest move that is found, in pixels of the patch."""


def find_shift(before: Pixels, after: Pixels) -> tuple[float, float, float]:
    """Return where the middle of ``before`` went in ``after`` (x, y), and the correlation there.

    The middle is all but a border of ``REACH`` pixels. A patch without contrast has correlation 0.
    """
    if before.shape != after.shape or before.ndim != 2 or min(before.shape) < 2 * REACH + 4:
        raise InvalidInputError(f"need two equal patches, got {before.shape} and {after.shape}")
    return _find_shift(before, after)


@njit(cache=True, nogil=True, fastmath=True)
def _find_shift(before: Pixels, after: Pixels) -> tuple[float, float, float]:
    rows, columns = before.shape[0] - 2 * REACH, before.shape[1] - 2 * REACH
    count = rows * columns
    own_sum = own_squares = np.int64(0)
    for row in range(REACH, REACH + rows):
        for column in range(REACH, REACH + columns):
            value = np.int64(before[row, column])
            own_sum += value
            own_squares += value * value
    own_variance = own_squares - own_sum * own_sum / count

    # A coarse pass over every other place, then the eight places around its best.
    best, best_spread, best_x, best_y = -1.0, 1.0, REACH, REACH
    for stride, reach in ((2, REACH), (1, 1)):
        from_x, from_y = best_x, best_y
        for y in range(max(from_y - reach, 0), min(from_y + reach, 2 * REACH) + 1, stride):
            for x in range(max(from_x - reach, 0), min(from_x + reach, 2 * REACH) + 1, stride):
                total = squares = products = np.int64(0)
                for row in range(rows):
                    own, other = before[REACH + row, REACH:], after[y + row, x:]
                    for column in range(columns):
                        value = np.int64(other[column])
                        total += value
                        squares += value * value
                        products += value * np.int64(own[column])
                # The added count is a floor of one grey level of noise, which keeps flat patches at 0.
                spread = np.sqrt((own_variance + count) * (squares - total * total / count + count))
                correlation = (products - own_sum * total / count) / spread
                if correlation > best or (correlation == best and x == y == REACH):
                    best, best_spread, best_x, best_y = correlation, spread, x, y

    # One Lucas-Kanade step gives the fraction of a pixel.
    xx = xy = yy = xt = yt = 0.0
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            r, c, s, d = REACH + row, REACH + column, best_y + row, best_x + column
            across = (np.float64(before[r, c + 1]) - before[r, c - 1] + after[s, d + 1] - after[s, d - 1]) / 4
            down = (np.float64(before[r + 1, c]) - before[r - 1, c] + after[s + 1, d] - after[s - 1, d]) / 4
            change = np.float64(before[r, c]) - after[s, d]
            xx += across * across
            xy += across * down
            yy += down * down
            xt += across * change
            yt += down * change
    determinant = xx * yy - xy * xy + 1.0
    fraction_x = min(max((yy * xt - xy * yt) / determinant, -1.0), 1.0)
    fraction_y = min(max((xx * yt - xy * xt) / determinant, -1.0), 1.0)
    # What that step explains is no mismatch; otherwise a pan would look like a change of face.
    # Half a pixel explains only so much, and nothing of a patch that has gone flat.
    explained = min((fraction_x * xt + fraction_y * yt) / (2 * best_spread), 0.2 * max(best, 0.0))
    return best_x - REACH + fraction_x, best_y - REACH + fraction_y, min(best + explained, 1.0)
