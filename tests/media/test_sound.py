"""The speech is found, on whichever track and channels it was put."""

import wave

import numpy as np
import pytest

from lipline.core.errors import InvalidInputError
from lipline.core.media.decoding import Decoding
from lipline.core.media.probe import probe
from lipline.core.span import Span
from support.clock import assert_chunks_match, clock_clip, clock_sound, decode
from support.media import EXAMPLE, join, resave

WIRINGS = {
    "stereo": ((1, 1), 1),
    "right only": ((0, 1), 1),
    "one side reversed": ((1, -1), 1),
    "5.1, centre only": ((0, 0, 1, 0, 0, 0), 1),
    "7.1": ((1, 1, 1, 0, 0, 0, -1, -1), 1),
    "sixteen channels, the last alone": ((0,) * 15 + (1,), 1),
    "very quiet": ((0.001,), 0.001),
}


def save(path, **form):
    return resave(path, clip=clock_clip(), **{"seconds": 4, "audio_codec": "pcm_s24le"} | form)


def write_wav(path, *channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, 16_000, 0, "NONE", ""))
        file.writeframes((np.stack(channels, axis=1) * 32767).astype("<i2").tobytes())
    return path


@pytest.mark.parametrize("wiring", WIRINGS)
def test_any_wiring_gives_the_sound_at_its_own_level(tmp_path, wiring):
    gains, level = WIRINGS[wiring]
    whole = decode(save(tmp_path / "a.mov", wiring=(gains,)))
    assert whole.sound.dtype == np.float32
    assert np.abs(whole.sound / level - clock_sound()[:64_000])[200:-200].max() < 0.01


@pytest.mark.parametrize(
    "form",
    [
        {"sample_rate": 8000, "audio_codec": "pcm_mulaw"},
        {"sample_rate": 11_025, "audio_codec": "pcm_u8"},
        {"sample_rate": 96_000, "audio_codec": "pcm_f64le"},
        {"wiring": ((8, 0),)},
        {"wiring": ((0, 0, 1, 0, 0, 0, 0, 0),), "audio_codec": "aac"},
    ],
    ids=["8 kHz", "8-bit", "96 kHz", "clipped", "planar 7.1"],
)
def test_any_rate_and_sample_format_keeps_time(tmp_path, form):
    path = save(tmp_path / "a.mov", **form)
    whole = decode(path)
    assert whole.heard_ms(3000) == 3000
    assert_chunks_match(path, whole, chunk_ms=1700)


@pytest.mark.parametrize("other", ["tone", "timecode"])
def test_a_channel_of_tone_or_timecode_is_left_out(tmp_path, other):
    speech = clock_sound()[:64_000]
    bits = np.random.default_rng(0).integers(2, size=8000)
    flips = np.stack([np.ones_like(bits), bits], axis=1).ravel()
    signal = np.sin(np.arange(64_000) * 0.39) if other == "tone" else np.repeat(flips.cumsum() % 2 * 2 - 1, 4)
    whole = decode(write_wav(tmp_path / "a.wav", 0.7 * signal, speech))
    assert np.abs(whole.sound - speech).max() < 0.001


def test_two_microphones_are_both_heard(tmp_path):
    first, second = clock_sound()[:64_000], clock_sound()[64_000:128_000]
    whole = decode(write_wav(tmp_path / "a.wav", first, second))
    assert np.abs(whole.sound - (first + second) / 2).max() < 0.001


def test_a_change_of_rate_and_channels_in_mid_file_keeps_time(tmp_path):
    first = save(tmp_path / "1.ts", audio_codec="ac3")
    second = save(tmp_path / "2.ts", audio_codec="ac3", start_s=4, sample_rate=32_000, wiring=((1,) * 6,))
    path = join(tmp_path / "all.ts", first, second)
    whole = decode(path)
    assert whole.heard_ms(2000) == pytest.approx(2000, abs=10)
    assert whole.heard_ms(6000) == pytest.approx(6000, abs=40)
    assert_chunks_match(path, whole)


def test_the_first_track_with_sound_is_used_and_another_can_be_picked(tmp_path):
    path = save(tmp_path / "a.mov", wiring=((0,), (0,), (1,), (0.5,)))
    whole = decode(path)
    assert (whole.info.audio_track, whole.info.audio_tracks) == (3, 4)
    for track, gain in ((1, 0), (4, 0.5)):
        with path.open("rb") as file:
            info = probe(file, audio_track=track)
        assert info.audio_track == track
        assert np.allclose(decode(path, info=info).sound, gain * whole.sound, atol=1e-4)


@pytest.mark.parametrize("track", [0, 2])
def test_a_track_that_is_not_there_is_refused(track):
    with EXAMPLE.open("rb") as file, pytest.raises(InvalidInputError, match=f"track {track}: the file has 1"):
        probe(file, audio_track=track)


def test_a_file_without_sound_gives_silence(tmp_path):
    whole = decode(save(tmp_path / "a.mp4", audio_codec=None))
    assert whole.info.audio_track is None
    assert whole.sound.tolist() == [0] * 64_000


def test_the_sound_is_whole_however_many_pictures_were_taken(tmp_path):
    path = save(tmp_path / "a.mov", seconds=20)
    whole = decode(path)
    for taken in (0, 3, 1000):
        spans = {"pictures": Span(9000, 12_000), "sound": Span(5000, 17_001)}
        with path.open("rb") as file, Decoding(file, whole.info, **spans) as decoding:
            frames = [picture.frame for _, picture in zip(range(taken), decoding.pictures(), strict=False)]
            assert frames == list(range(225, 300))[:taken]
            assert np.allclose(decoding.sound(), whole.sound[5000 * 16 : 17_001 * 16], atol=1e-5)
