import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter1d

from lipline.core.audio.spectrum import BANDS, mel_power
from lipline.core.audio.speech import hear_voices
from lipline.core.audio.voice import COLUMNS, PITCH, describe_voice
from lipline.core.smoothing import running_sum
from lipline.core.span import SAMPLE_RATE
from lipline.core.sync.inputs import sound_input
from support.media import read_clip


def test_the_mel_spectrum_is_librosas():
    samples = np.random.default_rng(0).normal(size=3 * SAMPLE_RATE).astype(np.float32)
    expected = librosa.feature.melspectrogram(
        y=samples, sr=SAMPLE_RATE, n_fft=512, win_length=400, hop_length=160,
        n_mels=BANDS, fmin=60, fmax=7600, htk=True, norm=None,
    )  # fmt: skip
    np.testing.assert_allclose(mel_power(samples), expected.T[:-1], rtol=1e-3)


@pytest.mark.parametrize("hertz", [85, 120, 210, 330])
def test_pitch_is_the_fundamental(hertz):
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    samples = sum(np.sin(2 * np.pi * hertz * k * time + k) / k for k in range(1, 12)).astype(np.float32)
    pitch = describe_voice(samples, mel_power(samples))[2:-2, PITCH]
    np.testing.assert_allclose(50 * 2 ** (pitch / 4), hertz, rtol=0.02)


@pytest.mark.parametrize("frames", [1, 2, 30])
def test_digital_silence_of_any_length_is_finite_and_voiceless(frames):
    samples = np.zeros(640 * frames, np.float32)
    described = describe_voice(samples, mel_power(samples))
    assert described.shape == (frames, COLUMNS) and np.isfinite(described).all()
    assert not described[:, PITCH].any() and not np.any(hear_voices(samples, [range(frames)]))


def test_loudness_changes_nothing_that_is_heard():
    samples = read_clip().sound[: 5 * 48_000 : 3]
    np.testing.assert_allclose(*(hear_voices(samples * gain, [range(125)]) for gain in (1, 1e-3)), atol=1e-3)
    np.testing.assert_allclose(*(sound_input(mel_power(samples * gain)) for gain in (1, 0.01)), atol=1e-2)


def test_spans_heard_together_are_heard_as_each_alone():
    samples = read_clip().sound[: 12 * 48_000 : 3].copy()
    samples[2 * SAMPLE_RATE : 4 * SAMPLE_RATE] = 0
    spans = [range(start, start + 50) for start in range(100, 400, 50)]
    together = hear_voices(samples, spans, first=100)
    alone = [hear_voices(piece, [range(50)])[0] for piece in np.split(samples, 6)]
    np.testing.assert_allclose(together, alone, atol=1e-4)
    assert together[0].max() > 0.9 and not together[1].any() and together[2].max() > 0.9


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-9, 9), min_size=1, max_size=30), st.integers(0, 40))
def test_running_sums_are_scipys(values, reach):
    expected = uniform_filter1d(np.array(values), 2 * reach + 1, mode="constant") * (2 * reach + 1)
    np.testing.assert_allclose(running_sum(np.array(values), reach), expected, atol=1e-9)
