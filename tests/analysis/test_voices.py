"""Telling voices apart with no picture to go by."""

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.stats import multivariate_normal

from lipline.core.aggregation.gathering import MAX_VOICES, gather
from lipline.core.aggregation.stretches import Speech, Stretch
from lipline.core.aggregation.voices import Voices, misfit
from lipline.core.audio.voice import CEPSTRA
from lipline.core.formats.table import read_table
from lipline.core.span import SAMPLE_RATE
from support import SHARED, needs_shared
from support.analysis import talkers, timeline_of
from support.media import sound_of

FRAMES = 50


def gathered(owners, rng, at_once=1, kin=None):
    """Return the sets of owners in each voice found, for distinct voices that wander between stretches."""
    means = rng.normal(0, 2, (max(owners) + 1, CEPSTRA))[owners]
    cepstra = (means + rng.normal(0, 0.25, means.shape)).repeat(FRAMES, axis=0)
    descriptors = np.pad(cepstra + rng.normal(size=cepstra.shape), ((0, 0), (1, 1)))
    stretches = [Stretch(start, start + FRAMES, 0) for start in range(0, len(cepstra), FRAMES)]
    speech = Speech(None, np.full(len(cepstra), at_once), stretches, kin or [{} for _ in owners])
    groups = gather(Voices(speech, descriptors), list(np.arange(len(owners))[:, None]), 0)
    assert len(rows := np.concatenate(groups)) == len(set(rows))
    return sorted(sorted({int(owners[row]) for row in group}) for group in groups)


def test_misfit_follows_the_likelihood_of_a_gaussian():
    rng = np.random.default_rng(0)
    groups = [rng.normal(mean, spread, (100_000, CEPSTRA)) for mean, spread in ((0, 1), (0.5, 1.3))]

    def ours(frames):
        rows = np.column_stack([np.ones(len(frames)), frames])
        return misfit(rows.T @ rows)

    def scipys(frames):
        return -2 * multivariate_normal(frames.mean(axis=0), np.cov(frames.T)).logpdf(frames).sum()

    found, due = (cost(np.concatenate(groups)) - sum(map(cost, groups)) for cost in (ours, scipys))
    assert found == pytest.approx(due, rel=0.01)


@pytest.mark.parametrize(("people", "stretches"), [(1, 1), (1, 300), (2, 300), (5, 30), (25, 400)])
@pytest.mark.parametrize("seed", range(3))
def test_each_voice_gathers_into_one_group(people, stretches, seed):
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.arange(stretches) % people)
    assert gathered(owners, rng) == [[owner] for owner in range(people)]


def test_of_too_many_voices_those_that_say_most_are_kept():
    owners = np.concatenate([np.arange(10, MAX_VOICES + 50), np.arange(30) % 10])
    groups = gathered(owners, np.random.default_rng(0))
    assert len(groups) == MAX_VOICES and groups[:10] == [[owner] for owner in range(10)]


def test_in_unbroken_crosstalk_the_speech_model_decides():
    kin = [{1: -1, 2: 1, 3: -1}, {0: -1, 2: -1, 3: 1}, {0: 1, 1: -1, 3: -1}, {0: -1, 1: 1, 2: -1}]
    assert gathered(np.array([0, 1, 0, 1]), np.random.default_rng(0), at_once=2, kin=kin) == [[0], [1]]


@needs_shared
@pytest.mark.parametrize("seed", range(3))
def test_a_round_table_of_real_voices_does_not_run_together(tmp_path, seed):
    rng, folder = np.random.default_rng(seed), SHARED / "data" / "fit"
    table = read_table(folder / "clips.tsv", ["file", "person", "seconds"])
    files = list({row["person"]: row["file"] for row in table if row.number("seconds") >= 5}.values())
    cast = [sound_of(folder / file) for file in rng.choice(files, 12, replace=False)]
    cast = [0.05 * samples / samples.std() for samples in cast]
    order, sound = np.concatenate([rng.permutation(12) for _ in range(4)]), np.zeros((48, 3 * SAMPLE_RATE))
    for slot, who in zip(sound, order, strict=True):
        length = 5 * SAMPLE_RATE // 2
        slot[:length] = cast[who][rng.integers(length) :][:length]
    wavfile.write(tmp_path / "table.wav", SAMPLE_RATE, sound.ravel().astype(np.float32))
    timeline = timeline_of(tmp_path / "table.wav")
    found = {
        (speaker, who)
        for slot, who in enumerate(order)
        for speaker, _ in talkers(timeline, 3000 * slot, 3000 * slot + 2500)
    }
    assert len({speaker for speaker, _ in found}) >= 11 and len(found) <= 14
