"""The aggregator's steps, in order."""

import numpy as np

from lipline.core.aggregation.attribution import NOBODY, attribute
from lipline.core.aggregation.case import Case
from lipline.core.aggregation.sightings import showings
from lipline.core.aggregation.speakers import unite
from lipline.core.aggregation.stretches import find_speech
from lipline.core.aggregation.together import Company
from lipline.core.aggregation.turns import build_timeline
from lipline.core.aggregation.voices import Voices
from lipline.core.aggregation.weighing import Weighing, chance
from lipline.core.arrays import Floats
from lipline.core.audio.voice import LOUDNESS
from lipline.core.results import Timeline
from lipline.core.settings import Settings
from lipline.core.smoothing import running_mean, runs

_PAPER_CHANCES = 0.1, 0.9
"""The paper's rule says only yes or no."""
_CLEAR_FRAMES = 12
_STRICTER = (0.0, 1.0, 2.0, 3.0, 5.0)


def decide(case: Case, weighing: Weighing, settings: Settings, duration_ms: int) -> Timeline:
    """Decide which faces speak, then whose the rest of the speech is, then who is one person."""
    total = case.recording.frames
    if settings.method == "paper":
        chances = [
            np.take(_PAPER_CHANCES, (face.track.speaking > 0) & (case.speech.voices[face.frames(total)] > 0))
            for face in case.faces
        ]
    else:
        company = Company(case, weighing.alone, weighing.voice)
        chances = [
            chance(running_mean(weighing.together(cues), 1)).astype(np.float32) for cues in company.cues()
        ]
    # Nobody speaks where nothing is heard, whatever their lips do.
    near_speech = running_mean(case.speech.channels.sum(axis=1), 4) > 0.03
    chances = [own * near_speech[face.frames(total)] for face, own in zip(case.faces, chances, strict=True)]

    speech = find_speech(
        case.recording.listenings, case.recording.voice[:, LOUDNESS], _handovers(case, chances)
    )
    shown, voices = showings(speech, case.faces, chances), Voices(speech, case.recording.voice)
    for strictness in _STRICTER:
        attribution = attribute(speech, shown, voices, weighing.voice, case.people, strictness)
        if len(set(attribution.owners.tolist()) - {NOBODY}) >= (settings.speakers or 0):
            break
    speaker_of = unite(case, attribution, voices, weighing.voice, settings.speakers)
    return build_timeline(case, chances, speech, attribution, speaker_of, duration_ms)


def _handovers(case: Case, chances: list[Floats]) -> list[int]:
    """Return the frames at which a face plainly starts or stops speaking: a change that the ear may miss."""
    frames = []
    for face, own in zip(case.faces, chances, strict=True):
        for start, stop in runs(own >= 0.5):
            if stop - start >= _CLEAR_FRAMES:
                before, after = own[max(start - _CLEAR_FRAMES, 0) : start], own[stop : stop + _CLEAR_FRAMES]
                for edge, beside in ((start, before), (stop, after)):
                    if len(beside) == _CLEAR_FRAMES and beside.mean() < 0.25:
                        frames.append(face.start + edge)
    return sorted(frames)
