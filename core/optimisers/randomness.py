"""Random numbers for kernels, from a state that the caller holds.

numba's own generator belongs to the thread, so its numbers depend on whatever ran before. This is
SplitMix64 (Steele, Lea and Flood, 2014), whose whole state is one word.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

RandomState = NDArray[np.uint64]


def random_state(*keys: int) -> RandomState:
    """Return a state that depends on these whole numbers, of any size and sign, and on nothing else."""
    words = [2 * abs(int(key)) + (int(key) < 0) for key in keys]
    return np.asarray(np.random.SeedSequence(words).generate_state(1, np.uint64), np.uint64)


@njit(cache=True, nogil=True, inline="always")
def uniform(state: RandomState) -> float:
    """Return a number in [0, 1), and advance ``state``."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@njit(cache=True, nogil=True, inline="always")
def below(state: RandomState, count: int) -> int:
    """Return a whole number in [0, count), and advance ``state``."""
    return int(uniform(state) * count)
