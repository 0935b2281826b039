"""The cues that a face has from the rest: the other faces, the stretch it is in, and whose voice that is."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from lipline.core.aggregation.alone import alone_cues, matches, sync_cues
from lipline.core.aggregation.case import Case, Face
from lipline.core.aggregation.sightings import showings, sightings, sure_speech
from lipline.core.aggregation.voices import Voices
from lipline.core.aggregation.weighing import Judge, chance
from lipline.core.arrays import Floats
from lipline.core.smoothing import running_mean

_NOBODY = -5.0
"""The log odds that stand for a face that is not there."""
_NEARBY_FRAMES = 1500
_EDGE = 4
_STRETCH_CUES = 19
GROUPS = {"synchrony": slice(0, 5), "voices": slice(11, 19)}
"""The columns that go by the fitted pairs, and those that go by who sounds like whom."""


class Company:
    """What all faces and voices show, after each face has been judged alone."""

    def __init__(self, case: Case, alone: Judge, voice: Judge) -> None:
        self._case = case
        self._alone: list[Floats] = []
        self._sums: list[dict[int, Floats]] = [{} for _ in case.speech.stretches]
        # In each frame the best face's odds, the second best's, and the best face's index.
        self._best, self._second = np.full((2, case.recording.frames), _NOBODY)
        self._leader = np.full(case.recording.frames, -1)
        # In each frame, how many faces look as if they speak, and how many are judged to.
        self._talking = np.zeros((case.recording.frames, 2))
        for number, face in enumerate(case.faces):
            matched = matches(case, face)
            self._alone.append(alone(alone_cues(case, face, matched)).clip(_NOBODY, 6).astype(np.float32))
            self._rank(number, face)
            for index, rows, weights in sightings(case.speech, face):
                sums = weights @ np.column_stack([matched[rows], face.track.speaking[rows]])
                self._sums[index][face.person] = self._sums[index].get(face.person, 0) + sums
        self._shown = showings(case.speech, case.faces, [chance(odds) for odds in self._alone])
        self._voice_odds = self._compare_voices(voice)

    def cues(self) -> Iterator[Floats]:
        """Yield for each face a row of cues a frame."""
        speech, total = self._case.speech, self._case.recording.frames
        for number, (face, odds) in enumerate(zip(self._case.faces, self._alone, strict=True)):
            frames = face.frames(total)
            # Each frame takes the cues of the stretch at that time which the face most likely speaks.
            of_stretch, channel = np.zeros((len(odds), _STRETCH_CUES)), np.zeros(len(odds), int)
            merit = np.full(len(odds), -np.inf)
            for index, rows, _ in sightings(speech, face):
                cues, stretch = self._stretch_cues(index, face.person), speech.stretches[index]
                wider = face.rows(stretch.start - _EDGE, stretch.stop + _EDGE)
                own = np.full(wider.stop - wider.start, cues[5] + cues[11] - cues[12] - 100)
                own[rows.start - wider.start : rows.stop - wider.start] += 100
                better = wider.start + np.flatnonzero(own > merit[wider])
                of_stretch[better], channel[better] = cues, stretch.channel
                merit[wider] = np.maximum(merit[wider], own)
            rival = np.where(self._leader[frames] == number, self._second[frames], self._best[frames])
            channels = speech.channels[frames].sum(axis=1)
            heard = channels.clip(0, 1)
            talks = self._talks(number, face)
            # A voice that no other mouth accounts for is likely this one's, however poorly it can be matched.
            spare = (running_mean(channels, 6)[:, None] - self._talking[frames] + talks).clip(-1, 1.5)
            of_frame = [
                *spare.T,
                *(spare.clip(0, 1) * talks[:, :1]).T,
                running_mean(channels - heard, 6) * talks[:, 0],
                odds / 2,
                running_mean(odds, 6) / 2,
                running_mean(odds, 20) / 2,
                running_mean(face.track.speaking.astype(np.float32), 4) / 2,
                rival / 2,
                running_mean(rival, 12) / 2,
                speech.channels[frames, channel] * np.isfinite(merit),
                merit > -50,
                heard,
                running_mean(heard, 4),
                running_mean(channels - heard, 3),
            ]
            yield np.column_stack([of_stretch, *of_frame])

    def _rank(self, number: int, face: Face) -> None:
        frames, odds = face.frames(self._case.recording.frames), running_mean(self._alone[number], 3)
        best = self._best[frames]
        self._second[frames] = np.maximum(self._second[frames], np.minimum(best, odds))
        self._leader[frames[odds > best]] = number
        self._best[frames] = np.maximum(best, odds)
        self._talking[frames] += self._talks(number, face)

    def _talks(self, number: int, face: Face) -> Floats:
        return running_mean(chance(np.column_stack([face.track.speaking, self._alone[number]])), 6)

    def _compare_voices(self, judge: Judge) -> list[dict[int, float]]:
        """Return for each stretch the log odds that it has the voice of each person near it."""
        speech = self._case.speech
        voices = Voices(speech, self._case.recording.voice)
        starts = np.array([stretch.start for stretch in speech.stretches])
        seen_in = defaultdict(list)
        for index, people in enumerate(self._shown):
            for person in people:
                seen_in[person].append(index)
        odds: list[dict[int, float]] = [{} for _ in speech.stretches]
        for person, (members, shares) in sure_speech(speech, self._shown).items():
            low, high = np.searchsorted(starts[members], [starts - _NEARBY_FRAMES, starts + _NEARBY_FRAMES])
            rows = np.union1d(np.flatnonzero(high > low), seen_in[person])
            # A voice that is known from this one stretch alone cannot vouch for it.
            rows = rows[(rows != members[0]) | (len(members) > 1)]
            for row, value in zip(
                rows.tolist(), judge(voices.cues(members, shares, rows)).tolist(), strict=True
            ):
                odds[row][person] = value
        return odds

    def _stretch_cues(self, index: int, person: int) -> Floats:
        stretch, showing = self._case.speech.stretches[index], self._shown[index][person]
        sums = self._sums[index][person]
        rivals = [other for other in self._shown[index] if other != person]
        alike, unlike = defaultdict[int, float](float), 0.0
        pooled = sums[:-1].copy()
        for other, likeness in self._case.speech.kin[index].items():
            if likeness > 0:
                for someone, theirs in self._shown[other].items():
                    alike[someone] += likeness * theirs.claim
                if person in self._sums[other]:
                    pooled += likeness * self._sums[other][person][:-1]
            elif person in self._shown[other]:
                unlike -= likeness * max(self._shown[other][person].claim, 0)
        voice = self._voice_odds[index]
        other_voices = [odds for someone, odds in voice.items() if someone != person]
        return np.array(
            [
                *sync_cues(sums[:-1]),
                sync_cues(pooled)[2],
                np.arcsinh(max((self._sums[index][other][0] for other in rivals), default=0) / 3),
                4 * showing.chance - 2,
                sums[-1] / (showing.weight + 1) / 2,
                np.log((showing.weight + 1) / 25),
                showing.frames / (stretch.stop - stretch.start),
                np.arcsinh(2 * max((self._shown[index][other].claim for other in rivals), default=0)),
                max((self._shown[index][other].chance for other in rivals), default=0),
                np.arcsinh(alike.pop(person, 0)),
                np.arcsinh(unlike),
                np.arcsinh(max([0, *alike.values()])),
                np.clip(voice.get(person, 0), -6, 6) / 3,
                chance(np.array(voice.get(person, 0.0))) - 0.5,
                person in voice,
                np.clip(max(other_voices, default=-3), -3, 6) / 3,
                bool(other_voices),
            ],
            np.float64,
        )
