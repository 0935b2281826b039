"""Every export, read back by somebody else's reader."""

import html
import json
import os
from itertools import pairwise
from urllib.parse import unquote

import numpy as np
import opentimelineio as otio
import pandas as pd
import pympi
import pysubs2
import pytest
import webvtt
from praatio import textgrid
from pyannote.database.util import load_rttm, load_uem

from lipline.cli.commands.exporting import export
from lipline.core.formats.exports import FORMATS, unique_stems
from lipline.db.database import open_database
from support.timelines import LEFT, RIGHT, command_line, debate, make_timeline, publish

FIRST, SECOND, NARRATOR = '"Zoë" <b>O\'Neil</b> & Co --> x', "=SUM(A1), 李 雷", "NA"
TURNS = [
    (1, 10, FIRST),
    (9, 15, SECOND),
    (20, 25, FIRST),
    (30, 38, NARRATOR),
    (40, 42, "unattributed"),
    (52, 58, SECOND),
]
EVERY_FORMAT = [word for name in FORMATS for word in ("--format", name)]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    database, lipline = open_database(str(folder / "db")), command_line(str(folder / "db"))
    publish(database, folder / "tapes/a & b.mp4", debate(), frame_rate="30000/1001", timecode="01:00:00;00")
    publish(database, folder / "silence.wav", make_timeline([], note="no speech"), width=0, frame_rate=None)
    publish(database, folder / "murmur.mp4", make_timeline([(None, 1, 5), (None, 3, 8)]))
    for number, name in ((1, FIRST), (2, SECOND), (4, NARRATOR)):
        lipline("name", "a & b", f"speaker_{number}", name)
    lipline("export", *EVERY_FORMAT, "--out", folder / "out")
    database.close()
    return folder / "out"


def test_the_command_offers_every_format_and_writes_one_file_a_recording(out):
    assert set(next(option for option in export.params if option.name == "formats").type.choices) == set(
        FORMATS
    )
    stems = ("a & b", "silence", "murmur")
    assert {path.name for path in out.iterdir()} == {
        stem + one.suffix for stem in stems for one in FORMATS.values()
    }


def test_rttm_and_uem(out):
    fields = {FIRST: "_" + FIRST.replace(" ", "_"), SECOND: "=SUM(A1),_李_雷", NARRATOR: "_NA"}
    turns = load_rttm(out / "a & b.rttm")["a_&_b"].itertracks(yield_label=True)
    assert [(*segment, label) for segment, _, label in turns] == [
        (a, b, fields.get(who, who)) for a, b, who in TURNS
    ]
    assert (out / "silence.rttm").read_text() == ""
    assert [tuple(region) for region in load_uem(out / "silence.uem")["silence"]] == [(0, 60)]


def test_faces_has_each_face_every_40_ms_and_speaks_exactly_in_its_turns(out):
    assert (out / "a & b.faces.csv").read_bytes().startswith(b"time_s,speaker,x1,y1,x2,y2,p_speaking\n")
    faces = pd.read_csv(out / "a & b.faces.csv")
    assert faces.time_s.is_monotonic_increasing
    assert faces.groupby("speaker").size().to_dict() == {
        FIRST: 34 * 25,
        f"'{SECOND}": 28 * 25,
        "speaker_3": 22 * 25,
    }
    first = faces[faces.speaker == FIRST]
    assert np.allclose(first.time_s[:700], np.arange(700) * 0.04)
    assert np.allclose(first[["x1", "y1", "x2", "y2"]][:700], LEFT)
    speaking = first.time_s.between(1, 10, "left") | first.time_s.between(20, 25, "left")
    assert (first.p_speaking == np.where(speaking, 0.8, 0.1)).all()


def test_boxes_that_move_or_leave_the_picture_and_chances_near_a_half_are_kept(local, tmp_path):
    database, lipline = local
    timeline = make_timeline([(1, 40.02, 41.01)], [(1, 39.01, 42, RIGHT)])
    [seen] = timeline.appearances
    seen.boxes[:] = np.random.default_rng(0).uniform(-0.2, 1.2, seen.boxes.shape)
    seen.p_speaking[:] = np.where(seen.p_speaking > 0.5, 0.5, 0.4999)
    publish(database, "edge.mp4", timeline)
    lipline("export", "--format", "faces", "--out", tmp_path)
    faces = pd.read_csv(tmp_path / "edge.faces.csv")
    assert np.allclose(faces[["x1", "y1", "x2", "y2"]], seen.boxes.clip(0, 1), atol=1e-4)
    assert (faces.p_speaking == np.where(faces.time_s.between(40.02, 41.01), 0.5, 0.49)).all()


def test_json_and_csv(out):
    described = json.loads((out / "a & b.json").read_bytes())
    assert [(turn["start_s"], turn["end_s"], turn["speaker"]) for turn in described["turns"]] == TURNS
    assert json.loads((out / "silence.json").read_bytes())["note"] == "no speech"
    assert (out / "a & b.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    table = pd.read_csv(out / "a & b.csv", keep_default_na=False)
    guarded = [(start, end, f"'{who}" if who == SECOND else who) for start, end, who in TURNS]
    assert list(zip(table.start_s, table.end_s, table.speaker, strict=True)) == guarded
    assert table.start_timecode[1] == "01:00:08;29"


def test_subtitles(out):
    cues = webvtt.read(out / "a & b.vtt")
    assert [(cue.start_in_seconds, cue.end_in_seconds, html.unescape(cue.voice)) for cue in cues] == TURNS
    assert [html.unescape(cue.text) for cue in cues] == [who for *_, who in TURNS]
    events = pysubs2.load(out / "a & b.srt")
    assert [(e.start / 1000, e.end / 1000, e.plaintext.replace("\u2060", "")) for e in events] == TURNS


def test_eaf(out):
    eaf = pympi.Eaf(out / "a & b.eaf")
    turns = [
        (a / 1000, b / 1000, tier)
        for tier in eaf.get_tier_names()
        for a, b, _ in eaf.get_annotation_data_for_tier(tier)
    ]
    assert sorted(turns) == TURNS
    [media] = eaf.media_descriptors
    assert unquote(media["MEDIA_URL"]) == f"file://{out.parent}/tapes/a & b.mp4"
    assert unquote(media["RELATIVE_MEDIA_URL"]) == "../tapes/a & b.mp4"
    assert pympi.Eaf(out / "murmur.eaf").get_annotation_data_for_tier("unattributed") == [
        (1000, 8000, "unattributed")
    ]
    assert not pympi.Eaf(out / "silence.eaf").get_tier_names()


def test_textgrid(out):
    for stem, expected in (("a & b", TURNS), ("silence", []), ("murmur", [(1, 8, "unattributed")])):
        tiers = textgrid.openTextgrid(out / f"{stem}.TextGrid", includeEmptyIntervals=True).tiers
        assert (
            sorted(tuple(entry) for tier in tiers for entry in tier.entries if entry.label == tier.name)
            == expected
        )
        for tier in tiers:
            assert (tier.entries[0].start, tier.entries[-1].end) == (0, 60)
            assert all(one.end == following.start for one, following in pairwise(tier.entries))


def test_otio_places_each_clip_where_its_source_timecode_says(out):
    timeline = otio.adapters.read_from_file(str(out / "a & b.otio"))
    assert timeline.global_start_time.to_timecode() == "01:00:00;00"
    clips = sorted(timeline.find_clips(), key=lambda clip: clip.source_range.start_time)
    for clip, (start, end, who) in zip(clips, TURNS, strict=True):
        placed = clip.range_in_parent()
        assert (clip.parent().name, placed.start_time.rate) == (who, 30000 / 1001)
        assert (placed.start_time.to_seconds(), placed.end_time_exclusive().to_seconds()) == pytest.approx(
            (start, end), abs=0.017
        )
        assert clip.source_range.start_time == timeline.global_start_time + placed.start_time
    assert not otio.adapters.read_from_file(str(out / "silence.otio")).tracks


def test_names_that_rttm_would_spell_alike_stay_two_people(local, tmp_path):
    database, lipline = local
    publish(database, "a.mp4", debate())
    lipline("name", "a:speaker_1", "Jo Ann")
    lipline("name", "a:speaker_2", "Jo_Ann")
    lipline("export", "--format", "rttm", "--out", tmp_path)
    assert len(load_rttm(tmp_path / "a.rttm")["a"].labels()) == 4


def test_clashing_stems_are_told_apart_whatever_is_chosen(lipline, database, tmp_path):
    for location in ("/x/tape.mp4", "/y/Tape.mov"):
        publish(database, location, debate())
    lipline("export", "--format", "rttm", "--out", tmp_path / "out", "/y/Tape.mov")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["Tape-2.rttm"]
    assert unique_stems({1: "a.mp4", 2: "a.mkv", 3: "a-2.mp4"}) == {1: "a", 2: "a-2-2", 3: "a-2"}


def test_exporting_again_updates_our_files_and_keeps_the_users(local, tmp_path):
    database, lipline = local
    out = tmp_path / "out"
    out.mkdir()
    for stem in ("edited", "ours", "truth"):
        publish(database, f"{stem}.mp4", debate())
    (out / "truth.rttm").write_text("my labels")
    assert "kept" in lipline("export", "--format", "rttm", "--out", out, status=1).stderr
    before = (out / "edited.rttm").stat()
    (out / "edited.rttm").write_text("my corrections")
    os.utime(out / "edited.rttm", ns=(before.st_atime_ns, before.st_mtime_ns))

    lipline("name", "ours:speaker_1", "Ada")
    errors = lipline("export", "--format", "rttm", "--out", out, status=1).stderr.splitlines()
    assert len(errors) == 2
    assert "Ada" in (out / "ours.rttm").read_text()
    assert [(out / name).read_text() for name in ("edited.rttm", "truth.rttm")] == [
        "my corrections",
        "my labels",
    ]

    lipline("export", "--format", "rttm", "--out", out, "--force")
    lipline("export", "--format", "rttm", "--out", out)
    assert sorted(path.read_text()[:7] for path in out.iterdir()) == ["SPEAKER"] * 3


def test_an_unknown_recording_or_a_blocked_folder_is_one_line_and_the_rest_is_written(local, tmp_path):
    database, lipline = local
    publish(database, "a.mp4", debate())
    assert "'b'" in lipline("export", "--format", "srt", "--out", tmp_path, "b", "a", status=1).stderr
    assert (
        "cannot write" in lipline("export", "--format", "srt", "--out", tmp_path / "a.srt/x", status=1).stderr
    )
    assert (tmp_path / "a.srt").is_file()


def test_a_moved_archive_is_found_and_linked_where_it_is_now_and_no_password_gets_out(
    local, tmp_path, monkeypatch
):
    database, lipline = local
    for location in ("/old/a.mp4", "/cloud/b.mp4"):
        publish(database, location, debate())
    monkeypatch.setenv("LIPLINE_ROOTS", "/old=/mnt/new;/cloud=https://me:hunter2@media.invalid")
    lipline("export", "--format", "eaf", "--out", tmp_path, "/mnt/new/a.mp4", "b")
    assert pympi.Eaf(tmp_path / "a.eaf").media_descriptors[0]["MEDIA_URL"] == "file:///mnt/new/a.mp4"
    assert "hunter2" not in (tmp_path / "b.eaf").read_text()
    for command in (["timeline"], ["turns", "--person"]):
        assert (
            "hunter2" not in lipline(*command, "https://you:hunter2@other.invalid:81/c.mp4", status=1).output
        )


def test_each_of_many_recordings_gets_its_own_turns_and_tags(lipline, database, tmp_path):
    for number in range(1, 20):
        publish(database, f"{number}.mp4", make_timeline([(1, 0, number)]), tags=[f"tag {number}"])
    lipline("export", "--format", "json", "--format", "rttm", "--out", tmp_path)
    for number in range(1, 20):
        written = json.loads((tmp_path / f"{number}.json").read_text())
        assert [turn["end_s"] for turn in written["turns"]] == [number]
        assert written["recording"]["tags"] == [f"tag {number}"]
        assert (tmp_path / f"{number}.rttm").read_text().split()[4] == f"{number}.000"
