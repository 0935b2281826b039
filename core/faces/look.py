"""A person's look within one recording: the colours of face, hair and clothes, and the face's pattern."""

import cv2
import numpy as np

from lipline.core.arrays import Floats
from lipline.core.faces.crops import cut_out_yuv
from lipline.core.media.picture import Picture

# A view of head and chest in which the face is 16 pixels high, and takes rows 6 to 22.
_WIDTH, _HEIGHT, _FACE = 24, 36, 16
_REGIONS = (np.s_[9:20, 8:16], np.s_[3:8, 7:17], np.s_[25:36, 2:22])  # Skin, hair, clothes.
_PATTERN = np.s_[6:22, 6:18]
_LEVELS = np.linspace(0.1, 0.9, 5)
PARTS = (15, 15, 15, 192)
"""How many numbers describe the skin, the hair, the clothes and the pattern."""


def describe_look(picture: Picture, box: Floats) -> Floats:
    """Return ``sum(PARTS)`` numbers: each region's quantiles in each plane, then the face's pattern."""
    x1, y1, x2, y2 = box.tolist()
    step = (y2 - y1) / _FACE
    fine = cut_out_yuv(
        picture, (x1 + x2) / 2, y1 + (_HEIGHT / 2 - 6) * step, step / 2, 2 * _WIDTH, 2 * _HEIGHT
    )
    view = cv2.resize(fine, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32)
    # Brightness as a logarithm and colour relative to it, so that a change of exposure is a small step.
    light = np.maximum(view[..., :1] - 16, 0) + 12
    colours = np.concatenate([np.log(light), 4 * (view[..., 1:] - 128) / (light + 30)], axis=-1)
    parts = []
    for region in _REGIONS:
        ordered = np.sort(colours[region].reshape(-1, 3), axis=0)
        parts.append(ordered[(_LEVELS * len(ordered)).astype(int)].T.ravel())
    pattern = (colours[..., 0] - cv2.blur(colours[..., 0], (5, 5)))[_PATTERN].ravel()
    return np.concatenate([*parts, pattern / (np.linalg.norm(pattern) + 1e-6)])
