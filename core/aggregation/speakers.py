"""Settling who is one speaker, now that voices can be set beside looks."""

import numpy as np

from lipline.core.aggregation.attribution import NOBODY, Attribution
from lipline.core.aggregation.case import Case
from lipline.core.aggregation.linking import Looks, merge_likeliest, seen_together
from lipline.core.aggregation.voices import Voices
from lipline.core.aggregation.weighing import Judge
from lipline.core.arrays import Floats, Ints

_SAMPLE = 40
"""How many of a speaker's stretches stand for their voice."""
_SURE_FRAMES = 75
_GLIMPSE_FRAMES, _GLIMPSE_BONUS = 100, 1.5
_REGULAR_FRAMES = 250
_UNSEEN_COST = 1.6
_ASIDE_BONUS, _MOST_ASIDE_BONUS = 0.6, 2.5
_SETTLED = 1000.0


def unite(case: Case, attribution: Attribution, voices: Voices, judge: Judge, wanted: int | None) -> Ints:
    """Return a speaker for each owner. With ``wanted``, the likeliest merge until only that many speak."""
    count = max(case.people, attribution.owners.max(initial=NOBODY) + 1)
    said = np.bincount(attribution.owners + 1, voices.frames, count + 1)[1:].astype(float) + 1
    by_voice, heard = _voice_odds(attribution, voices, judge, said)
    tracks, people = [face.track for face in case.faces], np.array([face.person for face in case.faces], int)
    seen = np.s_[: case.people, : case.people]
    shown = np.bincount(people, [len(track.boxes) for track in tracks], case.people)
    # An unseen voice has to be very like another, since gathering kept them apart.
    odds = by_voice - _UNSEEN_COST
    # Unless it says far less: then it is more often that other in an odd moment.
    unseen = np.s_[case.people :]
    aside = (_ASIDE_BONUS * np.log(said[:, None] / said[unseen])).clip(0, _MOST_ASIDE_BONUS)
    aside *= _sureness(heard)[:, unseen]
    odds[:, unseen] += aside
    odds[unseen] += aside.T
    odds[seen] = Looks.of(tracks, people).affinities(case.people)
    odds[seen] += by_voice[seen].clip(-3, 2.5)
    # Among a few people, two views are likelier to be of one than among many.
    odds[seen] += 1.6 - 0.6 * np.log(max((shown >= _REGULAR_FRAMES).sum(), 4))
    # A face that shows for a moment is more often an odd view of someone known than someone new.
    odds[seen] += _GLIMPSE_BONUS * (1 - np.minimum.outer(shown, shown) / _GLIMPSE_FRAMES).clip(0)
    odds[seen][seen_together(tracks, people)] = -np.inf
    np.fill_diagonal(odds, -np.inf)
    weights = heard + np.pad(shown, (0, count - case.people)) + 1
    if wanted is not None:
        talking = np.unique(attribution.owners[attribution.owners != NOBODY])
        talkers = np.ix_(talking, talking)
        # A forced merge may be wrong, and then spoils all that the lesser of the two says.
        risks = np.log(np.minimum.outer(said, said))
        merged = merge_likeliest((odds - risks)[talkers], weights[talking], -np.inf, down_to=wanted)
        odds[talkers] = np.where(merged[:, None] == merged, _SETTLED, -np.inf)
        np.fill_diagonal(odds, -np.inf)
    return merge_likeliest(odds, weights, 0.0)


def _voice_odds(
    attribution: Attribution, voices: Voices, judge: Judge, said: Floats
) -> tuple[Floats, Floats]:
    """Return the log odds that two owners have one voice (near 0 if either says little), and frames."""
    owners, count = attribution.owners, len(said)
    groups = {
        owner: np.flatnonzero(owners == owner) for owner in np.unique(owners[owners != NOBODY]).tolist()
    }
    samples = [rows[np.argsort(-voices.frames[rows], kind="stable")[:_SAMPLE]] for rows in groups.values()]
    rows = np.concatenate([np.zeros(0, int), *samples])
    heard = np.bincount(owners[rows], voices.frames[rows], count).astype(float)
    odds = np.zeros((count, count))
    for owner, members in groups.items():
        each = judge(voices.cues(members, attribution.confidence[members], rows))
        odds[owner] = np.bincount(owners[rows], each * voices.frames[rows], count) / np.maximum(heard, 1)
    # The better known voice is the better test of the other.
    odds *= said[:, None] / np.add.outer(said, said)
    return (odds + odds.T) * _sureness(heard), heard


def _sureness(heard: Floats) -> Floats:
    return (np.minimum.outer(heard, heard) / _SURE_FRAMES).clip(0, 1)
