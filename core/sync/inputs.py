"""What the two fitted networks are shown, the same in fitting and in use."""

import numpy as np

from lipline.core.arrays import Floats, Pixels
from lipline.core.faces.crops import cut_out
from lipline.core.flow import horn_schunck
from lipline.core.smoothing import running_mean

SIDE = 32
"""The side of a mouth patch, in pixels."""
CHANNELS = 4
_SIDE_OF_FACE, _CENTRE_OF_FACE = 0.68, 0.73
_NOSE = np.s_[:, :, : SIDE // 4, SIDE // 4 : -SIDE // 4]


def mouth_patch(luma: Pixels, box: Floats, side: int = SIDE, zoom: float = 1.0) -> Pixels:
    """Return the face from below the eyes to the chin, wide enough for a mouth in profile."""
    x1, y1, x2, y2 = box.tolist()
    step = _SIDE_OF_FACE * (y2 - y1) / (SIDE * zoom)
    return cut_out(luma, (x1 + x2) / 2, y1 + _CENTRE_OF_FACE * (y2 - y1), step, side, side)


def mouth_input(patches: Pixels) -> Floats:
    """Return shape (frames, CHANNELS, SIDE, SIDE): brightness, its change, and flow less the nose's."""
    grey = patches.astype(np.float32)
    middle = grey[:, 4:-4, 4:-4]
    grey -= running_mean(middle.mean(axis=(1, 2)), 6).astype(np.float32)[:, None, None]
    grey /= running_mean(middle.std(axis=(1, 2)), 6).astype(np.float32)[:, None, None] + 3
    np.clip(grey, -3, 3, out=grey)
    channels = np.zeros((len(patches), CHANNELS, SIDE, SIDE), np.float32)
    channels[:, 0] = grey / 2
    if len(patches) > 1:
        # At one contrast, so that flow is smoothed alike in dark and bright pictures.
        flow = horn_schunck((grey * 40 + 128).astype(np.uint8))
        flow -= flow[_NOSE].mean(axis=(2, 3), keepdims=True)
        channels[1:, 1] = 6 * np.diff(grey, axis=0)
        channels[1:, 2:] = 6 * flow
        motion = channels[1:, 1:]
        motion /= 1 + np.abs(motion) / 3
    return channels


def sound_input(power: Floats) -> Floats:
    """Return shape (bands, steps): the log mel spectrum less its running mean, so free of level and tone."""
    floor = 1e-3 * running_mean(power.mean(axis=1), 100)[:, None] + 1e-12
    logs = np.log(power + floor)
    return np.asarray((logs - running_mean(logs, 40)).T / 2, np.float32)
