"""What a voice sounds like, frame by frame: the shape of its spectrum, and its pitch."""

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.audio.spectrum import BANDS, STEPS_PER_FRAME, slices
from lipline.core.span import SAMPLE_RATE, SAMPLES_PER_FRAME

CEPSTRA = 19
LOUDNESS, PITCH = 0, CEPSTRA + 1
"""The columns either side of the cepstra."""
COLUMNS = CEPSTRA + 2
_COSINES = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(1, CEPSTRA + 1)))
_LOWEST_HZ, _HIGHEST_HZ = 60, 420
_MIN_PERIODICITY = 0.55


def describe_voice(samples: Floats, power: Floats) -> Floats:
    """Return shape (frames, COLUMNS): loudness, cepstra, and pitch, each within about ±12.

    ``power`` is the samples' mel spectrum. Pitch is 4 to an octave above 50 Hz, and 0 where there is none.
    """
    frames = power.reshape(-1, STEPS_PER_FRAME, BANDS).mean(axis=1)
    total = frames.sum(axis=1, keepdims=True) + 1e-12
    cepstra = np.log(frames / total + 1e-6) @ _COSINES * (np.arange(1, CEPSTRA + 1) ** 0.5 / BANDS * 3)
    return np.column_stack([np.log10(total), cepstra, _pitch(samples)])


def _pitch(samples: Floats) -> Floats:
    # At a quarter of the rate: the low harmonics carry the pitch, and the transforms are small.
    rate, length = SAMPLE_RATE // 4, 200
    low = slices(samples, 11, 4) @ np.hanning(11).astype(np.float32)
    taper = np.hanning(length)
    pieces = slices(low, length, SAMPLES_PER_FRAME // 4)[: -(-len(samples) // SAMPLES_PER_FRAME)] * taper
    lags = np.arange(rate // _HIGHEST_HZ - 1, rate // _LOWEST_HZ + 2)

    def self_likeness(values: Floats) -> Floats:
        products = np.fft.irfft(np.abs(np.fft.rfft(values, 320)) ** 2)
        return np.asarray(products[..., lags] / (products[..., :1] + 1e-20))

    likeness = self_likeness(pieces) / self_likeness(taper)
    # Twice the period is as periodic, so longer lags must win by a margin.
    best = (likeness - 0.06 * np.log2(lags))[:, 1:-1].argmax(axis=1) + 1
    before, peak, after = (likeness[np.arange(len(best)), best + side] for side in (-1, 0, 1))
    period = lags[best] + np.clip((after - before) / (2 * (2 * peak - before - after) + 1e-9), -1, 1)
    return np.where((peak > _MIN_PERIODICITY) & (peak >= before), 4 * np.log2(rate / period / 50), 0.0)
