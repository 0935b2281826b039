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

# The usual stop, and that of a close contest. GACS gains in rare jumps, after its resets, so it gets longer.
_EARLY_STOPS = {
    "de": (EarlyStop(patience=20, gain=0.02), EarlyStop(patience=30, gain=0.002)),
    "gacs": (EarlyStop(patience=60, gain=0.01), None),
}


def fit_weights(pairings: Sequence[Pairing], options: PaperOptions, seed: int = 0) -> Optimum:
    """Return the best audio weights for the first mouth, or with ΔECC for telling all of them apart."""
    return WeightSearch(pairings, options, seed).best(is_close=True)


class WeightSearch:
    """One seeded search. Taken further for a close contest, it pays only for the rest."""

    def __init__(self, pairings: Sequence[Pairing], options: PaperOptions, seed: int) -> None:
        if options.criterion == "delta-ecc":
            self._cost = delta_ecc(pairings)
        else:
            self._cost = {"mic": mic, "ecc": ecc}[options.criterion](pairings[0])
        self._optimizer, self._n_weights, self._seed = options.optimizer, pairings[0].n_weights, seed
        has_stops = options.optimizer in _EARLY_STOPS and not options.full_budget
        self._stops = _EARLY_STOPS[options.optimizer] if has_stops else (None, None)
        self._costs: list[Floats] = []
        self._found: dict[EarlyStop | None, Optimum] = {}

    def best(self, *, is_close: bool) -> Optimum:
        if (early_stop := self._stops[is_close]) not in self._found:
            self._found[early_stop] = self._run(early_stop)
        return self._found[early_stop]

    def _run(self, early_stop: EarlyStop | None) -> Optimum:
        if self._optimizer == "powell":
            return descend(self._cost, self._n_weights, self._seed)
        generations = count()

        def cost(population: Floats) -> Floats:
            # The seed makes each generation the same as in an earlier run.
            if (generation := next(generations)) == len(self._costs):
                self._costs.append(self._cost(population))
            return self._costs[generation].copy()

        search = evolve if self._optimizer == "de" else breed
        return search(cost, self._n_weights, self._seed, early_stop=early_stop)
