"""Frame rates and container clocks: whatever they do, things stay where a player has them."""

from fractions import Fraction

import av
import numpy as np
import pytest

from lipline.core.span import Span
from support.clock import assert_chunks_match, clip_time_ms, clock_clip, decode
from support.media import join, resave

NTSC = Fraction(30000, 1001)


def save(path, **form):
    return resave(path, clip=clock_clip(), **{"seconds": 8, "sample_rate": 16_000} | form)


def frames_as_stored(path):
    """Return every frame's time and brightness, by the plainest use of the decoder."""
    with av.open(path) as container:
        container.streams.video[0].codec_context.options = {"skip_loop_filter": "noref"}
        return [(frame.time, frame.to_ndarray()[: frame.height]) for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("rate", [10, Fraction(24000, 1001), NTSC, 50, 2 * NTSC, 120], ids=str)
def test_each_grid_instant_shows_its_own_moment_at_any_rate(tmp_path, name, rate):
    path = save(tmp_path / name, rate=rate)
    whole = decode(path)
    assert whole.info.frame_rate == rate
    assert list(whole.numbers) == list(range(len(whole.numbers)))
    assert len(whole.numbers) == pytest.approx(200, abs=1)
    errors = np.array([number - frame for frame, number in whole.numbers.items()])
    assert np.abs(errors).max() <= (2 if rate == 10 else 1 if rate < 25 else 0)
    assert abs(errors.mean()) < (1 if rate == 10 else 0.1)
    assert_chunks_match(path, whole)


@pytest.mark.parametrize("rate", [12, 30, 60])
def test_a_variable_rate_shows_the_nearest_frame(tmp_path, rate):
    options = {"x264-params": "bframes=3:b-adapt=0"}
    path = save(tmp_path / "a.mp4", rate=rate, variable_rate=True, video_options=options)
    whole, stored = decode(path), frames_as_stored(path)
    assert len(whole.lumas) >= 197
    for frame, luma in whole.lumas.items():
        due = [(abs(time - frame / 25), pixels) for time, pixels in stored if time - frame / 25 < 0.0235]
        nearest = min(distance for distance, _ in due)
        assert any(np.array_equal(luma, pixels) for distance, pixels in due if distance < nearest + 0.0025)
    assert_chunks_match(path, whole)


def test_a_still_picture_is_held_and_is_not_damage(tmp_path):
    path = save(tmp_path / "slides.mp4", rate=Fraction(1, 4), seconds=12)
    whole = decode(path)
    assert whole.numbers == {frame: frame // 100 * 100 for frame in range(300)}
    assert whole.skipped == []
    assert_chunks_match(path, whole)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_nothing_has_drifted_after_ninety_minutes(tmp_path, name):
    # 300 frames at 29.97 a second, and 64 frames of sound, are each repeated without encoding them again.
    lap = save(tmp_path / "lap.nut", rate=NTSC, seconds=10.01, audio_codec="mp2", video_options={"bf": "0"})
    with av.open(lap) as source, av.open(tmp_path / name, "w") as output:
        video, audio = (output.add_stream_from_template(stream) for stream in source.streams)
        packets = [packet for packet in source.demux() if packet.size]
        frames = [(bytes(p), p.is_keyframe) for p in packets if p.stream.type == "video"][:300]
        sounds = [(bytes(p), True) for p in packets if p.stream.type == "audio"][:64]
        tracks = ((video, frames, 1 / NTSC), (audio, sounds, Fraction(1152, 16_000)))
        for minute in range(91):
            for second in range(minute * 60, minute * 60 + 60, 4):
                for stream, loop, step in tracks:
                    for number in range(-(-second // step), -(-(second + 4) // step)):
                        data, is_keyframe = loop[number % len(loop)]
                        packet = av.Packet(data)
                        packet.stream, packet.time_base, packet.is_keyframe = stream, step, is_keyframe
                        packet.pts = packet.dts = number
                        output.mux(packet)

    start_ms = 5_405_400  # Picture lap 540 begins here.
    late = decode(tmp_path / name, Span(start_ms, start_ms + 5000))
    assert late.numbers == {start_ms // 40 + number: number for number in range(125)}
    into_lap_ms = start_ms % (64 * 72)
    assert clip_time_ms(late.sound[:6400]) == pytest.approx(into_lap_ms - 481 / 16, abs=1)  # MP2's own delay.


@pytest.mark.parametrize(
    ("name", "clock_start_s"),
    [("a.mp4", 600), ("a.mkv", 3600), ("a.ts", 36_000), ("wraps.ts", 2**33 / 90_000 - 4)],
)
def test_a_clock_that_starts_late_or_wraps_has_one_zero(tmp_path, name, clock_start_s):
    path = save(tmp_path / name, clock_start_s=round(clock_start_s), audio_codec="ac3", sample_rate=48_000)
    whole = decode(path)
    assert whole.info.duration_ms == pytest.approx(8000, abs=40)
    assert whole.numbers == {frame: frame for frame in range(200)}
    assert whole.heard_ms(7000) == pytest.approx(7000, abs=6)
    assert whole.skipped == []
    assert_chunks_match(path, whole)


@pytest.mark.parametrize(
    ("name", "clocks_s", "second_options"),
    [
        ("restarts.ts", (0, 0, 0), {}),
        ("leaps.ts", (10, 5000, 200), {}),
        ("renumbered.ts", (0, 0, 0), {"mpegts_start_pid": "400"}),
        ("restarts.vob", (0, 0, 0), {}),
    ],
)
def test_joined_streams_play_on_across_their_clocks_jumps(tmp_path, name, clocks_s, second_options):
    form = {"audio_codec": "ac3", "sample_rate": 48_000, "video_codec": "mpeg2video", "size": (384, 256)}
    parts = [
        save(tmp_path / f"{n}{name}", start_s=8 * n, clock_start_s=clock_s, muxer_options=options, **form)
        for n, (clock_s, options) in enumerate(zip(clocks_s, ({}, second_options, {}), strict=True))
    ]
    path = join(tmp_path / name, *parts)
    whole = decode(path)
    assert whole.info.duration_ms == pytest.approx(24_000, abs=100)
    assert len(whole.numbers) >= 598
    assert all(abs(number - frame) <= 2 for frame, number in whole.numbers.items())
    for at_ms in (4000, 12_000, 20_000):
        assert whole.heard_ms(at_ms) == pytest.approx(whole.numbers[at_ms // 40] * 40, abs=26)
    assert whole.skipped == []
    assert_chunks_match(path, whole)


@pytest.mark.parametrize("stream_id", [b"\xe0", b"\xbd"], ids=["picture", "sound"])
@pytest.mark.parametrize("byte, bit", [(1, 0x40), (2, 0x20), (2, 0x10)], ids=["an hour", "6 s", "3 s"])
def test_one_garbled_timestamp_moves_nothing_else(tmp_path, stream_id, byte, bit):
    path = save(
        tmp_path / "a.ts", seconds=12, audio_codec="ac3", sample_rate=48_000, video_options={"bf": "0"}
    )
    data = bytearray(path.read_bytes())
    header = data.index(b"\0\0\1" + stream_id, len(data) // 3)
    data[header + 9 + byte] ^= bit
    path.write_bytes(data)
    whole = decode(path)
    assert whole.info.duration_ms == pytest.approx(12_000, abs=40)
    assert whole.numbers == {frame: frame for frame in range(300)}
    assert [whole.heard_ms(at_ms) for at_ms in (1000, 7000, 11_000)] == pytest.approx(
        [1000, 7000, 11_000], abs=6
    )
    assert whole.skipped == []
    assert_chunks_match(path, whole)


def test_slow_reordered_frames_are_no_jump_of_the_clock(tmp_path):
    options = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
    whole = decode(save(tmp_path / "a.ts", seconds=20, rate=1, video_options=options, audio_codec=None))
    assert whole.numbers == {frame: frame // 25 * 25 for frame in range(500)}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("late", ["picture", "sound"])
@pytest.mark.parametrize("by_s", [3, 25])
def test_a_stream_that_starts_late_stays_in_place(tmp_path, name, late, by_s):
    form = {"video_from_s": by_s} if late == "picture" else {"audio_hole_s": (0, by_s)}
    path = save(tmp_path / name, seconds=by_s + 5, audio_codec="ac3", sample_rate=48_000, **form)
    whole = decode(path)
    assert whole.numbers == {
        frame: frame for frame in range(by_s * 25 * (late == "picture"), by_s * 25 + 125)
    }
    assert whole.heard_ms(by_s * 1000 + 2000) == pytest.approx(by_s * 1000 + 2000, abs=6)
    assert whole.sound[: (by_s * 1000 - 100) * 16].any() == (late == "picture")
    # Matroska does not say when a stream starts, so sound that is long in coming counts as a hole.
    assert len(whole.skipped) == ((name, late, by_s) == ("a.mkv", "sound", 25))
    assert_chunks_match(path, whole)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("hole_s", [(2, 4), (2, 52)])
def test_sound_after_a_hole_stays_in_place(tmp_path, name, hole_s):
    start_ms, end_ms = (second * 1000 for second in hole_s)
    path = save(
        tmp_path / name, seconds=hole_s[1] + 4, audio_hole_s=hole_s, audio_codec="ac3", sample_rate=48_000
    )
    whole = decode(path)
    assert not whole.sound[(start_ms + 100) * 16 : (end_ms - 100) * 16].any()
    assert whole.heard_ms(end_ms + 1000) == pytest.approx(end_ms + 1000, abs=6)
    assert whole.numbers == {frame: frame for frame in range(end_ms // 40 + 100)}
    [skipped] = whole.skipped
    assert (skipped.start_ms, skipped.end_ms) == pytest.approx((start_ms, end_ms), abs=50)
    assert_chunks_match(path, whole, sound_edges_ms=(start_ms, end_ms))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_sound_that_ends_early_is_not_damage(tmp_path, name):
    path = save(tmp_path / name, seconds=30, audio_hole_s=(5, 99), audio_codec="ac3", sample_rate=48_000)
    whole = decode(path)
    assert whole.info.duration_ms == pytest.approx(30_000, abs=10)
    assert whole.skipped == []
    assert_chunks_match(path, whole, sound_edges_ms=(5000,))


@pytest.mark.parametrize(
    ("name", "form", "timecode"),
    [
        ("a.mov", {"rate": NTSC}, "10:00:00;02"),
        ("a.mkv", {}, "01:02:03:04"),
        ("a.mxf", {"video_codec": "mpeg2video", "audio_codec": None}, "09:59:58:00"),
    ],
)
def test_the_start_timecode_is_kept(tmp_path, name, form, timecode):
    path = save(tmp_path / name, seconds=1, metadata={"timecode": timecode}, **form)
    assert decode(path).info.timecode == timecode
