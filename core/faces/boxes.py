"""Face boxes, and pictures that carry them."""

from dataclasses import dataclass, field

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.media.picture import Picture


@dataclass(frozen=True, slots=True)
class TrackedPicture:
    """A picture, and the box of each face in it by track number.

    A box is x1, y1, x2, y2 in the picture's pixels, from hairline to chin, and may reach past the edge.
    A track is one face in consecutive frames.
    """

    picture: Picture
    faces: dict[int, Floats]
    clarity: dict[int, float] = field(default_factory=dict)
    """The detector's score for each face, to 1: lower for profiles and for blurred or covered faces."""


def overlap(first: Floats, second: Floats) -> Floats:
    """Return the intersection over union of boxes, which lie along the last axis and broadcast."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    shared = np.prod(np.maximum(sides, 0), axis=-1)
    areas = sum(np.prod(boxes[..., 2:] - boxes[..., :2], axis=-1) for boxes in (first, second))
    return np.asarray(shared / np.maximum(areas - shared, 1e-12))
