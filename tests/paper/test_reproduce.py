import json
import re

import pytest
from click.testing import CliRunner

from lipline.cli.main import main
from lipline.core.paper.reproduction.footage import load_footage
from support.media import EXAMPLE, example_turns, loop_example

SECONDS = 9
FACES = {"left": "0.15,0.25,0.36,0.75", "right": "0.63,0.28,0.85,0.8"}
MOUTHS = ["--mouth", "left=120,195,80,70", "--mouth", "right=435,200,80,70"]


def labelled(folder, name="talk", *, swapped=False):
    lines = ["time_s,speaker,x1,y1,x2,y2,speaking"]
    for at_ms in range(80, SECONDS * 1000, 200):
        talking = {who for start, end, who in example_turns() if start <= at_ms < end}
        for who, box in FACES.items():
            lines.append(f"{at_ms / 1000},{who},{box},{int(bool(talking) and (who in talking) != swapped)}")
    (folder / f"{name}.faces.csv").write_text("\n".join(lines))
    return loop_example(folder / f"{name}.mp4", SECONDS)


def run(*arguments):
    return CliRunner().invoke(main, ["reproduce", "--runs", "2", "--sequences", "1", *map(str, arguments)])


def cells(report, start):
    row = next(line for line in report.splitlines() if re.match(rf"\| {start} ", line))
    return [cell.strip() for cell in row.split("|")[2:-1]]


def test_sequences_are_the_stretches_of_one_speaker(tmp_path):
    footage = load_footage(labelled(tmp_path))
    assert [sequence.name for sequence in footage.sequences] == ["talk 0.6–4.6 s", "talk 6.4–9.0 s"]
    assert all(sequence.speaking.video_bits > sequence.silent.video_bits for sequence in footage.sequences)


def test_tables_and_plots_stand_beside_the_published_numbers(tmp_path):
    labelled(tmp_path, "a$b^^$ [red]")
    result = run(tmp_path, "--out", tmp_path / "out")

    assert result.exit_code == 0, result.output
    report = (tmp_path / "out/tables.md").read_text(encoding="utf-8")
    assert report == result.stdout and "a$b^^$ [red] 0.6–4.6 s" in report
    runs = json.loads((tmp_path / "out/results.json").read_text(encoding="utf-8"))["optimisers"][0]["runs"]
    best, *_, published_best, _, _ = cells(report, "DE")
    assert (best, published_best) == (f"{min(one['cost'] for one in runs['DE']):.4f}", "-0.0788")
    assert cells(report, "The largest MI is the speaker's")[:3] == ["1", "0", "0"]
    assert cells(report, "ECC")[1].startswith("100.0%") and cells(report, "ECC")[2] == "50.0%"
    for name in ("weights", "convergence", "information"):
        assert (tmp_path / f"out/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_wrong_truth_scores_badly_and_a_bad_file_does_not_stop_the_rest(tmp_path):
    labelled(tmp_path, swapped=True)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "tables.md").write_text("my notes")
    result = run(tmp_path, "--out", tmp_path)

    assert result.exit_code == 1 and "empty.mp4: " in result.stderr
    assert (tmp_path / "tables.md").read_text() == "my notes" and (tmp_path / "results.json").exists()
    assert cells(result.stdout, "The largest MI is the speaker's")[:3] == ["0", "0", "1"]
    assert cells(result.stdout, "ECC")[1].startswith("0.0%")


def test_footage_without_a_long_turn_still_gets_its_windows_scored(tmp_path):
    video = labelled(tmp_path)
    truth = tmp_path / "talk.faces.csv"
    truth.write_text("\n".join(truth.read_text().splitlines()[:23]))
    result = run(video, "--out", tmp_path / "out")

    assert result.exit_code == 0 and "No Tables I to IV" in result.stderr
    assert "Table I" not in result.stdout and cells(result.stdout, "ECC")[1] == "100.0% (2 of 2)"


def test_turns_and_mouth_boxes_serve_as_truth(tmp_path):
    result = run(loop_example(tmp_path / EXAMPLE.name, SECONDS), "--truth", EXAMPLE.parent, *MOUTHS)
    assert result.exit_code == 0, result.output
    assert cells(result.stdout, "ECC")[1].startswith("100.0%")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "there is no truth file"),
        (["--mouth", "1,2,30,40"], "needs a name"),
        (["--mouth", "lfet=120,195,80,70"], "has no speaker 'lfet'"),
        (["--mouth", "left=600,195,80,70"], "outside the 640×360 picture"),
        (MOUTHS[:2], "one face speaks beside a silent one"),
    ],
)
def test_unusable_truth_is_refused_with_its_cause(arguments, message):
    result = run(EXAMPLE, *arguments)
    assert result.exit_code and message in result.stderr
