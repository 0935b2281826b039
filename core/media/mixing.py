"""Mixing channels down to one without losing the speech, however they were wired."""

import numpy as np
from av import AudioFrame

from lipline.core.arrays import Floats

_OPPOSED = -0.5
_BLOCKS_A_SECOND = 25


def mix_down(frame: AudioFrame) -> Floats:
    """Return the mean of a frame's channels, as float32 from -1 to 1.

    A channel wired in reverse is turned over, since it would cancel the others. One that carries only
    timecode or a line-up tone is left out, since it would drown them.
    """
    channels = _channels(frame)
    if len(channels) == 1:
        return np.asarray(channels[0])
    products = channels @ channels.T
    weights = np.zeros(len(channels), np.float32)
    for channel in np.flatnonzero(~is_steady(channels, frame.sample_rate)):
        scale = np.sqrt(max(weights @ products @ weights, 0) * products[channel, channel])
        weights[channel] = -1 if weights @ products[channel] < _OPPOSED * scale else 1
    if not weights.any():
        weights[:] = 1
    return (weights / np.count_nonzero(weights)) @ channels


def is_steady(channels: Floats, sample_rate: int) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
    """Tell for each row of samples whether its loudness never changes, which no speech manages."""
    block = max(sample_rate // _BLOCKS_A_SECOND, 1)
    count = channels.shape[1] // block
    if count < 5:
        return np.zeros(len(channels), np.bool_)
    blocks = channels[:, : count * block].reshape(len(channels), count, block)
    energy = np.einsum("cbs,cbs->cb", blocks, blocks)
    low, high = np.sort(energy)[:, [count // 10, -1]].T
    return np.asarray(high <= 1.2 * low)


def _channels(frame: AudioFrame) -> Floats:
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(-1, frame.layout.nb_channels).T
    if samples.dtype.kind == "f":
        # Damaged packets can decode to anything.
        floats = np.clip(samples, -4, 4).astype(np.float32, order="C", copy=False)
        floats[np.isnan(floats)] = 0
        return floats
    half = 2.0 ** (8 * samples.itemsize - 1)
    return samples.astype(np.float32, order="C") / np.float32(half) - np.float32(samples.dtype.kind == "u")
