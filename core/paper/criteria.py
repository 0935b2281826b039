"""The costs that the optimisers minimise: the negatives of eqs. 17 to 19 of Besson et al."""

from collections.abc import Sequence

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.errors import InvalidInputError
from lipline.core.optimisers.search import Cost
from lipline.core.paper import kernels
from lipline.core.paper.information import entropy, frame_densities

_EMPTY = 1e-7  # The kernels' tails leave less than this in a cell that no sample is near.


class Pairing:
    """One mouth and the sound over the same frames, ready to be measured under any audio weights."""

    def __init__(self, cepstra: Floats, densities: Floats) -> None:
        """Take ``audio_features``, of shape (T, P), and the ``frame_densities`` of ``video_features``."""
        if cepstra.ndim != 2 or not cepstra.size or densities.shape != (len(cepstra), kernels.CELLS):
            raise InvalidInputError(
                f"need cepstra of shape (T, P) and densities of shape (T, {kernels.CELLS}), "
                f"got {cepstra.shape} and {densities.shape}"
            )
        if not (np.isfinite(cepstra).all() and np.isfinite(densities).all()):
            raise InvalidInputError("cepstra and densities must be finite")
        # No measure depends on the audio's mean, and without it float32 has all its digits for the spread.
        self.cepstra: Floats = np.ascontiguousarray(cepstra - cepstra[0], np.float32)
        self.densities: Floats = np.ascontiguousarray(densities, np.float64)
        # A mouth's motion fills few of the cells, and the search takes time for each one that it is given.
        self._occupied = np.ascontiguousarray(self.densities[:, self.densities.max(axis=0) > _EMPTY])
        self.video_bits = entropy(self._occupied.mean(axis=0))
        """H(V), which no choice of weights can make the mutual information exceed."""

    @property
    def n_weights(self) -> int:
        return int(self.cepstra.shape[1])

    def joint_density(self, weights: Floats) -> Floats:
        """Return the joint density of the mouth and the audio feature of eq. 14 with these weights."""
        return frame_densities(self.cepstra @ weights).T @ self.densities / len(self.cepstra)

    def information(self, population: Floats) -> Floats:
        """Eq. 18's I(V, F_A) for each row of weights."""
        return self._measure(population)[0]

    def efficiency(self, population: Floats) -> Floats:
        """Eq. 17's I(V, F_A) / H(F_A) for each row of weights."""
        shared, audio = self._measure(population)
        return shared / np.maximum(audio, kernels.ROUNDING_BITS)

    def _measure(self, population: Floats) -> tuple[Floats, Floats]:
        if population.shape[1:] != (self.n_weights,):
            raise InvalidInputError(f"need weights of shape (N, {self.n_weights}), got {population.shape}")
        weights = np.ascontiguousarray(population, np.float32)
        audio, joint = kernels.entropies(weights, self.cepstra, self._occupied)
        shared = audio + self.video_bits - joint
        return np.where(shared > kernels.ROUNDING_BITS, shared, 0), audio


def mic(pairing: Pairing) -> Cost:
    """Eq. 18, the mutual information criterion."""
    return lambda population: -pairing.information(population)


def ecc(pairing: Pairing) -> Cost:
    """Eq. 17, the efficiency coefficient criterion."""
    return lambda population: -pairing.efficiency(population)


def delta_ecc(pairings: Sequence[Pairing]) -> Cost:
    """Eq. 19, for any number of mouths: the squared lead of the most efficient one over the next.

    A lone mouth leads over 0, so its optimum is that of ``ecc``.
    """

    def cost(population: Floats) -> Floats:
        efficiencies = [pairing.efficiency(population) for pairing in pairings]
        ranked = np.sort([np.zeros(len(population)), *efficiencies], axis=0)
        return np.asarray(-((ranked[-1] - ranked[-2]) ** 2))

    return cost
