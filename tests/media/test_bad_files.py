"""Damage is skipped and told, what is no recording is refused, and an outage is never taken for either."""

import io
import struct
import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest

from lipline.core.errors import LiplineError, StorageUnavailableError, UnreadableMediaError
from lipline.core.media.decoding import Decoding
from lipline.core.media.fingerprint import fingerprint
from lipline.core.media.probe import probe
from lipline.core.span import Span
from support import SHARED, needs_shared
from support.clock import MeteredFile, assert_chunks_match, clock_clip, decode
from support.media import EXAMPLE, Form, damage, loop_example, resave, truncate

ODD = SHARED / "data" / "odd"
AC3 = Form(seconds=20, audio_codec="ac3")
FORMS = {
    "a.mp4": replace(AC3, muxer_options={"movflags": "faststart"}),
    "fragmented.mp4": replace(AC3, muxer_options={"movflags": "frag_keyframe+delay_moov"}),
    "a.mkv": AC3,
    "a.ts": AC3,
    "a.flv": replace(AC3, audio_codec="libmp3lame", sample_rate=44_100),
    "a.avi": replace(AC3, video_codec="mpeg4"),
    "a.mxf": replace(AC3, video_codec="mpeg2video", video_options={"bf": "2"}, audio_codec="pcm_s16le"),
}


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intact")
    return {name: resave(folder / name, form, clock_clip()).read_bytes() for name, form in FORMS.items()}


@pytest.fixture
def path(tmp_path, intact, name):
    (tmp_path / name).write_bytes(intact[name])
    return tmp_path / name


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("fill", [b"\0", None], ids=["zeros", "noise"])
def test_damage_is_skipped_and_what_follows_stays_in_place(path, fill):
    whole = decode(damage(path, 0.4, 0.55, fill=fill))
    assert whole.info.duration_ms == pytest.approx(20_000, abs=60)
    for at_ms in (5000, 16_000):
        assert whole.heard_ms(at_ms) == pytest.approx(at_ms, abs=41)
        assert whole.numbers[at_ms // 40] == pytest.approx(at_ms // 40, abs=1)
    assert sum(span.overlap_ms(Span(8300, 10_300)) for span in whole.skipped) > 1800
    assert all(span.start_ms > 6500 and span.end_ms < 13_000 for span in whole.skipped)
    for span in (Span(9000, 14_000), Span(14_000, 19_000)):
        assert decode(path, span).numbers[span.end_ms // 40 - 1] == whole.numbers[span.end_ms // 40 - 1]


def test_a_long_loss_in_a_broadcast_is_not_taken_for_a_jump_of_the_clock(tmp_path):
    path = resave(tmp_path / "a.ts", replace(AC3, seconds=40), clock_clip())
    whole = decode(damage(path, 0.2, 0.7, fill=b"\0"))
    assert whole.heard_ms(35_000) == pytest.approx(35_000, abs=10)
    assert sum(span.length_ms for span in whole.skipped) == pytest.approx(20_000, abs=2500)


@pytest.mark.parametrize("name", FORMS)
def test_a_truncated_file_is_read_as_far_as_it_goes(path, name):
    whole = decode(truncate(path, 0.6))
    assert whole.heard_ms(10_000) == pytest.approx(10_000, abs=30)
    assert whole.numbers[250] == pytest.approx(250, abs=1)
    if name in ("a.ts", "a.flv", "fragmented.mp4"):  # Streams make no promise of their length.
        assert whole.info.duration_ms == pytest.approx(12_000, abs=600)
    else:
        assert whole.info.duration_ms == pytest.approx(20_000, abs=100)
        assert whole.skipped[-1].start_ms == pytest.approx(12_000, abs=800)
        assert whole.skipped[-1].end_ms == whole.info.duration_ms
    assert_chunks_match(path, whole)


@pytest.mark.parametrize("name", FORMS)
def test_scattered_damage_gives_a_result_or_a_clear_refusal(path):
    rng = np.random.default_rng(0)
    clean = np.frombuffer(path.read_bytes(), np.uint8)
    results = 0
    for reach in (2000, 2000, 20_000, len(clean), len(clean)):
        data = clean.copy()
        data[rng.integers(reach, size=reach // 500)] = rng.integers(256, size=reach // 500)
        file = io.BytesIO(data.tobytes())
        try:
            info = probe(file)
        except LiplineError:
            continue
        span = Span(min(info.duration_ms // 2, 10_000), min(info.duration_ms, 20_000))
        with Decoding(file, info, pictures=span, sound=span) as decoding:
            frames = [picture.frame for picture in decoding.pictures()]
            assert frames == sorted(set(frames) & set(span.frames))
            assert np.isfinite(decoding.sound()).all()
        results += 1
    assert results >= 2


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize(
    "failure", [StorageUnavailableError("no answer"), OSError(5, "I/O error"), KeyboardInterrupt()]
)
def test_whatever_the_file_raises_comes_through_at_any_read(path, failure, capfd):
    def work(file):
        fingerprint(file)
        span = Span(16_000, 18_000)
        with Decoding(file, probe(file), pictures=span, sound=span) as decoding:
            list(decoding.pictures())
            decoding.sound()

    work(sound := MeteredFile(path))
    for reads in range(sound.reads):
        with pytest.raises(type(failure)) as raised:
            work(MeteredFile(path, failure=failure, after_reads=reads))
        assert raised.value is failure
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Minutes of the meeting\n" * 200, "not a video or sound recording"),
        (np.random.default_rng(0).bytes(50_000), "not a video or sound recording"),
        (bytes(50_000), "not a video or sound recording"),
        (b"P5 2 2 255 abcd", "not a video or sound recording"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\nreal.ts\n#EXT-X-ENDLIST\n", "playlist"),
        (b"ffconcat version 1.0\nfile real.ts\n", "playlist"),
        (b'<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-live:2011"></MPD>', "playlist"),
        (b"file real.ts\nfile real.ts\n", "playlist"),
        (b"# Reel one\r\n\r\nfile '../Zo'\\''s tapes/real.ts'\r\nduration 2\r\n", "playlist"),
        (b"file\tperson\tseconds\nreal.ts\tAda\t2\n", "not a video or sound recording"),
        (b"file\tperson\nreal.ts\tAda\n", "not a video or sound recording"),
        (b"File this with real.ts\n", "not a video or sound recording"),
    ],
    ids=[
        *("empty", "text", "noise", "zeros", "image", "hls", "concat", "dash"),
        *("bare concat", "quoted concat", "table", "narrow table", "note"),
    ],
)
def test_what_is_no_recording_is_refused_with_the_cause(tmp_path, monkeypatch, content, cause):
    loop_example(tmp_path / "real.ts", 2)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mp4").write_bytes(content)
    with (tmp_path / "a.mp4").open("rb") as file, pytest.raises(UnreadableMediaError, match=cause):
        probe(file)


def test_an_mp4_that_lost_its_index_says_so(tmp_path):
    with pytest.raises(UnreadableMediaError, match="cut off or still copying"):
        decode(truncate(loop_example(tmp_path / "a.mp4"), 0.5))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_tags_that_are_not_utf8_do_no_harm(tmp_path, name):
    path = loop_example(tmp_path / name, 1, title="cafe noir")
    path.write_bytes(path.read_bytes().replace(b"cafe noir", b"caf\xe9 no\xffr"))
    assert decode(path).info.width == 640


def oversized_picture(path):
    """Write a tiny file whose header and frames claim 16000 by 16000 pixels."""
    resave(
        path, clip=clock_clip(), seconds=0.2, video_codec="mjpeg", pixel_format="yuvj420p", audio_codec=None
    )
    data = path.read_bytes().replace(struct.pack(">HH", 64, 96), struct.pack(">HH", 16_000, 16_000))
    path.write_bytes(data.replace(struct.pack(">HH", 96, 64), struct.pack(">HH", 16_000, 16_000)))


def overlong(path):
    with av.open(path, "w") as output:
        stream = output.add_stream("mjpeg", 1, width=16, height=16, pix_fmt="yuvj420p")
        for hour in range(100):
            frame = av.VideoFrame(16, 16, "yuvj420p")
            frame.pts = hour * 3600
            output.mux(stream.encode(frame))


def oversampled(path):
    resave(
        path, clip=clock_clip(), seconds=0.1, video_codec=None, audio_codec="pcm_s16le", sample_rate=768_000
    )


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_files_past_the_limits_are_refused_within_a_memory_cap(tmp_path):
    makers = {"huge.mov": oversized_picture, "long.mkv": overlong, "dense.wav": oversampled}
    for name, make in makers.items():
        make(tmp_path / name)
    script = """
import resource, sys
from lipline.core.errors import LimitError
from lipline.core.media.probe import probe
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (150 << 20),) * 2)
for name in sys.argv[1:]:
    try:
        print(probe(open(name, "rb")))
    except LimitError as error:
        print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", script, *makers], cwd=tmp_path, text=True)
    huge, long, dense = output.splitlines()
    assert "megapixels" in huge
    assert "over 72 hours" in long
    assert "768000 Hz and the limit" in dense


@needs_shared
def test_every_odd_file_decodes_whole():
    paths = sorted(ODD.glob("o*"))
    assert len(paths) >= 20
    for path in paths:
        with path.open("rb") as file:
            info = probe(file)
            span = Span(0, info.duration_ms)
            with Decoding(file, info, pictures=span, sound=span) as decoding:
                count = sum(1 for _ in decoding.pictures())
                assert count >= (len(span.frames) - 6 if info.width else 0), path
                assert len(decoding.sound()) == info.duration_ms * 16
                assert decoding.skipped == [], path


def test_the_file_is_left_open():
    with EXAMPLE.open("rb") as file:
        with Decoding(file, probe(file), pictures=None, sound=Span(0, 100)) as decoding:
            decoding.sound()
        assert not file.closed
