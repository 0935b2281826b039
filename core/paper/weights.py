"""Finding the audio weights, with the criterion and the optimiser that the options name."""

from collections.abc import Sequence
from itertools import count

from lipline.core.arrays import Floats
from lipline.core.optimisers.differential import evolve
from lipline.core.optimisers.genetic import breed
from lipline.core.optimisers.powell import descend
from lipline.core.optimisers.search import EarlyStop, Optimum
from lipline.core.paper.criteria import Pairing, delta_ecc, ecc, mic
from lipline.core.paper.options import PaperOptions

# GACS gains in rare jumps, after its resets, so it is given longer.
EARLY_STOPS = {"de": EarlyStop(patience=30, gain=0.01), "gacs": EarlyStop(patience=60, gain=0.01)}


def fit_weights(pairings: Sequence[Pairing], options: PaperOptions, seed: int = 0) -> Optimum:
    """Return the best audio weights for the first mouth, or with ΔECC for telling all of them apart."""
    return WeightSearch(pairings, options, seed).best(full_budget=options.full_budget)


class WeightSearch:
    """One seeded search. Given its full budget after an early stop, it pays only for the rest."""

    def __init__(self, pairings: Sequence[Pairing], options: PaperOptions, seed: int) -> None:
        if options.criterion == "delta-ecc":
            self._cost = delta_ecc(pairings)
        else:
            self._cost = {"mic": mic, "ecc": ecc}[options.criterion](pairings[0])
        self._optimizer, self._n_weights, self._seed = options.optimizer, pairings[0].n_weights, seed
        self._costs: list[Floats] = []
        self._found: dict[bool, Optimum] = {}

    def best(self, *, full_budget: bool) -> Optimum:
        if full_budget not in self._found:
            self._found[full_budget] = self._run(full_budget)
        return self._found[full_budget]

    def _run(self, full_budget: bool) -> Optimum:
        if self._optimizer == "powell":
            return descend(self._cost, self._n_weights, self._seed)
        generations = count()

        def cost(population: Floats) -> Floats:
            # The seed makes each generation the same as in an earlier run.
            if (generation := next(generations)) == len(self._costs):
                self._costs.append(self._cost(population))
            return self._costs[generation].copy()

        search = evolve if self._optimizer == "de" else breed
        early_stop = None if full_budget else EARLY_STOPS[self._optimizer]
        return search(cost, self._n_weights, self._seed, early_stop=early_stop)
