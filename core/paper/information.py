"""Parzen densities and the measures that Besson et al. take of them (sections II and IV-A), in bits.

The paper's entropies are those of discrete variables. Here a feature's range is cut into ``CELLS`` equal
cells, and its Parzen density is integrated over each; the outer cells take the tails.
"""

import numpy as np

from lipline.core.arrays import Floats
from lipline.core.errors import InvalidInputError
from lipline.core.paper import kernels
from lipline.core.paper.kernels import CELLS

__all__ = [
    "CELLS",
    "bandwidth",
    "efficiency",
    "entropy",
    "fano_bound",
    "frame_densities",
    "joint_density",
    "mutual_information",
]


def bandwidth(samples: Floats) -> float:
    """Eq. 16: the kernel's standard deviation for these samples, of any shape."""
    return kernels.rule_of_thumb(float(np.median(np.abs(samples - np.median(samples)))), samples.size)


def frame_densities(feature: Floats, limits: tuple[float, float] | None = None) -> Floats:
    """Eq. 15 for each frame: the probability of each cell, with shape (T, CELLS).

    ``feature`` has shape (T,), or (T, pixels) for several samples a frame. The bandwidth is that of all
    its samples. The cells span ``limits``, by default the smallest and the largest sample.
    """
    if feature.ndim not in (1, 2) or not feature.size or not np.isfinite(feature).all():
        raise InvalidInputError(f"a feature is finite, of shape (T,) or (T, pixels), got {feature.shape}")
    if limits is not None and not limits[0] < limits[1]:
        raise InvalidInputError(f"the lower limit must be below the upper one, got {limits}")
    low, high = (float(feature.min()), float(feature.max())) if limits is None else limits
    # The kernel works in float32, which would lose a small spread around a large mean.
    scaled = (feature.reshape(len(feature), -1) - low) / (high - low if high > low else 1)
    samples = np.ascontiguousarray(scaled, np.float32)
    return kernels.frame_densities(samples, 0.0, 1.0, bandwidth(samples))


def joint_density(audio: Floats, video: Floats) -> Floats:
    """Eq. 15 with a two-dimensional kernel: the probability of each pair of cells, audio by video.

    ``audio`` has shape (T,) and ``video`` (T,) or (T, pixels); each pixel is paired with its frame's audio.
    """
    if audio.shape != video.shape[:1]:
        raise InvalidInputError(f"need one audio value a frame, got shapes {audio.shape} and {video.shape}")
    return frame_densities(audio).T @ frame_densities(video) / len(audio)


def entropy(probabilities: Floats) -> float:
    """Return Shannon's entropy of probabilities of any shape that sum to 1."""
    positive = probabilities[probabilities > 0]
    return max(0.0, float(-positive @ np.log2(positive)))


def mutual_information(joint: Floats) -> float:
    """Return I(F_A, V) of a joint density. It is 0 if either feature is constant."""
    bits = entropy(joint.sum(axis=1)) + entropy(joint.sum(axis=0)) - entropy(joint)
    return bits if bits > kernels.ROUNDING_BITS else 0.0


def efficiency(joint: Floats) -> float:
    """Eq. 13: the share of the joint entropy that is mutual information, from 0 to 1."""
    bits = mutual_information(joint)
    return bits and bits / entropy(joint)


def fano_bound(information: float, states: int = CELLS) -> float:
    """Eq. 12: the least probability of error in estimating a source with ``states`` equally likely states.

    ``information`` is the mutual information of the two features. A negative bound is returned as 0.
    """
    if states < 2 or not information >= 0:
        raise InvalidInputError(f"need 2 or more states and 0 or more bits, got {states} and {information}")
    return max(1 - (information + 1) / float(np.log2(states)), 0.0)
