"""Every container gives the right times, and the same pictures and sound in chunks as straight through."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import msgspec
import pytest

from lipline.core.media.decoding import Decoding
from lipline.core.media.info import MediaInfo
from lipline.core.media.probe import probe
from lipline.core.span import Span
from support.clock import MeteredFile, assert_chunks_match, clock_clip, decode
from support.media import Form, loop_example, resave, truncate

SECONDS = 36  # Long enough for three marks in a file without an index.
PCM, MP3 = "pcm_s16le", "libmp3lame"
MPEG2 = Form(video_codec="mpeg2video", video_options={"bf": "2"}, audio_codec="mp2")
QUICK = Form(sample_rate=16_000)
FORMS = {
    "plain.mp4": QUICK,
    "fragmented.mp4": replace(QUICK, muxer_options={"movflags": "frag_keyframe+delay_moov"}, seekable=False),
    "dash.mp4": replace(QUICK, muxer_options={"movflags": "dash+delay_moov+global_sidx+frag_keyframe"}),
    "fragmented_later.mp4": replace(
        QUICK, audio_codec=None, muxer_options={"movflags": "frag_keyframe"}, video_options={"bf": "0"}
    ),
    "cmaf.mp4": replace(
        QUICK,
        muxer_options={"movflags": "cmaf+frag_keyframe+delay_moov"},
        video_options={"x264-params": "b-adapt=0:b-pyramid=none:bframes=1"},
    ),
    "open_gop.mp4": replace(QUICK, video_options={"x264-params": "open-gop=1:bframes=3:b-adapt=0"}),
    "hevc.mp4": replace(QUICK, video_codec="libx265"),
    "prores.mov": Form(video_codec="prores", pixel_format="yuv422p10le", audio_codec="pcm_s24le"),
    "plain.mkv": Form(sample_rate=44_100),
    "no_index.mkv": replace(QUICK, seekable=False),
    "lossless.mkv": Form(video_codec="ffv1", audio_codec="flac", sample_rate=44_100),
    "vorbis.webm": Form(video_codec="libvpx-vp9", audio_codec="vorbis", wiring=((1, 1),)),
    "no_duration.webm": Form(video_codec="libvpx", audio_codec="libopus", seekable=False),
    "h264.ts": Form(),
    "mpeg2.ts": MPEG2,
    "camcorder.m2ts": Form(audio_codec="ac3"),
    # The muxer misplaces timestamps when dozens of tiny frames share a packet, hence the larger picture.
    "dvd.vob": replace(MPEG2, audio_codec="ac3", size=(384, 256)),
    "b_frames.avi": Form(audio_codec=PCM),
    "xvid.avi": Form(video_codec="mpeg4", video_options={"bf": "2"}, audio_codec=MP3),
    "no_index.avi": Form(audio_codec=MP3, seekable=False),
    "flash.flv": Form(),
    "windows.wmv": Form(video_codec="wmv2", audio_codec="wmav2"),
    "broadcast.mxf": replace(MPEG2, audio_codec=PCM),
    "vp8.ogv": Form(video_codec="libvpx", audio_codec="libopus"),
    "tape.dv": Form(video_codec="dvvideo", size=(720, 576), audio_codec=PCM, wiring=((1, 1),), seconds=4),
    "bare.h264": Form(audio_codec=None),
    "bare.hevc": Form(video_codec="libx265", audio_codec=None),
    "bare.m2v": replace(MPEG2, audio_codec=None),
    "sound.wav": Form(video_codec=None, audio_codec=PCM),
    "no_length.wav": Form(video_codec=None, audio_codec="pcm_u8", seekable=False),
    "sound.mp3": Form(video_codec=None, audio_codec=MP3),
    "sound.aac": Form(video_codec=None),
    "sound.flac": Form(video_codec=None, audio_codec="flac"),
    "sound.opus": Form(video_codec=None, audio_codec="libopus"),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_container_keeps_time_and_decodes_alike_in_chunks(tmp_path, name):
    form = FORMS[name]
    seconds = form.seconds or SECONDS
    path = resave(tmp_path / name, replace(form, seconds=seconds), clock_clip())
    whole = decode(path)

    # Formats that cannot state an encoder's start-up delay play up to 46 ms late in any player.
    assert whole.info.duration_ms == pytest.approx(seconds * 1000, abs=70)
    assert msgspec.json.decode(msgspec.json.encode(whole.info), type=MediaInfo) == whole.info
    assert whole.skipped == []
    if form.video_codec:
        assert whole.info.frame_rate == Fraction(25)
        assert set(whole.numbers.values()) == set(range(seconds * 25))
        assert {frame - number for frame, number in whole.numbers.items()} <= {0, 1}
    if form.audio_codec:
        early, late = (at_ms - whole.heard_ms(at_ms) for at_ms in (500, seconds * 1000 - 700))
        assert -1 <= early <= 46
        assert late == pytest.approx(early, abs=1)
    assert_chunks_match(path, whole)


@pytest.fixture(scope="module")
def short_and_long(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lengths")

    def write(name, seconds):
        path = folder / f"{seconds}_{name}"
        options = {"frag_duration": "500000"} if name.startswith("fragmented") else None
        loop_example(path, seconds, seekable=not name.startswith("no_index"), muxer_options=options)
        return truncate(path, 0.99) if name.startswith("cut_off") else path

    return lambda name: (write(name, 120), write(name, 480))


def bytes_for_chunks(path):
    """Return what is read to probe a file and to decode a moment of each minute, per byte of the file."""
    file = MeteredFile(path)
    info = probe(file)
    for start_ms, _ in pairwise(range(50_000, info.duration_ms + 60_000, 60_000)):
        span = Span(start_ms, start_ms + 40)
        with Decoding(file, info, pictures=span, sound=span) as decoding:
            assert len(list(decoding.pictures())) == 1
            assert decoding.sound().any()
    return file.bytes_read / file.size


@pytest.mark.parametrize("name", ["a.ts", "a.flv", "no_index.mkv", "cut_off.mkv", "fragmented.mp4"])
def test_a_file_without_an_index_costs_in_line_with_its_length(short_and_long, name):
    short, long = map(bytes_for_chunks, short_and_long(name))
    assert long < 1.15 * short  # Reading from the start for each chunk would more than double it.


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_little_is_read_of_a_file_with_an_index(tmp_path, name):
    file = MeteredFile(loop_example(tmp_path / name, 600))
    info = probe(file)
    assert file.bytes_read < 0.05 * file.size
    span = Span(300_000, 360_000)
    with Decoding(file, info, pictures=None, sound=span) as decoding:
        decoding.sound()
    assert file.bytes_read < 0.2 * file.size
