"""An untidy archive through `lipline run` and `lipline export`, once, as a user would."""

import csv
import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from support.media import Form, damage, example_turns, join, loop_example, resave, truncate
from support.site import Site

SECONDS = 11  # One turn each.
SMALL = Form(seconds=SECONDS, size=(480, 270), sample_rate=32_000)
RESAVINGS = {
    "broadcast.ts": replace(
        SMALL,
        rate=Fraction(30000, 1001),
        interlaced=True,
        size=(480, 360),
        pixel_aspect=Fraction(4, 3),
        clock_start_s=2**33 // 90_000 - 5,
        audio_codec="ac3",
        wiring=((0, 0, 1, 0, 0, 0),),
    ),
    "phone.mp4": replace(SMALL, rate=30, variable_rate=True, rotation=90, pixel_format="yuv420p10le"),
    "capture.mkv": replace(SMALL, rate=50, seekable=False, audio_codec="flac", wiring=((0,), (0.01, -0.01))),
    "old.avi": replace(SMALL, rate=10, sample_rate=8000, audio_codec="pcm_s16le", wiring=((5,),)),
}
ODD_PATHS = ["-dash & 100%.mp4", "a: b/интервью 日本.mp4", "c/интервью 日本.mp4"]


class Archive:
    def __init__(self, scratch):
        self.folder = scratch / "videos"
        self.site = Site(self.folder, f"sqlite:///{scratch / 'lipline.db'}")

    def lipline(self, *arguments):
        return self.site.cli(*arguments, status=None)

    def exported(self, name, suffix):
        return self.folder.parent / "out" / f"{Path(name).stem}.{suffix}"

    def timeline(self, name):
        return json.loads(self.exported(name, "json").read_text())


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("archive")
    archive = Archive(scratch)
    folder = archive.folder
    for name in ODD_PATHS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        loop_example(folder / name, 2, title=name)
    for name, form in RESAVINGS.items():
        resave(folder / name, form)
    first = resave(scratch / "1.ts", replace(SMALL, seconds=3.2))
    second = resave(scratch / "2.ts", replace(SMALL, seconds=7.8, start_s=3.2, size=(320, 180)))
    join(folder / "joined.ts", first, second)
    resave(folder / "radio.mp3", replace(SMALL, video_codec=None, audio_codec="libmp3lame"))
    resave(folder / "faceless.mp4", replace(SMALL, size=(96, 54), filters=("drawbox=t=fill",)))
    resave(folder / "mute.mp4", replace(SMALL, seconds=2, audio_codec=None))
    resave(folder / "silent.mp4", replace(SMALL, seconds=2, wiring=((0,),)))
    resave(folder / "mid-word.mp4", replace(SMALL, start_s=2.5, seconds=1.23))
    resave(folder / "one frame.mp4", replace(SMALL, start_s=2.5, seconds=0.04))
    damage(loop_example(folder / "damaged.ts"), 0.35, 0.5)
    truncate(loop_example(folder / "truncated.mkv"), 0.55)
    (folder / "playlist.mp4").write_text("ffconcat version 1.0\nfile phone.mp4\n")
    for name in ("phone.srt", "._phone.mp4"):
        (folder / name).write_text("not a recording")
    (folder / "loop").symlink_to(folder)

    archive.run = archive.lipline("run", "--jobs", "1", ".")
    formats = [word for name in ("json", "rttm", "faces") for word in ("--format", name)]
    assert archive.lipline("export", *formats, "--out", "../out").returncode == 0
    return archive


def share_right(turns, seconds, start_s=0):
    """Return the share of instants given to the right one of the example's two speakers, or to nobody."""
    instants = np.arange(start_s, seconds, 0.01)
    truth, found = np.zeros((2, len(instants)), int)
    for start_ms, end_ms, side in example_turns(seconds):
        truth[(start_ms <= instants * 1000) & (instants * 1000 < end_ms)] = 1 + (side == "right")
    numbers = {}
    for turn in turns:
        number = numbers.setdefault(turn["speaker"], len(numbers) + 1)
        found[(turn["start_s"] <= instants) & (instants < turn["end_s"])] = number
    return (truth == found).mean()


def test_only_the_playlist_fails_and_only_recordings_are_taken(archive):
    rows = json.loads(archive.lipline("status", "--json").stdout)
    assert len(rows) == len(ODD_PATHS) + len(RESAVINGS) + 10
    [failed] = [row for row in rows if row["state"] != "done"]
    assert (failed["name"], failed["state"]) == ("playlist.mp4", "failed")
    assert "playlist or script" in failed["error"]
    assert archive.run.returncode != 0
    assert "Traceback" not in archive.run.stderr


@pytest.mark.parametrize("name", [*RESAVINGS, "joined.ts"])
def test_a_resaved_conversation_gives_the_same_people_and_turns(archive, name):
    timeline = archive.timeline(name)
    assert len(timeline["speakers"]) == 2
    assert timeline["skipped"] == []
    assert share_right(timeline["turns"], SECONDS) > 0.85
    with archive.exported(name, "faces.csv").open() as file:
        speaking = [row for row in csv.DictReader(file) if float(row["p_speaking"]) >= 0.5]
    assert len(speaking) > 180
    for row in speaking:
        x, y = ((float(row[f"{axis}1"]) + float(row[f"{axis}2"])) / 2 for axis in "xy")
        assert (x, y) == pytest.approx((0.25 if float(row["time_s"]) < 5.8 else 0.75, 0.48), abs=0.1)


def test_the_track_in_use_is_recorded_and_another_can_be_picked(archive, tmp_path):
    assert archive.timeline("capture.mkv")["run"]["audio_track"] == 2
    other = Archive(tmp_path)
    resave(other.folder / "a.mkv", replace(SMALL, seconds=2, video_codec=None, wiring=((1,), (0,))))
    assert other.lipline("run", "--jobs", "1", "--audio-track", "2", "a.mkv").returncode == 0
    timeline = json.loads(other.lipline("timeline", "a.mkv", "--json").stdout)
    assert (timeline["run"]["audio_track"], timeline["turns"]) == (2, [])


@pytest.mark.parametrize("name", ["radio.mp3", "faceless.mp4"])
def test_without_faces_turns_go_by_voice_and_say_so(archive, name):
    timeline = archive.timeline(name)
    assert share_right(timeline["turns"], SECONDS) > 0.85
    assert {turn["basis"] for turn in timeline["turns"]} == {"heard"}
    assert "voice" in timeline["note"]


@pytest.mark.parametrize(("name", "reason"), [("mute.mp4", "no sound"), ("silent.mp4", "silen")])
def test_without_sound_there_are_no_turns_and_the_reason_is_given(archive, name, reason):
    timeline = archive.timeline(name)
    assert timeline["turns"] == []
    assert reason in timeline["note"].lower()


def test_turns_stay_inside_a_recording_shorter_than_a_window(archive):
    assert archive.timeline("mid-word.mp4")["turns"]
    for timeline in map(archive.timeline, ("mid-word.mp4", "one frame.mp4")):
        for turn in timeline["turns"]:
            assert 0 <= turn["start_s"] < turn["end_s"] <= timeline["recording"]["duration_s"]


def test_the_readable_parts_of_a_damaged_file_are_done_and_the_rest_is_shown(archive):
    damaged, truncated = archive.timeline("damaged.ts"), archive.timeline("truncated.mkv")
    assert damaged["skipped"]
    assert all(span["start_s"] > 5 and span["end_s"] < 12.5 for span in damaged["skipped"])
    assert share_right(damaged["turns"], 20, start_s=12.5) > 0.85
    assert (truncated["skipped"][-1]["start_s"], truncated["skipped"][-1]["end_s"]) == pytest.approx(
        (11, 20), abs=1.5
    )
    assert share_right(truncated["turns"], 9) > 0.85
    assert "skipped" in archive.lipline("timeline", "damaged.ts").stdout.lower()


def test_odd_paths_and_equal_stems_each_get_their_own_export(archive):
    out = archive.folder.parent / "out"
    paths = [out / "-dash & 100%.rttm", *out.glob("интервью 日本*.rttm")]
    assert len(paths) == 3
    for path in paths:
        assert {len(line.split()) for line in path.read_text().splitlines()} == {10}
    for name in ODD_PATHS:
        assert "speaker_1" in archive.lipline("timeline", "--", name).stdout
