"""The mel spectrum, four times a frame."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipline.core.arrays import Floats
from lipline.core.span import SAMPLE_RATE, SAMPLES_PER_FRAME

BANDS = 40
STEPS_PER_FRAME = 4
_LENGTH, _FFT = 400, 512
_BLOCK = 128  # Spectra at a time, which then stay in the processor's cache.


def _mel_filters() -> Floats:
    # Not librosa's, which are the same but take seconds to import.
    low, high = np.log1p(np.array([60.0, 7600.0]) / 700)
    edges = 700 * np.expm1(np.linspace(low, high, BANDS + 2))
    hertz = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    return np.array([np.interp(hertz, edges[i : i + 3], (0, 1, 0)) for i in range(BANDS)], np.float32).T


MEL_FILTERS = _mel_filters()
_TAPER = np.hanning(_LENGTH + 1)[:-1].astype(np.float32)


def slices(samples: Floats, length: int, hop: int) -> Floats:
    """Return stretches of ``length`` samples centred on 0, ``hop``, and so on, through whole frames."""
    count = -(-len(samples) // SAMPLES_PER_FRAME) * SAMPLES_PER_FRAME // hop
    padded = np.pad(samples, (length // 2, length // 2 + SAMPLES_PER_FRAME))
    return sliding_window_view(padded, length)[::hop][:count]


def mel_power(samples: Floats) -> Floats:
    """Return the power in each band, shape (frames * STEPS_PER_FRAME, BANDS), from 25 ms Hann windows."""
    pieces = slices(samples, _LENGTH, SAMPLES_PER_FRAME // STEPS_PER_FRAME)
    power = np.empty((len(pieces), BANDS), np.float32)
    for start in range(0, len(pieces), _BLOCK):
        spectrum = np.fft.rfft(pieces[start : start + _BLOCK] * _TAPER, _FFT)
        power[start : start + _BLOCK] = (spectrum.real**2 + spectrum.imag**2) @ MEL_FILTERS
    return power
