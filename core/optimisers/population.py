"""Populations: float64 arrays with a row for each candidate and a column for each gene.

Every gene lies in [0, 1] (Besson et al., eq. 20), and the first ``n_simplex`` of a row sum to 1 (eq. 21).
"""

import functools
import itertools

import numpy as np
from numba import njit

from lipline.core.arrays import Floats, Ints
from lipline.core.errors import InvalidInputError

LEVELS = (3, 5, 7, 11)
"""The numbers of quantisation levels on offer. The construction needs a prime."""


def quantised_start(n_genes: int, n_simplex: int, levels: int = 5) -> Floats:
    """Return a population that is spread regularly over ``levels`` values of each gene.

    It is the smallest orthogonal array that has a column for each gene, so before the rows are normalised
    any two genes take every pair of levels equally often. Five levels give 25 rows for up to 6 genes, and
    the paper's 125 for up to 31.
    """
    if levels not in LEVELS or not 0 <= n_simplex <= n_genes or n_genes < 1:
        raise InvalidInputError(
            f"need levels in {LEVELS} and at most all genes on the simplex, "
            f"got {levels} levels and {n_simplex} of {n_genes} genes"
        )
    population = _orthogonal_array(n_genes, levels) / (levels - 1)
    normalise(population, n_simplex)
    return population


@functools.cache
def _orthogonal_array(n_columns: int, levels: int) -> Ints:
    digits = next(count for count in itertools.count(2) if (levels**count - 1) // (levels - 1) >= n_columns)
    rows = np.array(list(itertools.product(range(levels), repeat=digits)))
    # No two vectors that lead with a 1 are multiples of each other, so their columns are orthogonal.
    columns = np.array([row for row in rows[1:] if row[row > 0][0] == 1][:n_columns])
    return np.asarray(rows @ columns.T % levels)


@njit(cache=True, nogil=True, error_model="numpy")
def normalise(population: Floats, n_simplex: int) -> None:
    """Scale the first ``n_simplex`` genes of each row to sum 1, in place. All zeros become equal weights."""
    for row in range(len(population)):
        total = 0.0
        for gene in range(n_simplex):
            total += population[row, gene]
        for gene in range(n_simplex):
            population[row, gene] = population[row, gene] / total if total > 0 else 1 / n_simplex
