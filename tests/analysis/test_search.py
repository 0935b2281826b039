import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from lipline.core.errors import InvalidInputError
from lipline.core.optimisers.randomness import random_state
from lipline.core.span import Span
from lipline.core.sync import MAX_OFFSET, PAIRS
from lipline.core.sync.search import OFFSET_COST, PULL, information_by_offset, score_windows, search


def signals(seed, late, frames=50):
    rng = np.random.default_rng(seed)
    sound = rng.normal(size=(frames + 2 * MAX_OFFSET, PAIRS))
    mouth = sound[MAX_OFFSET + late :][:frames] * rng.uniform(0.2, 1.5, PAIRS) + rng.normal(
        size=(frames, PAIRS)
    )
    return mouth, sound


def test_information_is_that_of_the_fitted_gaussians():
    mouth, sound = signals(0, 3)
    bits = information_by_offset(mouth, sound)
    for offset, pair in np.ndindex(*bits.shape):
        spread = np.cov(mouth[:, pair], sound[offset : offset + len(mouth), pair])
        apart = sum(multivariate_normal(cov=variance).entropy() for variance in np.diag(spread))
        expected = (apart - multivariate_normal(cov=spread).entropy()) / np.log(2) if spread[0, 1] > 0 else 0
        assert bits[offset, pair] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_the_evolution_reaches_the_optimum_that_scipy_finds(seed):
    bits = information_by_offset(*signals(seed, late := 7 * seed - 25))

    def cost(weights, offset):
        between = [np.interp(offset, np.arange(-MAX_OFFSET, MAX_OFFSET + 1), column) for column in bits.T]
        return (
            OFFSET_COST * (offset / MAX_OFFSET) ** 2
            + PULL * ((weights - 1 / PAIRS) ** 2).sum()
            - weights @ between
        )

    even, on_simplex = np.full(PAIRS, 1 / PAIRS), {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(cost, even, (late,), bounds=[(0, 1)] * PAIRS, constraints=on_simplex).fun
    weights, offset, _, _ = search(bits, random_state(seed))

    assert offset == pytest.approx(late, abs=0.1)
    assert weights.sum() == pytest.approx(1) and weights.min() >= 0
    assert cost(weights, offset) - best < 0.2 * (cost(even, late) - best)


def test_a_window_scores_the_same_whatever_else_is_scored():
    mouth, sound = signals(1, 2, frames=100)
    windows = [Span(start, start + 2000) for start in (0, 1000, 2000)]
    arguments = (4, 0, mouth, sound[MAX_OFFSET:], 0, 99)

    together = list(score_windows(windows, *arguments))

    assert together[2:] == list(score_windows(windows[2:], *arguments))
    assert all(abs(score.offset_ms - 80) <= 4 and 0 < score.efficiency < 1 for score in together)


def test_a_still_mouth_or_silence_shares_nothing():
    mouth, sound = signals(2, 0)
    assert not information_by_offset(np.ones_like(mouth), sound).any()
    assert not information_by_offset(mouth, np.zeros_like(sound)).any()


def test_signals_of_unequal_length_are_refused():
    mouth, sound = signals(3, 0)
    with pytest.raises(InvalidInputError, match="do not go together"):
        information_by_offset(mouth, sound[1:])
