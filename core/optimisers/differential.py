"""Differential evolution, DE/rand/1/bin, as in Algorithm 1 of Besson et al.

A generation is ``make_trials``, the caller's own costs for them, then ``select``. The steps are separate
kernels because numba cannot cache one that takes the cost function as an argument. Neither checks its
arguments: populations are as ``lipline.core.optimisers.population`` describes, with at least four rows.
"""

from numba import njit

from lipline.core.arrays import Floats
from lipline.core.optimisers.population import normalise
from lipline.core.optimisers.randomness import RandomState, below, uniform

SCALE = 0.5
"""The paper's F."""
CROSSOVER = 1.0
"""The paper's CR."""


@njit(cache=True, nogil=True)
def make_trials(
    population: Floats, n_simplex: int, scale: float, crossover: float, state: RandomState, trials: Floats
) -> None:
    """Write a child of each row of ``population`` into ``trials``: lines 3 to 21 of the algorithm."""
    size, n_genes = population.shape
    for parent in range(size):
        first = second = base = parent
        while first == parent:
            first = below(state, size)
        while second in (parent, first):
            second = below(state, size)
        while base in (parent, first, second):
            base = below(state, size)
        forced = below(state, n_genes)
        for gene in range(n_genes):
            old = population[parent, gene]
            new = population[base, gene] + scale * (population[first, gene] - population[second, gene])
            if crossover < 1 and gene != forced and uniform(state) >= crossover:
                new = old
            # Going half-way to a violated bound lets the search approach it without piling up on it.
            new = old / 2 if new < 0 else new
            trials[parent, gene] = (old + 1) / 2 if new > 1 else new
    normalise(trials, n_simplex)


@njit(cache=True, nogil=True)
def select(population: Floats, costs: Floats, trials: Floats, trial_costs: Floats) -> int:
    """Replace each row by its child if that costs no more (lines 22 to 26); return the best row's index."""
    best = 0
    for row in range(len(population)):
        if trial_costs[row] <= costs[row]:
            costs[row] = trial_costs[row]
            for gene in range(population.shape[1]):
                population[row, gene] = trials[row, gene]
        if costs[row] < costs[best]:
            best = row
    return best
