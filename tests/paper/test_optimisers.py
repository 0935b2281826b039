import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import differential_evolution

from lipline.core.optimisers.differential import evolve, make_trials, select
from lipline.core.optimisers.genetic import breed
from lipline.core.optimisers.population import quantised_start
from lipline.core.optimisers.powell import descend
from lipline.core.optimisers.randomness import random_state, uniform
from lipline.core.optimisers.search import EarlyStop
from lipline.core.paper.criteria import Pairing, ecc
from lipline.core.paper.information import frame_densities

TARGET = np.array([0.3, 0.25, 0.2, 0.09] + [0.02] * 8)


def bowl(population):
    return ((population - TARGET) ** 2).sum(axis=1) - 1


class Recorder:
    def __init__(self, cost):
        self.cost, self.populations = cost, []

    def __call__(self, population):
        self.populations.append(population.copy())
        return self.cost(population)


def test_the_generator_is_splitmix64():
    # The first outputs of the reference implementation from the state 0.
    state = np.zeros(1, np.uint64)
    for word in (0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F):
        assert uniform(state) == (word >> 11) / 2**53


def test_every_key_changes_the_state():
    keys = [(1, 2), (2, 1), (1, -2), (1, 2, 3), (2**80, 2)]
    assert len({int(random_state(*key)[0]) for key in keys}) == len(keys)


@pytest.mark.parametrize(("genes", "levels", "rows"), [(12, 5, 125), (6, 5, 25), (4, 3, 9), (31, 5, 125)])
def test_the_start_takes_every_pair_of_levels_equally_often(genes, levels, rows):
    start = quantised_start(genes, 0, levels)
    assert start.shape == (rows, genes)
    for pair in itertools.combinations(range(genes), 2):
        _, counts = np.unique(start[:, pair], axis=0, return_counts=True)
        assert counts.tolist() == [rows // levels**2] * levels**2


def test_each_trial_is_a_child_by_algorithm_1():
    population = np.random.default_rng(0).random((5, 4))
    trials, state, scale = np.empty_like(population), random_state(0), 1.5
    picks, violations = [], 0
    for _ in range(200):
        make_trials(population, 3, scale, 1.0, state, trials)
        triples = np.array(list(itertools.permutations(range(1, 5), 3)))
        base, first, second = population[triples.T]
        raw, parent = base + scale * (first - second), population[0]
        children = np.select([raw < 0, raw > 1], [parent / 2, (parent + 1) / 2], raw)
        children[:, :3] /= children[:, :3].sum(axis=1, keepdims=True)
        matches = np.flatnonzero(np.isclose(children, trials[0]).all(axis=1))
        assert len(matches)
        picks.append(matches[0])
        violations += (raw[matches[0]] < 0).any() and (raw[matches[0]] > 1).any()
    assert violations and len(set(picks)) > 20


@pytest.mark.parametrize("crossover", [0.0, 0.4])
def test_crossover_changes_one_gene_and_each_other_by_chance(crossover):
    population = np.random.default_rng(1).random((2000, 6))
    trials = np.empty_like(population)
    make_trials(population, 0, 0.5, crossover, random_state(1), trials)
    changed = (trials != population).sum(axis=1)
    assert changed.min() == 1
    assert changed.mean() == pytest.approx(1 + stats.binom.mean(5, crossover), abs=0.08)


def test_a_child_replaces_its_parent_unless_it_is_worse():
    population, costs = np.zeros((3, 2)), np.array([2.0, 2.0, 2.0])
    assert select(population, costs, np.ones((3, 2)), np.array([3.0, 2.0, 1.0])) == 2
    assert population[:, 0].tolist() == [0, 1, 1] and costs.tolist() == [2, 2, 1]


@pytest.mark.parametrize(
    ("search", "tolerance", "budget"),
    [(evolve, 1e-3, 125 * 501), (breed, 0.01, 125 + 124 * 400), (descend, 0.01, None)],
)
def test_searches_keep_to_the_simplex_and_find_a_known_optimum(search, tolerance, budget):
    cost = Recorder(bowl)
    optimum = search(cost, 12, 7)
    tried = np.vstack(cost.populations)

    np.testing.assert_allclose(optimum.weights, TARGET, atol=tolerance)
    assert tried.min() >= 0 and np.allclose(tried.sum(axis=1), 1)
    assert optimum.evaluations == len(tried) == (budget or len(tried))
    assert optimum.cost == optimum.history[-1] == pytest.approx(bowl(optimum.weights[None])[0])
    assert (np.diff(optimum.history) <= 0).all()
    assert search(bowl, 12, 7).history == optimum.history != search(bowl, 12, 8).history


@pytest.mark.parametrize("search", [evolve, breed])
def test_an_early_stop_cuts_the_same_search_short(search):
    whole = search(bowl, 12, 1).history
    short = search(bowl, 12, 1, early_stop=EarlyStop(patience=8, gain=0.001)).history
    gains = [(whole[at - 8] - whole[at]) / abs(whole[at]) for at in range(8, len(short))]
    assert short == whole[: len(short)]
    assert gains[-1] <= 0.001 < min(gains[:-1])


def test_gacs_mutates_one_gene_of_the_best_and_resets_when_stuck():
    cost = Recorder(lambda population: np.zeros(len(population)))
    breed(cost, 12, generations=11)
    # With equal costs the first chromosome, of equal weights, stays the best.
    distinct = [[len(set(row)) for row in population[62:].round(12)] for population in cost.populations[1:]]
    assert {count for generation in distinct[:10] for count in generation} == {1, 2}
    assert set(distinct[10]) == {12}


def test_de_finds_as_good_an_ecc_as_scipy():
    random = np.random.default_rng(2)
    cepstra = random.normal(size=(49, 12))
    video = (cepstra @ TARGET)[:, None] + random.normal(0, 0.3, (49, 30))
    cost = ecc(Pairing(cepstra, frame_densities(video)))
    theirs = differential_evolution(
        lambda columns: cost(columns.T),
        [(0, 1)] * 12,
        strategy="rand1bin",
        popsize=10,
        maxiter=300,
        mutation=0.5,
        recombination=1,
        tol=0,
        polish=False,
        updating="deferred",
        vectorized=True,
        seed=0,
    )
    ours = evolve(cost, 12, generations=300)
    assert ours.cost <= 0.99 * theirs.fun < 0
    assert np.corrcoef(ours.weights, TARGET)[0, 1] > 0.8
