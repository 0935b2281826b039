"""Random changes that make a few minutes of footage stand for the untidy rest of the world."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from lipline.core.arrays import Floats, Pixels
from lipline.core.audio.spectrum import BANDS
from lipline.core.fitting.footage import WIDE_SIDE, WIDE_ZOOM
from lipline.core.sync.inputs import SIDE


def reframe(wide: Pixels, rng: Generator | None = None, *, shake: float = 0.0) -> Pixels:
    """Cut the network's patches out of wide ones: as in use, or with ``rng`` moved, turned and mirrored."""
    # Columns: x, y, angle, log scale.
    poses = np.zeros((len(wide), 4))
    stretch = np.eye(2)
    if rng is not None:
        spread = np.array([1.6, 1.3, 0.1, 0.08])
        wander = gaussian_filter1d(rng.normal(size=poses.shape), rng.uniform(1.5, 5), axis=0, mode="wrap")
        poses += spread * (rng.normal(size=4) + shake * wander / (wander.std() + 1e-9))
        stretch = np.array([[rng.choice((-1, 1)) * rng.uniform(0.88, 1.2), rng.normal(0, 0.06)], [0, 1]])
    cosine, sine = np.cos(poses[:, 2]), np.sin(poses[:, 2])
    turns = np.array([[cosine, -sine], [sine, cosine]]).transpose(2, 0, 1) @ stretch
    turns *= WIDE_ZOOM * np.exp(poses[:, 3, None, None])
    shifts = (WIDE_SIDE - 1) / 2 + poses[:, :2] - turns.sum(axis=2) * (SIDE - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.array(
        [
            cv2.warpAffine(patch, warp, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for patch, warp in zip(wide, np.dstack([turns, shifts]), strict=True)
        ]
    )


def degrade(patches: Pixels, rng: Generator) -> Pixels:
    """Blur, relight and partly cover patches, and add noise."""
    # All frames as one tall image, so that each step is one call.
    tall = patches.reshape(-1, SIDE).astype(np.float32) / 255
    if rng.random() < 0.5:
        cv2.GaussianBlur(tall, (0, 0), rng.uniform(0.4, 1.5), tall)
    frames = (tall ** np.float32(np.exp(rng.normal(0, 0.35)))).reshape(patches.shape)
    ramp = np.linspace(-1, 1, SIDE)
    light = rng.uniform(0.25, 1.1) * np.exp(rng.normal(0, 0.4) * ramp + rng.normal(0, 0.2) * ramp[:, None])
    frames *= (255 * light).astype(np.float32)
    if rng.random() < 0.25:
        # A hand, a microphone, or the background beside a profile.
        x, y, width, height = rng.integers((-6, 8, 6, 8), (SIDE - 4, SIDE - 4, 14, 24))
        frames[:, y : y + height, max(x, 0) : x + width] = rng.uniform(0, 1.5) * frames.mean()
    if rng.random() < 0.5:
        frames += rng.standard_normal(frames.shape, np.float32) * np.float32(rng.uniform(0.2, 1.5))
    return np.asarray(frames.clip(0, 255), np.uint8)


def disturb(power: Floats, other: Floats, rng: Generator) -> Floats:
    """Change a mel spectrum's voice and room, and mix in noise, music or the ``other`` voice."""
    bands = np.arange(BANDS)
    warped = np.clip(bands * rng.uniform(0.92, 1.08) + rng.uniform(-1, 1), 0, BANDS - 1.001)
    lower = warped.astype(int)
    power = power[:, lower] * (1 - warped % 1) + power[:, lower + 1] * (warped % 1)
    power = power / (power.mean() + 1e-12)
    if rng.random() < 0.25:
        power += other / (other.mean() + 1e-12) * 10 ** rng.uniform(-1.5, 0.1)
    if rng.random() < 0.4:
        decay = rng.uniform(0.6, 0.9)
        power += lfilter([1 - decay], [1, -decay], power, axis=0) * 10 ** rng.uniform(-1.5, 0)
    if rng.random() < 0.5:
        tone = np.exp(gaussian_filter1d(rng.normal(0, 4, BANDS), 4)) * power.mean(axis=0) ** 0.7
        power += tone * rng.gamma(4, 0.25, power.shape) * 10 ** rng.uniform(-2.5, -0.4)
    if rng.random() < 0.2:
        beat = int(rng.integers(12, 60))
        chords = np.exp(rng.normal(0, 1.5, (len(power) // beat + 1, BANDS))) * power.mean(axis=0)
        fading = np.exp(-(np.arange(len(power)) % beat) / rng.uniform(5, 60))[:, None]
        power += chords.repeat(beat, axis=0)[: len(power)] * fading * 10 ** rng.uniform(-2, -0.5)
    power *= np.exp(gaussian_filter1d(rng.normal(0, 4, BANDS), 5))
    if rng.random() < 0.15:
        power[:, rng.integers(28, 34) :] *= 1e-5  # A telephone line, or sound at 8 kHz.
    return np.asarray(power)
