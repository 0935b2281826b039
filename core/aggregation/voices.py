"""Comparing the voices of stretches, and of groups of them."""

import numpy as np

from lipline.core.aggregation.stretches import Speech
from lipline.core.arrays import Floats, Ints
from lipline.core.audio.voice import CEPSTRA, LOUDNESS, PITCH

_PRIOR_FRAMES = 60
"""A group's spread is pulled towards the recording's usual one, as if by this many frames."""
_PRIOR = np.diag([1e-6] + [_PRIOR_FRAMES] * CEPSTRA)


class Voices:
    """Each stretch as a Gaussian over cepstra and a pitch, kept as sums so that groups are quick to form."""

    def __init__(self, speech: Speech, descriptors: Floats) -> None:
        count = len(speech.stretches)
        self.moments = np.zeros((count, 1 + CEPSTRA, 1 + CEPSTRA))
        """For each stretch, the sum over its frames of the outer product of (1, cepstra) with itself."""
        self.frames, self._sums = self.moments[:, 0, 0], self.moments[:, 0, 1:]
        self._squares = self.moments[:, 1:, 1:]
        self._pitched, self._pitches = np.zeros(count), np.zeros(count)
        for index, stretch in enumerate(speech.stretches):
            rows = descriptors[stretch.start : stretch.stop][speech.voices[stretch.start : stretch.stop] == 1]
            # The pauses between words hold the room, not the voice.
            rows = rows[rows[:, LOUDNESS] > rows[:, LOUDNESS].max(initial=-99) - 2.8].astype(np.float64)
            cepstra, pitches = rows[:, LOUDNESS + 1 : PITCH], np.sort(rows[rows[:, PITCH] > 0, PITCH])
            self.frames[index], self._pitched[index] = len(rows), len(pitches)
            self._sums[index], self._squares[index] = cepstra.sum(axis=0), cepstra.T @ cepstra
            self._pitches[index] = pitches[len(pitches) // 2] if len(pitches) else 0
        counts = np.maximum(self.frames, 1e-6)[:, None]
        spreads = self._squares - self._sums[:, :, None] * (self._sums / counts)[:, None]
        # In these units the spread within a stretch is, on average, 1 in every direction.
        usual = (spreads.sum(axis=0) + 5 * np.eye(CEPSTRA)) / (self.frames.sum() + 5)
        whitening = np.linalg.inv(np.linalg.cholesky(usual))
        self._sums[:] = self.moments[:, 1:, 0] = self._sums @ whitening.T
        self._squares[:] = whitening @ self._squares @ whitening.T
        self._means = self._sums / counts
        self._spreads = (whitening @ spreads @ whitening.T / counts[:, None]).reshape(count, CEPSTRA**2)
        self._centre = self._sums.sum(axis=0) / max(self.frames.sum(), 1)
        self._kin = speech.kin

    def kinship(self, groups: list[Ints]) -> Floats:
        """Return how alike the speech model found each two groups: summed with the signs, and without."""
        place = {row: number for number, group in enumerate(groups) for row in group.tolist()}
        sums = np.zeros((2, len(groups), len(groups)))
        for row, number in place.items():
            for other, likeness in self._kin[row].items():
                if other in place:
                    sums[0, number, place[other]] += likeness
                    sums[1, number, place[other]] += abs(likeness)
        return sums

    def cues(self, members: Ints, shares: Floats, rows: Ints) -> Floats:
        """Return a row of cues for each of these stretches: how it compares with a group.

        The group holds the given share of each of its members. A member is compared with the others.
        """
        own = np.bincount(members, shares, len(self.frames))[rows]
        inside = np.flatnonzero(own)
        # One version of the group for outsiders, then one without each of the rows that are in it.
        version = np.zeros(len(rows), int)
        version[inside] = 1 + np.arange(len(inside))

        def total(values: Floats) -> Floats:
            whole = np.tensordot(shares, values[members], 1)
            return np.concatenate([whole[None], whole - (own[inside] * values[rows[inside]].T).T])

        frames, pitched = total(self.frames).clip(1e-6), total(self._pitched).clip(1e-6)
        means = total(self._sums) / frames[:, None]
        scatter = total(self._squares) - frames[:, None, None] * means[:, :, None] * means[:, None]
        spreads = (scatter + _PRIOR_FRAMES * np.eye(CEPSTRA)) / (frames + _PRIOR_FRAMES)[:, None, None]
        precisions = np.linalg.inv(spreads)

        apart = self._means[rows] - means[version]
        distance = ((apart @ precisions[0]) * apart).sum(axis=1)
        distance[inside] = np.einsum("ni,nij,nj->n", apart[inside], precisions[1:], apart[inside])
        gains = (np.eye(CEPSTRA) - precisions).reshape(len(frames), -1)
        shape = self._spreads[rows] @ gains[0]
        shape[inside] = (self._spreads[rows[inside]] * gains[1:]).sum(axis=1)
        shape -= np.linalg.slogdet(spreads)[1][version]
        pitch = np.abs(self._pitches[rows] - (total(self._pitched * self._pitches) / pitched)[version])
        pitch_weight = np.minimum(np.minimum(self._pitched[rows], pitched[version]) / 15, 1)
        weight = np.minimum(np.minimum(self.frames[rows], frames[version]) / 30, 1)
        unusual = ((self._means[rows] - self._centre) ** 2).sum(axis=1)

        alike, unlike = np.zeros((2, len(self.frames)))
        for member, share in zip(members.tolist(), shares.tolist(), strict=True):
            for other, likeness in self._kin[member].items():
                (alike if likeness > 0 else unlike)[other] += share * abs(likeness)
        return np.column_stack(
            [
                weight * (np.log(distance + 0.3) - 1.5),
                weight * (np.log((apart**2).sum(axis=1) + 0.3) - 1.5),
                weight * np.arcsinh(shape / 2),
                weight * np.arcsinh((unusual - distance) / 2),
                pitch_weight * (np.minimum(pitch, 3) - 1),
                pitch_weight,
                weight,
                np.log1p(self.frames[rows]),
                np.log1p(np.minimum(frames[version], 300)),
                np.tanh(alike[rows]),
                np.tanh(unlike[rows]),
                (alike[rows] - unlike[rows]) / (alike[rows] + unlike[rows] + 0.3),
            ]
        )


def misfit(moments: Floats) -> Floats:
    """Return -2 log likelihood of each group's frames under its own Gaussian, less a constant a frame."""
    frames = moments[..., 0, 0] + _PRIOR_FRAMES
    # Eliminating the first row takes the mean out, so the other pivots are those of the scatter about it.
    pivots = np.linalg.cholesky(moments + _PRIOR).diagonal(0, -2, -1)[..., 1:]
    return np.asarray(frames * (2 * np.log(pivots).sum(axis=-1) - CEPSTRA * np.log(frames)))
