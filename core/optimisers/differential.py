"""Differential evolution, DE/rand/1/bin, as in Algorithm 1 of Besson et al.

A generation is ``make_trials``, their costs, then ``select``. numba cannot cache a kernel that takes the
cost as an argument, so compiled callers run that loop in place of ``evolve``. Neither step checks its
arguments: populations are as ``lipline.core.optimisers.population`` describes, with at least four rows.
"""

import numpy as np
from numba import njit

from lipline.core.arrays import Floats
from lipline.core.optimisers.population import normalise, quantised_start
from lipline.core.optimisers.randomness import RandomState, below, random_state, uniform
from lipline.core.optimisers.search import Cost, EarlyStop, Optimum

SCALE = 0.5
"""The paper's F."""
CROSSOVER = 1.0
"""The paper's CR."""


def evolve(
    cost: Cost,
    n_genes: int,
    seed: int = 0,
    *,
    generations: int = 500,
    early_stop: EarlyStop | None = None,
    levels: int = 5,
    scale: float = SCALE,
    crossover: float = CROSSOVER,
) -> Optimum:
    """Minimise ``cost`` over weights that sum to 1. The defaults are those of the paper's section V-E."""
    population = quantised_start(n_genes, n_genes, levels)
    trials, state = np.empty_like(population), random_state(seed)
    costs = cost(population)
    best = int(costs.argmin())
    history = [float(costs[best])]
    while len(history) <= generations and not (early_stop and early_stop.reached(history)):
        make_trials(population, n_genes, scale, crossover, state, trials)
        best = select(population, costs, trials, cost(trials))
        history.append(float(costs[best]))
    return Optimum(population[best], history[-1], len(history) * len(population), tuple(history))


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
