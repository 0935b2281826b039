"""Finding the audio weights, with the criterion and the optimiser that the options name."""

from collections.abc import Sequence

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
    if options.criterion == "delta-ecc":
        cost = delta_ecc(pairings)
    else:
        cost = {"mic": mic, "ecc": ecc}[options.criterion](pairings[0])
    n_weights = pairings[0].n_weights
    if options.optimizer == "powell":
        return descend(cost, n_weights, seed)
    early_stop = None if options.full_budget else EARLY_STOPS[options.optimizer]
    search = evolve if options.optimizer == "de" else breed
    return search(cost, n_weights, seed, early_stop=early_stop)
