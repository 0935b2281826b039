"""Who makes speech when, within ten seconds, by pyannote's segmentation model."""

from collections.abc import Sequence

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
_BATCH = 2  # An eighth quicker than one span at a time. More would gain little, for 25 MB each.


def listening_spans(frames: int) -> list[range]:
    """Return the spans that a recording of this many frames is heard in. They overlap by half or more."""
    last_start = max(frames - LISTEN_FRAMES, 0)
    starts = [*range(0, last_start, HOP_FRAMES), last_start]
    return [range(start, min(start + LISTEN_FRAMES, frames)) for start in starts]


def hear_voices(samples: Floats, spans: Sequence[range], first: int = 0) -> list[Floats]:
    """Return, for each span of frames, the probability that each of up to three voices speaks.

    The spans are equally long, and the samples are whole frames from ``first`` on. Each result has shape
    (frames, VOICES). Voices are told apart within one span only: the next may order them otherwise.
    """
    heard: list[Floats] = [np.zeros((len(span), VOICES)) for span in spans]
    frames = samples.reshape(-1, SAMPLES_PER_FRAME)
    pieces = [frames[span.start - first : span.stop - first].ravel() for span in spans]
    peaks = [np.abs(piece).max(initial=0) for piece in pieces]
    audible = [index for index, peak in enumerate(peaks) if peak >= 1e-6]
    for start in range(0, len(audible), _BATCH):
        indexes = audible[start : start + _BATCH]
        batch = np.zeros((len(indexes), 1, max(len(pieces[0]), SAMPLE_RATE)), np.float32)
        for row, index in zip(batch, indexes, strict=True):
            # The model normalises its input, but with a floor that very quiet sound falls below.
            row[0, : len(pieces[index])] = pieces[index] / peaks[index]
        for index, classes in zip(indexes, load_network(models.locate(models.SPEECH))(batch), strict=True):
            heard[index] = _at_frames(np.exp(classes) @ _VOICES_OF_CLASS, len(spans[index]))
    return heard


def _at_frames(voices: Floats, frames: int) -> Floats:
    centres = _FIRST_CENTRE + _STEP * np.arange(len(voices))
    instants = (np.arange(frames) + 0.5) * SAMPLES_PER_FRAME
    return np.stack([np.interp(instants, centres, voice) for voice in voices.T], axis=1)
