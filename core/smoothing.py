"""Running sums and means along the first axis."""

import numpy as np

from lipline.core.arrays import Flags, Floats


def running_sum(values: Floats | Flags, reach: int) -> Floats:
    """Return for each row the sum of the rows within ``reach`` of it."""
    totals = np.zeros((len(values) + 2 * reach + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=np.float64, out=totals[reach + 1 : reach + 1 + len(values)])
    totals[reach + 1 + len(values) :] = totals[reach + len(values)]
    return totals[2 * reach + 1 :] - totals[: len(values)]


def running_mean(values: Floats | Flags, reach: int) -> Floats:
    """Return for each row the mean of the rows within ``reach`` of it; fewer count at the ends."""
    counts = running_sum(np.ones(len(values)), reach)
    return running_sum(values, reach) / counts.reshape(-1, *(1,) * (values.ndim - 1))


def runs(flags: Flags) -> list[tuple[int, int]]:
    """Return the start and stop of each run of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
