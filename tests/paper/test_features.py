import librosa
import numpy as np
import pytest
from scipy import ndimage

from lipline.core.errors import InvalidInputError
from lipline.core.paper.features import audio_features, video_features


def test_cepstra_are_librosas():
    time = np.arange(16_000) / 16_000
    sound = 0.3 * np.sin(2 * np.pi * (100 + 3000 * time) * time)
    sound += np.random.default_rng(0).normal(0, 0.01, len(time))
    # librosa's first frame of 512 samples starts with the sound; ours is centred on sample 320.
    power = librosa.feature.melspectrogram(
        y=sound[320 - 256 :],
        sr=16_000,
        n_fft=512,
        win_length=372,
        hop_length=640,
        window="hamming",
        center=False,
        n_mels=40,
        fmin=60,
        fmax=7600,
        htk=True,
        norm=None,
    )
    expected = librosa.feature.mfcc(S=librosa.power_to_db(power, top_db=None), n_mfcc=13)[1:].T

    np.testing.assert_allclose(audio_features(sound), expected, atol=1e-3)


def test_cepstra_ignore_loudness_and_are_zero_in_digital_silence():
    sound = np.random.default_rng(1).normal(0, 0.1, 6400)
    np.testing.assert_allclose(audio_features(sound), audio_features(sound / 50), atol=1e-6)
    assert not audio_features(np.zeros(6400, np.float32)).any()


@pytest.mark.parametrize("sound", [np.zeros((640, 2)), np.zeros(640, np.int16), np.full(640, np.nan)])
def test_other_sound_is_refused(sound):
    with pytest.raises(InvalidInputError, match="one row of finite floats"):
        audio_features(sound)


@pytest.mark.parametrize(("down", "expected"), [(0.4, 0.5), (-0.4, -0.5)])
def test_the_video_feature_is_speed_with_the_vertical_sign(down, expected):
    texture = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(32, 32)), 2)
    texture = 128 + 120 * texture / np.abs(texture).max()
    frames = np.stack([texture, ndimage.shift(texture, (down, 0.3), mode="nearest")]).round()
    assert np.median(video_features(frames.astype(np.uint8))) == pytest.approx(expected, abs=0.07)
