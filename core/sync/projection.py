"""Projecting mouths and sound onto the fitted pairs: signals that rise and fall together in true speech."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lipline.core import models
from lipline.core.arrays import Floats, Pixels
from lipline.core.network import load_network
from lipline.core.sync import PAIRS
from lipline.core.sync.inputs import mouth_input, sound_input

# A block at a time stays in the processor's cache. The margin covers all that a frame's result depends on.
_BLOCK, _MARGIN = 500, 16


@dataclass(frozen=True, slots=True)
class Projector:
    """The two fitted networks."""

    mouth_path: Path
    sound_path: Path

    @classmethod
    def in_force(cls) -> "Projector":
        return cls(models.locate(models.MOUTH), models.locate(models.SOUND))

    def mouth(self, patches: Pixels) -> tuple[Floats, Floats]:
        """Return the mouth's signals, shape (frames, PAIRS), and the log odds that it looks like speech."""
        blocks = []
        for start in range(0, len(patches), _BLOCK):
            before = min(start, _MARGIN)
            inputs = mouth_input(patches[start - before : start + _BLOCK + _MARGIN])
            blocks.append(load_network(self.mouth_path)(inputs[None])[0].T[before : before + _BLOCK])
        outputs = np.concatenate(blocks)
        return outputs[:, :PAIRS], outputs[:, PAIRS]

    def sound(self, power: Floats) -> Floats:
        """Return the signals of a mel spectrum, shape (frames, PAIRS)."""
        return np.transpose(load_network(self.sound_path)(sound_input(power)[None])[0])
