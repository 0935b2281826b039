"""Who makes speech when, within ten seconds, by pyannote's segmentation model."""

import numpy as np

from lipline.core import models
from lipline.core.arrays import Floats
from lipline.core.network import load_network
from lipline.core.span import FRAME_RATE, SAMPLE_RATE, SAMPLES_PER_FRAME

LISTEN_FRAMES = 10 * FRAME_RATE
HOP_FRAMES = LISTEN_FRAMES // 2
VOICES = 3
# The model's classes are none, each voice alone, and each pair.
_VOICES_OF_CLASS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
_FIRST_CENTRE, _STEP = 495, 270  # In samples: the geometry of the model's output.


def listening_spans(frames: int) -> list[range]:
    """Return the spans that a recording of this many frames is heard in. They overlap by half or more."""
    last_start = max(frames - LISTEN_FRAMES, 0)
    starts = [*range(0, last_start, HOP_FRAMES), last_start]
    return [range(start, min(start + LISTEN_FRAMES, frames)) for start in starts]


def hear_voices(samples: Floats) -> Floats:
    """Return the probability that each of up to three voices speaks, shape (frames, VOICES).

    The voices are told apart within these samples only: another call may order them otherwise.
    """
    frames = -(-len(samples) // SAMPLES_PER_FRAME)
    peak = np.abs(samples).max(initial=0)
    if peak < 1e-6:
        return np.zeros((frames, VOICES))
    # The model normalises its input, but with a floor that very quiet sound falls below.
    padded = np.pad(samples / peak, (0, max(SAMPLE_RATE - len(samples), 0)))
    classes = np.exp(load_network(models.locate(models.SPEECH))(padded[None, None])[0])
    centres = _FIRST_CENTRE + _STEP * np.arange(len(classes))
    instants = (np.arange(frames) + 0.5) * SAMPLES_PER_FRAME
    return np.stack([np.interp(instants, centres, voice) for voice in (classes @ _VOICES_OF_CLASS).T], axis=1)
