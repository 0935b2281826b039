"""Powell's direction set method from several starts, as in Besson et al., section V-B."""

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.optimisers.population import normalise
from lipline.core.optimisers.randomness import random_state
from lipline.core.optimisers.search import Cost, Optimum


def descend(cost: Cost, n_genes: int, seed: int = 0, *, starts: int = 5) -> Optimum:
    """Minimise ``cost`` over weights that sum to 1, with SciPy's Powell from ``starts`` random points.

    The search moves in the unit cube, and each point is normalised before its cost is taken.
    """
    # Importing this takes a fifth of a second, which runs with another optimiser need not pay.
    from scipy.optimize import minimize

    def as_population(point: Floats) -> Floats:
        population = point.clip(0, 1)[np.newaxis]
        normalise(population, n_genes)
        return population

    def cost_at(point: Floats) -> float:
        return float(cost(as_population(point))[0])

    points = np.random.default_rng(random_state(seed)).random((starts, n_genes))
    results = [minimize(cost_at, point, method="Powell", bounds=[(0, 1)] * n_genes) for point in points]
    best = min(results, key=lambda result: result.fun)
    history = np.minimum.accumulate([result.fun for result in results])
    evaluations = sum(int(result.nfev) for result in results)
    return Optimum(as_population(best.x)[0], float(best.fun), evaluations, tuple(history.tolist()))
