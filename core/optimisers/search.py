"""What the optimisers share: the cost that they take, when they stop, and what they return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lipline.core.arrays import Floats

Cost = Callable[[Floats], Floats]
"""Takes a population of shape (N, n_genes) and returns a new float64 array of its N costs."""


@dataclass(frozen=True, slots=True)
class Optimum:
    """The best point that a search found."""

    weights: Floats
    """Not negative, and of sum 1."""
    cost: float
    evaluations: int
    history: tuple[float, ...]
    """The best cost at the start and after each generation; for Powell's method, after each start."""


@dataclass(frozen=True, slots=True)
class EarlyStop:
    """Ends a search whose best cost has gained at most the share ``gain`` in ``patience`` generations."""

    patience: int
    gain: float

    def reached(self, history: Sequence[float]) -> bool:
        """Tell whether a search with these best costs, one for each generation so far, should end."""
        if len(history) <= self.patience:
            return False
        return history[-1 - self.patience] - history[-1] <= self.gain * abs(history[-1])
