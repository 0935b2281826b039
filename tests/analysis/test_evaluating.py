import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from lipline.core.evaluation.faces import score_faces
from lipline.core.evaluation.turns import score_turns
from lipline.core.formats.truth import FaceLabel, TrueTurn
from lipline.core.span import Span
from support import EXAMPLE, SHARED, needs_shared
from support.site import Site


def test_the_parts_of_the_error_rate_are_those_worked_out_by_hand():
    truth = [TrueTurn(Span(0, 6000), "a"), TrueTurn(Span(6000, 10_000), "b")]
    found = [(Span(1000, 8000), 7, 0.9), (Span(8000, 10_500), 3, 0.5)]
    tally = score_turns(truth, found, [Span(0, 12_000)], collar_ms=0)
    figures = tally.figures()
    assert [figures[name] for name in ("missed", "confused", "false_alarm", "der", "f1")] == [
        10,
        20,
        5,
        35,
        None,
    ]
    assert tally.turns == [(0.9, 7, 5), (0.5, 2, 2)]
    assert score_turns(truth, found, [Span(1000, 6000)], collar_ms=0).figures()["der"] == 0


def test_face_figures_are_those_worked_out_by_hand():
    left, right = (0, 0, 0.5, 1), (0.5, 0, 1, 1)
    labels = [
        FaceLabel(40 * frame, "a", left, speaking) for frame, speaking in enumerate([True, False, True, None])
    ]
    labels += [FaceLabel(0, "b", right, False), FaceLabel(4000, "a", left, True)]
    tally = score_faces(
        labels, [(range(4), np.tile([0.1, 0.1, 0.3, 0.5], (4, 1)), np.array([0.9, 0.8, 0.7, 0.9]))]
    )
    figures = tally.figures()
    assert (figures["f1"], figures["false"]) == (66.7, 50)
    assert figures["average_precision"] == pytest.approx(100 * (1 + 2 / 3 + 3 / 5) / 3, abs=0.05)
    assert tally.calibration()[-1] == {
        "of": "p_speaking",
        "band": "0.8-1.0",
        "amount": 2,
        "stated": 0.85,
        "true": 0.5,
    }


def test_a_bad_truth_file_is_named_and_the_rest_is_scored(tmp_path):
    site = Site(tmp_path)
    site.cli("run", EXAMPLE)
    (tmp_path / "broken.rttm").write_text("SPEAKER x 1 soon 1 <NA> <NA> a <NA> <NA>\n")
    (tmp_path / "unknown.rttm").write_text("SPEAKER other 1 0 1 <NA> <NA> a <NA> <NA>\n")

    done = site.cli(
        "evaluate", "broken.rttm", "unknown.rttm", EXAMPLE.with_suffix(".rttm"), "--json", status=1
    )

    [row] = json.loads(done.stdout)
    assert row["recording"] == "two_speakers" and row["der"] < 10
    assert "broken.rttm, line 1" in done.stderr and "'other'" in done.stderr
    [row] = json.loads(site.cli("evaluate", "unknown.rttm", "--recording", "two_speakers", "--json").stdout)
    assert row["der"] > 100


def test_liplines_own_exports_are_matched_whatever_the_files_name(tmp_path):
    site = Site(tmp_path)
    site.cli("run", shutil.copyfile(EXAMPLE, tmp_path / "Zoë's tape 1.mp4"))
    site.cli("export", "--format", "rttm", "--format", "uem", "--out", "out")
    [row] = json.loads(site.cli("evaluate", "out", "--json").stdout)
    assert row["der"] == 0


@needs_shared
def test_scenes_of_each_kind_score_well_and_as_the_outside_scorer_says(tmp_path):
    site, truth = Site(tmp_path), tmp_path / "truth"
    truth.mkdir()
    for file in (SHARED / "data" / "scenes").glob("*_1.*"):
        shutil.copyfile(file, truth / file.name)
    site.cli("run", truth, "--jobs", 1)
    site.cli("export", "--format", "rttm", "--format", "faces", "--out", "out")

    *rows, ours = json.loads(site.cli("evaluate", truth, "--json").stdout)
    scorer = [sys.executable, SHARED / "tools" / "score.py", truth, tmp_path / "out", "--json"]
    theirs = json.loads(subprocess.check_output(scorer))["all"]

    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=0.11)
    assert len(rows) == 5 and all(row["f1"] >= 90 and row["der"] <= 20 for row in rows)
    assert ours["f1"] >= 94 and ours["der"] <= 12
