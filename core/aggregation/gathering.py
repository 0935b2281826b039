"""Gathering stretches into voices, the likest pair of groups first.

Growing one voice at a time does far worse: a voice that has taken in one stranger then suits them all.
"""

import numpy as np

from lipline.core.aggregation.voices import Voices, misfit
from lipline.core.arrays import Ints

MAX_VOICES = 100
_BLOCK, _PART_MARGIN = 48, 0.35
"""More groups are gathered in halves first, where only sure pairs join, since the rest may decide better."""
# One model for two groups fits worse than one each. For one voice that loss is up to this much a frame
# at this many frames, and falls with that power of them, since a few words hold only a few of its sounds.
_ALLOWED_LOSS, _AT_FRAMES, _FALL = 8.3, 50, 0.3
_TELLING_FRAMES = 10
"""With fewer, as in crosstalk, the sound counts for less and the speech model decides."""
_KIN_WEIGHT = 0.25
_LEAD_WEIGHT, _UNHEARD_FRAMES = 0.7, 750
"""Where one voice does most of the talking, an odd stretch is likelier to be theirs than a stranger's."""


def gather(voices: Voices, groups: list[Ints], margin: float) -> list[Ints]:
    """Join groups of stretches, and return the MAX_VOICES that say most. A margin over 0 joins fewer."""
    if len(groups) > _BLOCK:
        halves = groups[: len(groups) // 2], groups[len(groups) // 2 :]
        groups = [group for half in halves for group in gather(voices, half, max(margin, _PART_MARGIN))]
    joined = _join(voices, groups, margin) if len(groups) > 1 else groups
    return sorted(joined, key=lambda group: -voices.frames[group].sum())[:MAX_VOICES]


def _join(voices: Voices, groups: list[Ints], margin: float) -> list[Ints]:
    moments = np.array([voices.moments[group].sum(axis=0) for group in groups])
    misfits, kinship = misfit(moments), voices.kinship(groups)
    merits, left = np.full((len(groups), len(groups)), -np.inf), dict(enumerate(groups))
    spoken = voices.frames.sum() + _UNHEARD_FRAMES

    def compare(one: int, others: list[int]) -> None:
        own, theirs = moments[one, 0, 0].clip(0.1), moments[others, 0, 0].clip(0.1)
        frames = own * theirs / (own + theirs)
        loss = (misfit(moments[one] + moments[others]) - misfits[one] - misfits[others]) / frames
        by_sound = np.log(_ALLOWED_LOSS * (_AT_FRAMES / frames) ** _FALL / loss.clip(1e-3))
        votes, voters = kinship[:, one, others]
        merits[one, others] = merits[others, one] = (
            by_sound * np.minimum(frames / _TELLING_FRAMES, 1)
            + _KIN_WEIGHT * votes / (voters + 1)
            + _LEAD_WEIGHT * np.abs(own - theirs) / spoken
        )

    for one in range(1, len(groups)):
        compare(one, list(range(one)))
    while merits.max() > margin:
        kept, gone = divmod(int(merits.argmax()), len(groups))
        left[kept] = np.concatenate([left[kept], left.pop(gone)])
        moments[kept] += moments[gone]
        misfits[kept] = misfit(moments[kept])
        kinship[:, kept] += kinship[:, gone]
        kinship[:, :, kept] += kinship[:, :, gone]
        merits[gone] = merits[:, gone] = -np.inf
        compare(kept, [other for other in left if other != kept])
    return list(left.values())
