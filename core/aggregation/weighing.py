"""The three small fitted judges that turn cues into log odds."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from lipline.core import models
from lipline.core.arrays import Floats
from lipline.core.errors import MissingModelError


@dataclass(frozen=True, slots=True)
class Judge:
    """A network with one hidden layer, and a direct path beside it. Its rows end with the biases."""

    hidden: Floats
    output: Floats

    def __call__(self, cues: Floats) -> Floats:
        if cues.shape[-1] != len(self.hidden) - 1:
            raise MissingModelError(
                "the fit in LIPLINE_MODELS is from another version of lipline: fit it again"
            )
        middle = np.tanh(cues @ self.hidden[:-1] + self.hidden[-1])
        size = middle.shape[-1]
        return np.asarray(middle @ self.output[:size] + cues @ self.output[size:-1] + self.output[-1])


@dataclass(frozen=True, slots=True)
class Weighing:
    alone: Judge
    """Does this face speak, going by itself alone?"""
    voice: Judge
    """Is this stretch in the voice of those others?"""
    together: Judge
    """Does this face speak, given the other faces and the voices?"""

    @classmethod
    def in_force(cls) -> "Weighing":
        with np.load(models.locate(models.WEIGHING)) as arrays:
            return cls(*(Judge(arrays[f"{f.name}_hidden"], arrays[f"{f.name}_output"]) for f in fields(cls)))

    def save(self, path: Path) -> None:
        arrays = {
            f"{judge.name}_{layer.name}": getattr(getattr(self, judge.name), layer.name)
            for judge in fields(self)
            for layer in fields(Judge)
        }
        np.savez(path, **arrays)


def chance(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def log_odds(chances: Floats) -> Floats:
    clipped = np.clip(chances, 1e-3, 1 - 1e-3)
    return np.asarray(np.log(clipped / (1 - clipped)))
