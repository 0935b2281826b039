"""From video to turns, on the example and on edits of it whose truth follows from the edit."""

from dataclasses import replace

import numpy as np
import pytest

from lipline.core.aggregation import aggregate
from lipline.core.results import Basis
from lipline.core.settings import Settings
from support import EXAMPLE, SHARED, needs_shared
from support.analysis import analyse, redrawn, talkers, timeline_of
from support.media import CLIP_SAMPLE_RATE, example_turns, read_clip, resave

TURNS = [(start, end) for start, end, _ in example_turns()]
IN_TURN = [{(1, Basis.SEEN)}, {(2, Basis.SEEN)}] * 2


def each_turn(timeline, late_ms=0):
    return [talkers(timeline, max(start + late_ms, 0), min(end + late_ms, 20_000)) for start, end in TURNS]


@pytest.fixture(scope="module")
def example():
    return timeline_of(EXAMPLE)


def test_the_example_has_its_true_turns(example):
    assert each_turn(example) == IN_TURN
    assert [speaker.seen for speaker in example.speakers] == [True, True]
    for start, end in TURNS:
        assert min(abs(turn.span.start_ms - start) for turn in example.turns) <= 160
        assert min(abs(turn.span.end_ms - end) for turn in example.turns) <= 240


def test_a_face_is_marked_speaking_exactly_in_its_turns(example):
    for shown in example.appearances:
        spoken = {
            frame for turn in example.turns if turn.speaker == shown.speaker for frame in turn.span.frames
        }
        assert [frame in spoken for frame in shown.span.frames] == list(shown.p_speaking >= 0.5)


@pytest.mark.parametrize("method", ["sync", "paper"])
def test_turns_and_tracks_cross_chunk_seams_unbroken(method):
    whole, seamed = (timeline_of(EXAMPLE, Settings(method=method, chunk_ms=ms)) for ms in (60_000, 4000))
    assert [len(shown.tracks) for shown in seamed.appearances] == [5, 5]
    assert each_turn(seamed) == IN_TURN
    for ours, theirs in zip(seamed.turns, whole.turns, strict=True):
        assert (
            ours.speaker == theirs.speaker
            and ours.span.overlap_ms(theirs.span) >= theirs.span.length_ms - 120
        )


@pytest.mark.parametrize("late_ms", [-1000, -400, 600, 1000])
def test_sound_out_of_step_is_measured_and_followed(tmp_path, example, late_ms):
    timeline = timeline_of(resave(tmp_path / "late.mp4", sound_delay_s=late_ms / 1000))
    assert each_turn(timeline, late_ms) == IN_TURN
    for speaker, in_step in zip(timeline.speakers, example.speakers, strict=True):
        assert speaker.offset_ms - in_step.offset_ms == pytest.approx(late_ms, abs=40)


def test_a_voice_carries_on_through_a_cut_away(tmp_path):
    def shot(seconds, image):
        return image[:, :320] if seconds < 5.8 else image[:, 320:]

    timeline = timeline_of(resave(tmp_path / "cut.mp4", clip=redrawn(shot, (320, 360))))
    assert each_turn(timeline) == [
        {(1, Basis.SEEN)},
        {(2, Basis.SEEN)},
        {(1, Basis.HEARD)},
        {(2, Basis.SEEN)},
    ]


def test_moving_lips_under_another_voice_are_a_narrator(tmp_path):
    first_lines = [
        frame.to_ndarray(format="rgb24") for frame, _ in zip(read_clip().pictures(), range(125), strict=False)
    ]

    def shot(seconds, image):
        is_dubbed = 5.8 < seconds < 11.2 or seconds > 15.4
        return (first_lines[15 + round(seconds * 25) % 110] if is_dubbed else image)[:, :320]

    timeline = timeline_of(resave(tmp_path / "narrated.mp4", clip=redrawn(shot, (320, 360))))
    assert each_turn(timeline) == [{(1, Basis.SEEN)}, {(2, Basis.HEARD)}] * 2
    assert [speaker.seen for speaker in timeline.speakers] == [True, False]


@pytest.mark.parametrize("setup", ["basic", pytest.param("full", marks=needs_shared)])
def test_people_stay_themselves_when_tiles_swap_and_go_dark(tmp_path, monkeypatch, setup):
    def call(seconds, image):
        image = np.roll(image, 320, axis=1) if 8 < seconds < 17 else image
        return image * 0 if 12.5 < seconds < 12.9 else image

    monkeypatch.setenv("LIPLINE_MODELS", str(SHARED / "models"))
    timeline = timeline_of(resave(tmp_path / "call.mp4", clip=redrawn(call)), setup=setup)
    assert each_turn(timeline) == IN_TURN
    assert len(timeline.speakers) == 2 and len(timeline.appearances) == 8


def test_the_number_of_speakers_is_a_hint_that_cannot_join_two_faces(tmp_path):
    def talking(path, speakers):
        info, results = analyse(path)
        chunks = [(result.evidence, result.windows) for result in results]
        return [
            len({t.speaker for t in aggregate(chunks, info, Settings(speakers=n)).turns}) for n in speakers
        ]

    assert talking(resave(tmp_path / "radio.mp4", video_codec=None), [None, 1, 2]) == [2, 1, 2]
    assert talking(EXAMPLE, [1, 5]) == [2, 2]


def test_moving_lips_under_music_are_no_turns(tmp_path):
    time = np.arange(10 * CLIP_SAMPLE_RATE) / CLIP_SAMPLE_RATE
    notes = 220 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 7, 9, 12], 40)[(time * 4).astype(int)] / 12)
    music = (
        sum(np.sin(2 * np.pi * notes * k * time) / k for k in (1, 1.5, 2, 3)) * np.exp(-time * 4 % 1 * 3) / 8
    )
    timeline = timeline_of(
        resave(tmp_path / "music.mp4", clip=replace(read_clip(), sound=music.astype("f4")))
    )
    assert (timeline.turns, timeline.note) == ([], "no turns: no speech was heard")
    assert all(shown.p_speaking.max() < 0.5 for shown in timeline.appearances) and len(timeline.speakers) == 2


@needs_shared
@pytest.mark.parametrize("name", ["real_m12", "real_m25"])
def test_a_real_split_screen_has_two_seen_speakers(name):
    timeline = timeline_of(SHARED / "data" / "conversations" / f"{name}.mp4")
    assert [speaker.seen for speaker in timeline.speakers] == [True, True]
    assert {turn.speaker for turn in timeline.turns if turn.basis == Basis.SEEN} == {1, 2}
