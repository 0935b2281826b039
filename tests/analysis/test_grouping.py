from dataclasses import replace

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from lipline.core.aggregation.linking import link_tracks, merge_likeliest
from lipline.core.aggregation.recording import Track
from lipline.core.aggregation.stretches import MAX_FRAMES, find_speech
from lipline.core.aggregation.voices import Voices
from lipline.core.audio.voice import COLUMNS
from lipline.core.evidence import Listening
from lipline.core.faces.look import PARTS


@pytest.mark.parametrize("seed", range(10))
def test_merging_is_scipys_average_linkage(seed):
    distances = np.random.default_rng(seed).uniform(size=30 * 29 // 2)
    odds = -squareform(distances)
    np.fill_diagonal(odds, -np.inf)
    ours = merge_likeliest(odds, np.ones(30), -0.42)
    theirs = fcluster(linkage(distances, "average"), 0.42, "distance")
    np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)
    assert 1 < len(set(ours)) < 30


@pytest.mark.parametrize("seed", range(5))
def test_twins_seen_together_are_never_one_person(seed):
    rng = np.random.default_rng(seed)
    twin = Track(0, *[np.zeros((20, 4))] * 5, rng.normal(size=sum(PARTS)), None, None, ())
    tracks = [replace(twin, first=int(first)) for first in np.sort(rng.integers(0, 600, 60))]
    people = link_tracks(tracks)
    for frame in range(620):
        shown = [
            person for person, track in zip(people, tracks, strict=True) if track.first <= frame < track.stop
        ]
        assert len(set(shown)) == len(shown)
    assert len(set(people)) < 12


def two_voices():
    """Two voices that overlap a little, which the two listenings put in different orders."""
    truth = np.zeros((375, 3))
    truth[10:200, 0] = truth[310:360, 0] = truth[190:300, 1] = 1
    return find_speech([Listening(0, truth[:250]), Listening(125, truth[125:, [2, 0, 1]])], np.zeros(375))


def test_listenings_that_order_their_voices_differently_are_joined():
    speech = two_voices()
    assert [int(speech.voices[frame]) for frame in (5, 100, 195, 250, 305)] == [0, 1, 2, 1, 0]
    assert max(stretch.stop - stretch.start for stretch in speech.stretches) <= MAX_FRAMES
    [first], [second], [last] = (speech.within(frame, frame + 1) for frame in (170, 280, 330))
    assert speech.kin[last][first] > 0.9 and speech.kin[last][second] < -0.9


def test_a_member_is_compared_with_the_rest_of_its_group():
    speech = two_voices()
    voices = Voices(speech, np.random.default_rng(0).normal(size=(375, COLUMNS)))
    members, shares = np.array([0, 2, 3]), np.array([1.0, 0.5, 0.8])
    within = voices.cues(members, shares, np.array([1, 2]))[1]
    without = voices.cues(members[[0, 2]], shares[[0, 2]], np.array([2]))[0]
    np.testing.assert_allclose(within, without, atol=1e-9)
