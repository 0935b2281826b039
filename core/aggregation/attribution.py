"""Giving each stretch of speech to a speaker: by sight where possible, else by voice."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from lipline.core.aggregation.gathering import gather
from lipline.core.aggregation.sightings import Showing
from lipline.core.aggregation.stretches import Speech, Stretch
from lipline.core.aggregation.voices import Voices
from lipline.core.aggregation.weighing import Judge, log_odds
from lipline.core.arrays import Floats, Ints

NOBODY = -1
_MIN_TELLING_FRAMES, _MIN_UNSEEN_FRAMES = 15, 35
_STRANGER = -0.5
"""The log odds that a voice must beat to be taken for a known one rather than a new one."""
_SURE_VOICE = 2.0
_MARGIN_PER_ODDS = 0.2
_FAR_FRAMES, _FAR_COST = 3000, 1.5


@dataclass(slots=True)
class Attribution:
    """For each stretch. Owners from ``Case.people`` on are never seen."""

    owners: Ints
    confidence: Floats
    by_sight: Ints


def attribute(
    speech: Speech,
    shown: list[dict[int, Showing]],
    voices: Voices,
    judge: Judge,
    people: int,
    strictness: float,
) -> Attribution:
    """``strictness`` adds to the log odds that joining a voice takes, and so gives more speakers."""
    by_sight, confidence = _see_owners(speech, shown)
    open_rows = np.flatnonzero(by_sight == NOBODY)
    owners, least = by_sight.copy(), _STRANGER + strictness
    starts = np.array([stretch.start for stretch in speech.stretches])
    against = defaultdict[int, dict[int, float]](dict)
    for row in open_rows.tolist():
        for person, showing in shown[row].items():
            against[person][row] = _against(showing, speech.stretches[row])

    def odds_for(owner: int, rows: Ints) -> Floats:
        members = np.flatnonzero(owners == owner)
        odds = judge(voices.cues(members, confidence[members], rows))
        if len(members) == 1:
            odds[rows == members[0]] = least + 1e-6
        # People mostly speak near where they spoke before, and far off there are more to confuse.
        low, high = np.searchsorted(starts[members], [starts[rows] - _FAR_FRAMES, starts[rows] + _FAR_FRAMES])
        odds -= _FAR_COST * (low == high)
        costs = np.zeros(len(owners))
        costs[list(against[owner])] = list(against[owner].values())
        return odds + costs[rows]

    def choose(bar: float) -> None:
        best, chosen = np.full(len(open_rows), bar), np.full(len(open_rows), NOBODY)
        total = np.exp(best)
        for owner in np.unique(owners[owners != NOBODY]).tolist():
            odds = odds_for(owner, open_rows).clip(max=20)
            chosen[odds > best] = owner
            best, total = np.maximum(best, odds), total + np.exp(odds)
        owners[open_rows], confidence[open_rows] = chosen, np.exp(best) / total

    # A doubtful likeness to someone seen waits until the voices that are never seen can claim it too.
    choose(_SURE_VOICE + strictness)
    lengths = np.array([stretch.stop - stretch.start for stretch in speech.stretches], float)
    # Overlapped speech shows little of a voice, but enough of it shows that there is one.
    is_telling = np.maximum(voices.frames, lengths / 3) >= _MIN_TELLING_FRAMES
    # Twice, since choosing moves the strays, and that shows which groups were one voice all along.
    for _ in range(2):
        groups: list[Ints] = [
            np.flatnonzero(owners == owner) for owner in np.unique(owners[owners >= people])
        ]
        groups += list(np.flatnonzero((owners == NOBODY) & is_telling)[:, None])
        owners[owners >= people] = NOBODY
        for unseen, group in enumerate(gather(voices, groups, _MARGIN_PER_ODDS * strictness), people):
            owners[group], confidence[group] = unseen, 1.0
        choose(least)
    spoken = np.bincount(owners + 1, lengths)[owners + 1]
    owners[(owners >= people) & (spoken < min(_MIN_UNSEEN_FRAMES, lengths.sum() / 2))] = NOBODY
    choose(least)
    return Attribution(owners, confidence, by_sight)


def _see_owners(speech: Speech, shown: list[dict[int, Showing]]) -> tuple[Ints, Floats]:
    owners, confidence = np.full(len(shown), NOBODY), np.zeros(len(shown))
    claims = [
        (own.claim, index, person) for index, people in enumerate(shown) for person, own in people.items()
    ]
    for claim, index, person in sorted(claims, reverse=True):
        stretch, showing = speech.stretches[index], shown[index][person]
        length = stretch.stop - stretch.start
        if claim <= 0:
            break
        # One mouth does not make two voices at once.
        taken = sum(
            min(speech.stretches[other].stop, stretch.stop)
            - max(speech.stretches[other].start, stretch.start)
            for other in speech.within(stretch.start, stretch.stop)
            if owners[other] == person
        )
        if owners[index] == NOBODY and showing.frames >= min(length / 2, 10) and taken < length / 2:
            owners[index], confidence[index] = person, showing.chance
    return owners, confidence


def _against(showing: Showing, stretch: Stretch) -> float:
    """The log odds that a person loses by being seen, and not seen to speak."""
    share = min(showing.frames / min(stretch.stop - stretch.start, 25), 1)
    # The chance has heard the voice already, so the voice must not outweigh it a second time.
    return share * min(4 * float(log_odds(np.array(showing.chance))), 0)
