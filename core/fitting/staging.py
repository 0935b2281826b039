"""Staging conversations from clips of one speaker each, so that the truth is known by construction."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import fftconvolve

from lipline.core.arrays import Flags, Floats, Pixels
from lipline.core.faces.watching import WatchedFace
from lipline.core.fitting.augment import degrade, reframe
from lipline.core.fitting.footage import Footage, LabelledFace
from lipline.core.fitting.lessons import between
from lipline.core.span import SAMPLE_RATE, SAMPLES_PER_FRAME

MIN_CLIP_FRAMES = 70
_MAX_CLIP_FRAMES = 220
_BLEND = 4


@dataclass(slots=True)
class Staged:
    """A made-up recording. Its faces' patches are cut as the network takes them."""

    kind: str
    samples: Floats
    faces: list[LabelledFace]
    speaking: Flags
    """Shape (frames, actors)."""


@dataclass(slots=True)
class _Actor:
    face: LabelledFace
    samples: Floats
    lines: list[tuple[int, int, int]]
    """For each: its first and last-but-one frame in the clip, and its first frame on the stage."""


def castable(footage: list[Footage]) -> list[Footage]:
    """Return one clip of each person who has a long enough one."""
    clips = [v for v in footage if v.is_solo and v.faces and len(v.faces[0].labels) >= MIN_CLIP_FRAMES]
    return list({clip.group: clip for clip in clips}.values())


def stage(clips: list[Footage], rng: Generator) -> Staged:
    """Stage two to four of the clips' people: in tiles or in single shots, some perhaps never seen."""
    count = min(int(rng.integers(2, 5)), len(clips))
    actors = [_actor(clips[index], rng) for index in rng.choice(len(clips), count, replace=False)]
    is_edited, is_rough = rng.random() < 0.45, rng.random() < 0.3
    # Lips that move to no sound are rare in rough footage, and could not be told from speech there.
    mouthing = rng.random() < (0.12 if is_rough else 0.5)
    overlapping, deepest = rng.random() < 0.3, rng.choice([25, 90])
    seen = count - int(rng.integers(0, count // 2 + 1) if rng.random() < (0.7 if is_edited else 0.15) else 0)

    frames = int(rng.integers(3, 20))
    waiting = [(actor, line) for actor in actors for line in actor.lines]
    waiting.sort(key=lambda item: item[0].lines.index(item[1]) + rng.uniform(0, 1.2))
    free_from = dict.fromkeys(map(id, actors), 0)
    for actor, line in waiting:
        gap = rng.integers(-deepest, -4) if overlapping and rng.random() < 0.8 else rng.integers(0, 18)
        start = max(frames + int(gap), free_from[id(actor)], 3)
        actor.lines[actor.lines.index(line)] = (line[0], line[1], start)
        free_from[id(actor)] = start + line[1] - line[0]
        frames = max(frames, free_from[id(actor)])

    speaking = np.zeros((frames, count), bool)
    for number, actor in enumerate(actors):
        for low, high, start in actor.lines:
            speaking[start : start + high - low, number] = actor.face.labels[low:high] > 0
    shots = _edit(actors[:seen], speaking, rng) if is_edited else [(n, 0, frames) for n in range(seen)]
    films = [_film(actor, frames, mouthing and rng.random() < 0.9, is_rough, rng) for actor in actors[:seen]]
    faces = []
    for number, start, stop in shots:
        (patches, height), source = films[number], actors[number].face.watched
        boxes = [np.array([0, 0, 0.75 * height, height]) + 300 * number] * (stop - start)
        clarity = [float(np.mean(source.clarity)) - is_rough * rng.uniform(0, 0.1)] * (stop - start)
        watched = WatchedFace(start, boxes, clarity, portrait=source.portrait)
        faces.append(LabelledFace(watched, patches[start:stop], speaking[start:stop, number].astype(int)))
    kind = " ".join(
        [
            "edited" if is_edited else "tiles",
            *["mouthing"] * mouthing,
            *["overlap"] * overlapping,
            *["rough"] * is_rough,
        ]
    )
    return Staged(kind, _mix(actors, frames, is_rough, rng), faces, speaking)


def _actor(clip: Footage, rng: Generator) -> _Actor:
    face = clip.faces[0]
    samples = clip.samples[face.watched.first * SAMPLES_PER_FRAME :][: len(face.labels) * SAMPLES_PER_FRAME]
    samples = samples.reshape(-1, SAMPLES_PER_FRAME) / (samples.std() + 1e-9)
    loudness = gaussian_filter1d(samples.std(axis=1), 1)
    start = int(rng.integers(0, max(len(samples) - _MAX_CLIP_FRAMES, 0) + 1))
    end, lines = min(start + _MAX_CLIP_FRAMES, len(samples)), []
    while start < end:
        aim = start + int(rng.uniform(15, min(100, 0.65 * len(samples))))
        stop = end if aim > end - 20 else aim - 5 + int(loudness[aim - 5 : aim + 10].argmin())
        lines.append((start, stop, -1))
        start = stop
    return _Actor(face, samples, lines)


def _edit(actors: list[_Actor], speaking: Flags, rng: Generator) -> list[tuple[int, int, int]]:
    """Return who is shown from which frame to which: mostly the speaker, cut on a line or within one."""
    patience = rng.choice([0.0, 0.0, 0.6, 0.85])
    starts = [start for actor in actors for _, _, start in actor.lines]
    wanted = sorted([*starts, *rng.integers(0, len(speaking), len(speaking) // 120).tolist()])
    cuts = [0]
    for frame in wanted:
        if cuts[-1] + 12 <= frame <= len(speaking) - 12 and rng.random() >= patience:
            cuts.append(frame)
    shots: list[tuple[int, int, int]] = []
    for start, stop in zip(cuts, [*cuts[1:], len(speaking)], strict=True):
        talk = speaking[start:stop, : len(actors)].sum(axis=0)
        shown = int(talk.argmax() if talk.any() and rng.random() < 0.75 else rng.integers(len(actors)))
        shots.append((shown, shots.pop()[1] if shots and shots[-1][0] == shown else start, stop))
    return shots


def _film(actor: _Actor, frames: int, mouthing: bool, is_rough: bool, rng: Generator) -> tuple[Pixels, float]:
    """Return an actor's patches through the whole scene, and their face's height in pixels."""
    patches, steps = actor.face.patches, np.arange(frames)
    at = np.zeros(frames)
    own = np.zeros(frames, bool)
    for low, high, start in actor.lines:
        at[start:], own[start : start + high - low] = high - 1, True
        at[start : start + high - low] = np.arange(low, high)
    at[: actor.lines[0][2]] = actor.lines[0][0]
    if mouthing:
        # Forwards, as real lips move, from a place that does not fall in step with their own lines.
        idle = (steps + rng.integers(len(patches))) % len(patches)
    else:
        idle = at + rng.uniform(0, 1.5) * np.sin(steps / rng.uniform(5, 12))
    share = gaussian_filter1d(own.astype(np.float32), _BLEND / 3)
    share = np.where(own, 1, 2 * share).clip(0, 1)[:, None, None]
    lag = rng.choice([-2, -1, 0, 0, 0, 1, 2])
    mixed = share * between(patches, at) + (1 - share) * between(patches, idle)
    wide = mixed.round().astype(np.uint8)[(steps + lag).clip(0, frames - 1)]
    if is_rough:
        return degrade(reframe(wide, rng, shake=rng.uniform(0, 0.6)), rng), rng.uniform(35, 200)
    return reframe(wide), rng.uniform(60, 300)


def _mix(actors: list[_Actor], frames: int, is_rough: bool, rng: Generator) -> Floats:
    # Each clip has a room and a microphone of its own, which would tell its voice too easily.
    evenness = rng.choice([0.0, 0.5, 0.9])
    tones = [_tone(actor.samples) for actor in actors]
    mixed = np.zeros(frames * SAMPLES_PER_FRAME)
    for actor, tone in zip(actors, tones, strict=True):
        gain = 10 ** rng.uniform(-0.25, 0.25)
        for low, high, start in actor.lines:
            # People turn their heads and raise their voices between lines.
            change = gaussian_filter1d(rng.normal(0, rng.uniform(0, 1.5), len(tone)), 25)
            response = np.fft.fftshift(
                np.fft.irfft(np.exp(evenness * (np.mean(tones, axis=0) - tone) + change))
            )
            line = fftconvolve(actor.samples[low:high].ravel(), response * np.hanning(len(response)), "same")
            mixed[start * SAMPLES_PER_FRAME :][: len(line)] += gain * line
    if is_rough:
        echo = rng.normal(size=SAMPLE_RATE // 4) * np.exp(
            -np.arange(SAMPLE_RATE // 4) / rng.uniform(300, 900)
        )
        mixed += fftconvolve(mixed, echo / np.linalg.norm(echo))[: len(mixed)] * rng.uniform(0, 0.6)
    noise = gaussian_filter1d(rng.normal(size=len(mixed)), rng.uniform(0.3, 3))
    level = 10 ** (rng.uniform(-1.6, -0.6) if is_rough else rng.uniform(-2.2, -1.4))
    return np.asarray(0.05 * (mixed / mixed.std() + level * noise / noise.std()), np.float32)


def _tone(frames: Floats) -> Floats:
    power = (np.abs(np.fft.rfft(frames * np.hanning(SAMPLES_PER_FRAME))) ** 2).mean(axis=0)
    return np.asarray(gaussian_filter1d(np.log(power + 1e-5 * power.mean()), 10) / 2)
