"""How far each track's sound is from its lips. Each tile of a video call has an offset of its own."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipline.core.aggregation.recording import Track
from lipline.core.arrays import Floats, Ints
from lipline.core.sync import MAX_OFFSET

SECTION = 500
"""Frames for which an offset is taken to hold."""
_BLOCK = 25
_OFFSETS = np.arange(-MAX_OFFSET, MAX_OFFSET + 1)
_USUAL = np.exp(-0.5 * (_OFFSETS / 2.2) ** 2)
_PRIOR = 0.97 * _USUAL / _USUAL.sum() + 0.03 / len(_OFFSETS)
# The networks are surer of themselves than they should be on people that they have not seen.
_TRUST = 0.7


@dataclass(slots=True)
class Alignment:
    """A track's offset in frames, positive where the sound is late, for each SECTION of it."""

    offsets: Ints
    sureness: Floats
    """The probability that each offset is right to within a frame."""
    proof: float
    """The log odds that the track's person is ever in step with the sound."""
    usual: int
    """The offset at which most of the track's speech lies."""


def products(track: Track, start: int, stop: int, padded_sound: Floats) -> Floats:
    """Return shape (frames, offsets): in each of these rows of a track, how well each offset matches.

    ``padded_sound`` has MAX_OFFSET more frames at each end than the recording.
    """
    mouth = track.mouth[start:stop].astype(np.float32)
    near = padded_sound[track.first + start : track.first + start + len(mouth) + 2 * MAX_OFFSET]
    return np.asarray((mouth[:, None] @ sliding_window_view(near, len(_OFFSETS), axis=0))[:, 0])


def align(tracks: list[Track], people: Ints, padded_sound: Floats) -> list[Alignment]:
    """Find each section's offset from its own evidence, its person's and the whole recording's."""
    likelihoods = [
        np.array([_likelihood(track, at, padded_sound) for at in range(0, len(track.boxes), SECTION)])
        for track in tracks
    ]
    # A section may have an offset all its own, so its vote on the others' is limited.
    votes = [np.log(0.8 * _blur(_posterior(each, _PRIOR)) / _blur(_PRIOR) + 0.2) for each in likelihoods]
    by_person = np.zeros((people.max(initial=-1) + 1, len(_OFFSETS)))
    proofs = by_person.copy()
    for person, own_votes, own in zip(people, votes, likelihoods, strict=True):
        by_person[person] += own_votes.sum(axis=0)
        proofs[person] += own.sum(axis=0)
    overall = by_person.sum(axis=0)
    alignments = []
    for person, own_votes, own in zip(people, votes, likelihoods, strict=True):
        of_person, of_all = (_blur(_posterior(v - own_votes, _PRIOR)) for v in (by_person[person], overall))
        # What little is known of a person says nothing against what the whole recording shows.
        known = min(float(np.abs(by_person[person] - own_votes).max()) / 4, 0.6)
        posterior = _posterior(own, 0.1 * _PRIOR + known * of_person + (0.9 - known) * of_all)
        offsets = posterior.argmax(axis=1)
        near = np.abs(np.arange(len(_OFFSETS)) - offsets[:, None]) <= 1
        proof = float(np.logaddexp.reduce(proofs[person] + np.log(_PRIOR)))
        usual = int(_OFFSETS[offsets[own[np.arange(len(own)), offsets].argmax()]])
        alignments.append(Alignment(_OFFSETS[offsets], (posterior * near).sum(axis=1), proof, usual))
    return alignments


def _likelihood(track: Track, start: int, padded_sound: Floats) -> Floats:
    """The log likelihood of each offset, if the face speaks in some seconds of the section and not others."""
    matches = products(track, start, start + SECTION, padded_sound)
    blocks = _TRUST * np.add.reduceat(matches, np.arange(0, len(matches), _BLOCK), dtype=np.float64)
    ratios = blocks - np.median(np.abs(blocks), axis=1, keepdims=True) ** 2 / (2 * 0.6745**2)
    return np.asarray(np.logaddexp(ratios, 0).sum(axis=0) - len(ratios) * np.log(2))


def _posterior(log_likelihood: Floats, prior: Floats) -> Floats:
    odds = prior * np.exp(log_likelihood - log_likelihood.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _blur(shares: Floats) -> Floats:
    return np.asarray(0.6 * shares + 0.2 * (np.roll(shares, 1, axis=-1) + np.roll(shares, -1, axis=-1)))
