"""Cutting the speech into stretches of one voice, and noting which of them the speech model found alike."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from lipline.core.arrays import Floats, Ints
from lipline.core.audio.speech import VOICES
from lipline.core.evidence import Listening
from lipline.core.smoothing import running_mean, runs

MAX_FRAMES = 90
"""Longer speech is cut at a quiet moment, since the model misses some changes of speaker."""
_MIN_FRAMES, _MIN_BROKEN, _MIN_PART = 3, 10, 25
_ORDERS = np.array(list(permutations(range(VOICES))))


@dataclass(frozen=True, slots=True)
class Stretch:
    """Frames in which one voice speaks without a break."""

    start: int
    stop: int
    channel: int


@dataclass(slots=True)
class Speech:
    """When speech is heard, whoever makes it."""

    channels: Floats
    """Shape (frames, VOICES). A channel holds one voice at a time, but not the same one throughout."""
    voices: Ints
    """How many speak in each frame."""
    stretches: list[Stretch]
    """In order of their starts."""
    kin: list[dict[int, float]]
    """For each stretch, those heard within ten seconds of it: from 1, the same voice, to -1, another."""

    def within(self, start: int, stop: int) -> list[int]:
        """Return the stretches that have frames in this span."""
        low, high = (
            bisect_left(self.stretches, at, key=lambda s: s.start) for at in (start - MAX_FRAMES, stop)
        )
        return [index for index in range(low, high) if self.stretches[index].stop > start]


def find_speech(listenings: list[Listening], loudness: Floats, breaks: Sequence[int] = ()) -> Speech:
    """Join the listenings into stretches, which also end at sorted ``breaks`` well inside one."""
    channels = _stitch(listenings, len(loudness))
    # How many speak is surer than who does: two listenings may each give a voice to another channel.
    wanted = np.minimum(np.round(channels.sum(axis=1)), 2)
    ranks = np.argsort(np.argsort(-running_mean(channels, 1), axis=1, kind="stable"), axis=1)
    active = ranks < wanted[:, None]
    quietness = -running_mean(loudness, 2)
    stretches = [
        Stretch(*part, channel)
        for channel in range(VOICES)
        for start, stop in runs(active[:, channel])
        if stop - start >= _MIN_FRAMES
        for unbroken in _unbroken(start, stop, breaks)
        for part in _parts(*unbroken, quietness)
    ]
    stretches.sort(key=lambda stretch: (stretch.start, stretch.channel))
    voices = np.zeros(len(loudness), np.int8)
    for stretch in stretches:
        voices[stretch.start : stretch.stop] += 1
    speech = Speech(channels, voices, stretches, [])
    speech.kin = _kin(speech, listenings)
    return speech


def _stitch(listenings: list[Listening], frames: int) -> Floats:
    totals, weights = np.zeros((frames, VOICES)), np.full(frames, 1e-9)
    for listening in listenings:
        span = slice(listening.first, listening.first + len(listening.voices))
        agreement = totals[span].T @ listening.voices
        order = _ORDERS[agreement[np.arange(VOICES), _ORDERS].sum(axis=1).argmax()]
        taper = np.hamming(len(listening.voices))
        totals[span] += listening.voices[:, order] * taper[:, None]
        weights[span] += taper
    return np.asarray(totals / weights[:, None], np.float32)


def _unbroken(start: int, stop: int, breaks: Sequence[int]) -> list[tuple[int, int]]:
    edges = [start]
    for frame in breaks[bisect_left(breaks, start) : bisect_left(breaks, stop - _MIN_BROKEN)]:
        if frame - edges[-1] >= _MIN_BROKEN:
            edges.append(frame)
    return list(pairwise([*edges, stop]))


def _parts(start: int, stop: int, quietness: Floats) -> list[tuple[int, int]]:
    parts = []
    while stop - start > MAX_FRAMES:
        low, high = start + _MIN_PART, min(start + MAX_FRAMES, stop - _MIN_PART)
        cut = low + int(quietness[low:high].argmax())
        parts.append((start, cut))
        start = cut
    return [*parts, (start, stop)]


def _kin(speech: Speech, listenings: list[Listening]) -> list[dict[int, float]]:
    votes: list[defaultdict[int, list[float]]] = [defaultdict(list) for _ in speech.stretches]
    for listening in listenings:
        first, stop = listening.first, listening.first + len(listening.voices)
        heard = speech.within(first, stop)
        shares, sureness = np.zeros((len(heard), VOICES)), np.zeros(len(heard))
        for row, index in enumerate(heard):
            stretch = speech.stretches[index]
            low, high = max(stretch.start, first), min(stretch.stop, stop)
            # Overlapped frames hold two voices, and so say little of which is this stretch's.
            weights = np.where(speech.voices[low:high] == 1, 1.0, 0.05)
            amounts = weights @ listening.voices[low - first : high - first]
            shares[row], sureness[row] = amounts / (amounts.sum() + 1e-9), min(amounts.sum() / 20, 1)
        likeness = (2 * shares @ shares.T - 1) * np.minimum.outer(sureness, sureness)
        for index, row_values in zip(heard, likeness.tolist(), strict=True):
            for other, value in zip(heard, row_values, strict=True):
                if other != index:
                    votes[index][other].append(value)
    kin = [{other: sum(values) / len(values) for other, values in own.items()} for own in votes]
    for index, stretch in enumerate(speech.stretches):
        for other in speech.within(stretch.start + _MIN_FRAMES, stretch.stop - _MIN_FRAMES):
            if other != index:
                kin[index][other] = kin[other][index] = -1.0
    return kin
