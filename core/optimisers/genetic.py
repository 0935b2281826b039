"""The genetic algorithm in continuous space (GACS) of Besson et al., section V-C."""

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.optimisers.population import normalise, quantised_start
from lipline.core.optimisers.randomness import random_state
from lipline.core.optimisers.search import Cost, EarlyStop, Optimum


def breed(
    cost: Cost,
    n_genes: int,
    seed: int = 0,
    *,
    generations: int = 400,
    early_stop: EarlyStop | None = None,
    levels: int = 5,
    perturbation: float = 0.1,
    stagnation: int = 10,
) -> Optimum:
    """Minimise ``cost`` over weights that sum to 1. The defaults are those of the paper's section V-E.

    A population is the best chromosome of the last one, then the children of crossover, then as many
    mutants. ``perturbation`` is a mutation's standard deviation. After ``stagnation`` generations without
    a gain, all but the best are drawn anew. The comments number the paper's steps.
    """
    random = np.random.default_rng(random_state(seed))
    population = quantised_start(n_genes, n_genes, levels)  # 1
    half = len(population) // 2
    costs = cost(population)
    history, stalled = [float(costs.min())], 0
    while len(history) <= generations and not (early_stop and early_stop.reached(history)):  # 7
        best = population[costs.argmin()]  # 2
        if stalled < stagnation:
            children = _crossover(_pair_winners(population[1:], costs[1:], random), random)  # 3
            others = np.vstack([children, _mutants(best, half, perturbation, random)])  # 4
        else:
            others, stalled = random.random((2 * half, n_genes)), 0  # 6
        normalise(others, n_genes)  # 5
        population, costs = np.vstack([best, others]), np.append(history[-1], cost(others))
        stalled = 0 if costs.min() < history[-1] else stalled + 1
        history.append(float(costs.min()))
    return Optimum(population[costs.argmin()], history[-1], 1 + len(history) * 2 * half, tuple(history))


def _pair_winners(chromosomes: Floats, costs: Floats, random: np.random.Generator) -> Floats:
    """Match each child of crossover, in the first half, with a mutant, and return the better of each pair."""
    half = len(chromosomes) // 2
    children, mutants = np.arange(half), half + random.permutation(half)
    return chromosomes[np.where(costs[children] <= costs[mutants], children, mutants)]


def _crossover(parents: Floats, random: np.random.Generator) -> Floats:
    """Eq. 23: blend one gene of each parent with that of another parent."""
    count, n_genes = parents.shape
    rows, genes = np.arange(count), random.integers(n_genes, size=count)
    partners = (rows + random.integers(1, count, size=count)) % count
    share = random.random(count)
    children = parents.copy()
    children[rows, genes] = share * parents[rows, genes] + (1 - share) * parents[partners, genes]
    return children


def _mutants(best: Floats, count: int, perturbation: float, random: np.random.Generator) -> Floats:
    """Eq. 22: perturb one gene of each copy of ``best``, unless that takes it out of [0, 1]."""
    genes = random.integers(len(best), size=count)
    values = best[genes] + random.normal(0, perturbation, count)
    mutants = np.tile(best, (count, 1))
    mutants[np.arange(count), genes] = np.where((values >= 0) & (values <= 1), values, best[genes])
    return mutants
