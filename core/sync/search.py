"""One differential evolution for each window and face: the mix of pairs, and the offset, that share most."""

from collections.abc import Iterator, Sequence

import numpy as np
from numba import njit

from lipline.core.arrays import Floats
from lipline.core.errors import InvalidInputError
from lipline.core.optimisers.differential import make_trials, select
from lipline.core.optimisers.population import quantised_start
from lipline.core.optimisers.randomness import RandomState, random_state
from lipline.core.results import WindowScore
from lipline.core.span import FRAME_MS, Span
from lipline.core.sync import MAX_OFFSET, PAIRS

MIN_FRAMES = 8
GENERATIONS = 20
PULL = 1.5
"""Bits that the squared distance from equal weights costs. The pairs are fitted to count equally."""
OFFSET_COST = 0.1
"""Bits that the largest offset costs; the cost goes with its square."""
_SCALE, _CROSSOVER = 0.6, 0.9
# The entropy of a signal of variance 1, in bits. The cap on correlation keeps MI below it.
_ENTROPY, _MAX_CORRELATION = 0.5 * np.log2(2 * np.pi * np.e), 0.97
_START = quantised_start(PAIRS + 1, PAIRS, levels=3)


def score_windows(
    windows: Sequence[Span], track: int, first: int, mouth: Floats, sound: Floats, sound_first: int, seed: int
) -> Iterator[WindowScore]:
    """Score a track in each window that shows enough of it. The signals start at the frames given."""
    padded = np.pad(sound, ((MAX_OFFSET, MAX_OFFSET), (0, 0)))
    for window in windows:
        start, stop = max(window.frames.start, first), min(window.frames.stop, first + len(mouth))
        if stop - start >= MIN_FRAMES:
            information = information_by_offset(
                mouth[start - first : stop - first],
                padded[start - sound_first : stop - sound_first + 2 * MAX_OFFSET],
            )
            weights, offset, mi, evaluations = search(information, random_state(seed, window.start_ms, track))
            shares = tuple(np.round(weights, 3).tolist())
            yield WindowScore(window, track, mi, mi / _ENTROPY, shares, round(offset * FRAME_MS), evaluations)


def information_by_offset(mouth: Floats, sound: Floats) -> Floats:
    """Return each pair's Gaussian mutual information in bits, shape (offsets, PAIRS).

    ``sound`` has MAX_OFFSET more frames on each side. Negative correlation counts for nothing.
    """
    if mouth.ndim != 2 or sound.shape != (len(mouth) + 2 * MAX_OFFSET, mouth.shape[1]) or not len(mouth):
        raise InvalidInputError(f"signals of shapes {mouth.shape} and {sound.shape} do not go together")
    return _information(*(np.ascontiguousarray(signal.T, np.float64) for signal in (mouth, sound)))


def search(information: Floats, state: RandomState) -> tuple[Floats, float, float, int]:
    """Return the best weights and offset (in frames), their weighted MI, and the evaluations spent."""
    if information.shape != (2 * MAX_OFFSET + 1, PAIRS):
        raise InvalidInputError(f"need a row an offset and a column a pair, got {information.shape}")
    best, mi = _search(information, _START.copy(), state)
    return best[:PAIRS], float(2 * best[PAIRS] - 1) * MAX_OFFSET, mi, len(_START) * (GENERATIONS + 1)


@njit(cache=True, nogil=True, fastmath=True)
def _information(mouth: Floats, sound: Floats) -> Floats:
    pairs, frames = mouth.shape
    bits = np.zeros((2 * MAX_OFFSET + 1, pairs))
    for pair in range(pairs):
        lips = mouth[pair] - mouth[pair].mean()
        lips_squares = (lips * lips).sum()
        for offset in range(len(bits)):
            voice = sound[pair, offset:]
            total = squares = products = 0.0
            for frame in range(frames):
                total += voice[frame]
                squares += voice[frame] * voice[frame]
                products += voice[frame] * lips[frame]
            spread = lips_squares * (squares - total * total / frames)
            if products > 0 and spread > 1e-9:
                bits[offset, pair] = -0.5 * np.log2(1 - min(products**2 / spread, _MAX_CORRELATION**2))
    return bits


@njit(cache=True, nogil=True)
def _weighted(information: Floats, genes: Floats) -> float:
    place = genes[PAIRS] * 2 * MAX_OFFSET
    lower = min(int(place), 2 * MAX_OFFSET - 1)
    bits = 0.0
    for pair in range(PAIRS):
        below, above = information[lower, pair], information[lower + 1, pair]
        bits += genes[pair] * (below + (above - below) * (place - lower))
    return bits


@njit(cache=True, nogil=True)
def _evaluate(information: Floats, population: Floats, costs: Floats) -> None:
    for row in range(len(population)):
        genes = population[row]
        costs[row] = OFFSET_COST * (2 * genes[PAIRS] - 1) ** 2 - _weighted(information, genes)
        for pair in range(PAIRS):
            costs[row] += PULL * (genes[pair] - 1 / PAIRS) ** 2


@njit(cache=True, nogil=True)
def _search(information: Floats, population: Floats, state: RandomState) -> tuple[Floats, float]:
    # A true offset is a peak two frames wide, which a blind start would miss: start from the highest.
    merit, offset = -np.inf, 0.5
    for place in range(len(information)):
        gene = place / (2 * MAX_OFFSET)
        value = information[place].mean() - OFFSET_COST * (2 * gene - 1) ** 2
        if value > merit:
            merit, offset = value, gene
    for row in range(len(population)):
        for pair in range(PAIRS):
            population[row, pair] = 0.7 / PAIRS + 0.3 * population[row, pair]
        moved = offset + (population[row, PAIRS] - 0.5 if row % 2 else 0) / MAX_OFFSET / 2
        population[row, PAIRS] = min(max(moved, 0.0), 1.0)

    trials, costs, trial_costs = population.copy(), np.zeros(len(population)), np.zeros(len(population))
    _evaluate(information, population, costs)
    best = 0
    for _ in range(GENERATIONS):
        make_trials(population, PAIRS, _SCALE, _CROSSOVER, state, trials)
        _evaluate(information, trials, trial_costs)
        best = select(population, costs, trials, trial_costs)
    return population[best], _weighted(information, population[best])
