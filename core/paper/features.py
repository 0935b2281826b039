"""The signals that Besson et al. compare (section III), on a grid of 25 frames a second."""

import numpy as np

from lipline.core.arrays import Floats, Pixels
from lipline.core.audio import spectrum
from lipline.core.errors import InvalidInputError
from lipline.core.flow import horn_schunck
from lipline.core.paper.information import frame_densities
from lipline.core.span import SAMPLE_RATE, SAMPLES_PER_FRAME

N_CEPSTRA = 12
WINDOW_SAMPLES = round(0.02322 * SAMPLE_RATE)
MOUTH_PIXELS = 32
"""The side of a square mouth box as it is analysed; the paper's were 22 to 33 pixels."""
FLOW_LIMITS = (-8.25, 7.75)
"""The range of the video feature: cells of half a pixel a frame, one of them centred on rest.

All mouths share it. Stretched to its own range, the tremor of a still mouth would weigh as much as speech.
"""

_TAPER = np.hamming(WINDOW_SAMPLES + 1)[:-1]
_FFT = 2 * (len(spectrum.MEL_FILTERS) - 1)
# Columns 1 to 12 of the orthonormal DCT-II. Column 0, the energy, is left out.
_COSINES = np.sqrt(2 / spectrum.BANDS) * np.cos(
    np.pi / spectrum.BANDS * np.outer(np.arange(spectrum.BANDS) + 0.5, np.arange(1, N_CEPSTRA + 1))
)
_LEAST_POWER = 1e-10


def video_features(mouth: Pixels) -> Floats:
    """Return V: the optical flow's magnitude, negative where the motion is upwards.

    ``mouth`` is uint8 of shape (T, H, W), cut from a box that does not move. The result has shape
    (T - 1, H * W), in pixels a frame.
    """
    flow = horn_schunck(mouth)
    across, down = flow[:, 0], flow[:, 1]
    signed = np.copysign(np.sqrt(across**2 + down**2), down)
    return np.asarray(signed.reshape(len(flow), mouth[0].size))


def video_densities(features: Floats) -> Floats:
    """Return each frame's Parzen density of ``video_features`` over ``FLOW_LIMITS``."""
    return frame_densities(features, FLOW_LIMITS)


def audio_features(sound: Floats) -> Floats:
    """Return C: 12 MFCCs in decibels for each frame, from a Hamming window of 23.22 ms.

    ``sound`` is mono at 16 kHz, from -1 to 1, and starts at a frame. Row ``t`` is centred half-way between
    frames ``t`` and ``t + 1``, like row ``t`` of ``video_features``.
    """
    if sound.ndim != 1 or sound.dtype.kind != "f" or not np.isfinite(sound).all():
        raise InvalidInputError(f"sound must be one row of finite floats, got {sound.dtype} {sound.shape}")
    halves = spectrum.slices(sound, WINDOW_SAMPLES, SAMPLES_PER_FRAME // 2)
    power = np.abs(np.fft.rfft(halves[1::2] * _TAPER, _FFT)) ** 2 @ spectrum.MEL_FILTERS
    # Counting from the floor changes only the energy, and makes digital silence exactly zero.
    return np.asarray(10 * np.log10(np.maximum(power / _LEAST_POWER, 1)) @ _COSINES)
