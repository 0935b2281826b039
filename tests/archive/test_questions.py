"""Finding recordings, and the commands that list."""

import csv
import io
import json
import subprocess
import sys
from datetime import date

import pytest

from lipline.core.results import ChunkResult, WindowScore
from lipline.db.archive import queries
from lipline.db.models import Source
from lipline.db.results import store_chunk
from support.timelines import LEFT, debate, make_timeline, publish, span


@pytest.fixture
def ask(lipline, database):
    """Ask of two recordings that share Ada, and get some columns of the answer."""
    publish(
        database,
        "debate.mp4",
        debate(),
        tags=["news", "live"],
        recorded_on=date(2020, 5, 1),
        timecode="10:00:00:00",
    )
    publish(
        database,
        "talk.mov",
        make_timeline([(1, 2, 4)], [(1, 0, 9, LEFT)]),
        tags=["news"],
        recorded_on=date(2023, 1, 1),
    )
    lipline("merge", "debate:speaker_1", "talk:speaker_1", "--name", "Ada")

    def answer(command, *columns):
        rows = json.loads(lipline(*command.split(), "--json").stdout)
        return [
            row[columns[0]] if len(columns) == 1 else tuple(row[column] for column in columns) for row in rows
        ]

    return answer


def test_turns_by_every_filter(ask):
    expected_starts = {
        "": [1, 9, 20, 30, 40, 52, 2],
        "--person ada": [1, 20, 2],
        "--person unattributed": [40],
        "--person unattributed --person debate:speaker_2": [9, 40, 52],
        "debate --person speaker_4": [30],
        "--recording talk": [2],
        "--tag news --tag live --person Ada": [1, 20],
        "--since 2023-01-01": [2],
        "--until 2020-05-01 --from 10 --to 0:30": [9, 20],
        "--min-length 6 --max-length 8": [9, 30, 52],
        "--min-confidence 0.55 --max-confidence 0.55": [20],
        "--off-screen": [30, 52],
        "--on-screen --limit 2": [1, 9],
        "--with debate:speaker_3": [30, 40],
        "--with Ada --without debate:speaker_2": [52, 2],
    }
    assert {options: ask(f"turns {options}", "start_s") for options in expected_starts} == expected_starts
    assert ask("turns --person Ada", "start_timecode") == ["10:00:01:00", "10:00:20:00", None]


def test_appearances_and_stats(ask):
    assert ask("appearances --person Ada", "start_s", "talk_s") == [(0, 14), (50, 0), (0, 2)]
    assert ask("appearances --silent", "speaker") == ["speaker_3", "Ada"]
    assert ask("appearances --speaking --with debate:speaker_2 --person Ada", "end_s") == [28]
    assert ask("stats debate", "speaker", "talk_s", "screen_s", "turns", "overlap_s") == [
        ("unattributed", 2, 0, 1, 0),
        ("Ada", 14, 34, 2, 1),
        ("speaker_2", 12, 28, 2, 1),
        ("speaker_3", 0, 22, 0, 0),
        ("speaker_4", 8, 0, 1, 0),
    ]
    assert ask("stats --person Ada --pause 10", "talk_s", "turns", "overlap_s") == [(24, 1, 6), (2, 1, 0)]
    assert ask("people", "name", "talk_s")[:2] == [("Ada", 16), (None, 12)]
    assert [(one["recording"], one["speaker"]) for one in ask("people ad", "speakers")[0]] == [
        ("debate.mp4", "Ada"),
        ("talk.mov", "Ada"),
    ]


def test_pages_lose_and_repeat_nothing(ask, monkeypatch):
    questions = ("turns", "turns --person Ada", "turns --limit 5", "appearances", "stats")
    whole = [ask(question, "recording", "speaker") for question in questions]
    monkeypatch.setattr(queries, "PAGE_ROWS", 2)
    assert [ask(question, "recording", "speaker") for question in questions] == whole


def test_a_recording_is_found_by_any_of_its_names_and_never_by_a_guess(
    lipline, database, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    publish(database, tmp_path / "a/50% of_it.v2.MP4", debate(), external_id="T-9")
    for location in ("/b/tape.mp4", "/c/tape.mp4", "/c/2.mp4"):
        publish(database, location, debate())
    with database.write() as session:
        session.get(Source, 1).external_id = "T-9"
        session.add(
            Source(
                location="/bad.mp4",
                name="bad.mp4",
                recipe_id=1,
                priority=0,
                state="failed",
                error="it is empty",
            )
        )

    def found(text):
        return json.loads(lipline("timeline", text, "--json").stdout)["recording"]["id"]

    for text in ("a/50% of_it.v2.MP4", "50% of_it.v2.MP4", "50% of_it.v2", "50% OF_IT.v2.mp4", "1", "T-9"):
        assert found(text) == 1
    assert [found(text) for text in ("id:2", "c/tape.mp4", "2.mp4")] == [2, 3, 4]
    for text, cause in {
        "tape": "id:2 (/b/tape.mp4) or id:3",
        "2": "fits 2",
        "bad": "it is empty",
        "50%": "no recording",
        "9" * 30: "no recording",
    }.items():
        assert cause in lipline("timeline", text, status=1).stderr
    assert lipline("timeline", "bad", "c/tape.mp4", status=1).stdout.startswith("tape.mp4")


def test_the_formats_of_a_listing_agree(local, tmp_path):
    database, lipline = local
    publish(database, "=a\x1b[31m.mp4", debate())
    rows = json.loads(lipline("turns", "--format", "json").stdout)
    assert [json.loads(line) for line in lipline("turns", "--jsonl").stdout.splitlines()] == rows
    table = list(csv.DictReader(io.StringIO(lipline("turns", "--csv").stdout)))
    assert [(row["recording"], float(row["end_s"])) for row in table] == [
        ("'" + row["recording"], row["end_s"]) for row in rows
    ]
    lipline("turns", "--out", tmp_path / "turns.csv")
    assert (tmp_path / "turns.csv").read_text("utf-8") == "\ufeff" + lipline("turns", "--csv").stdout
    assert lipline("turns").stdout.splitlines()[1].split() == [
        "=a\ufffd[31m.mp4",
        "speaker_1",
        "0:01.00",
        "0:10.00",
        "0:09.00",
        "0.90",
        "seen",
    ]
    assert json.loads(lipline("turns", "--min-length", "1h", "--json").stdout) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--person Bob", "nobody has the name"),
        ("--person speaker_1", "RECORDING:speaker_1"),
        ("a --person speaker_9", "choose speaker_1"),
        ("--from 9 --to 3", "ends before it starts"),
        ("--with unattributed", "has no face"),
    ],
)
def test_a_question_that_cannot_be_meant_is_refused(local, options, cause):
    database, lipline = local
    publish(database, "a.mp4", debate())
    assert cause in lipline("turns", *options.split(), status=1).stderr


def test_timeline_windows_and_explain_show_what_is_stored(lipline, database):
    timeline = debate()
    publish(database, "[bold]a.mp4", make_timeline([], note="the sound is silent"))
    publish(database, "b.mp4", timeline, timecode="10:00:00:00")
    scores = [
        WindowScore(span(8, 10), track, mi, 0.5, (0.25, 0.75), -40, 99)
        for track, mi in ((0, 0.7), (1, 0.2), (9, 0.0))
    ]
    with database.write() as session:
        store_chunk(session, 2, 0, span(0, 60), ChunkResult(scores, b"", [span(44, 45), span(45, 47)]))

    assert lipline("timeline", "1").stdout.startswith("[bold]a.mp4  1:00.0, 0 speakers")
    assert "the sound is silent" in lipline("timeline", "1").stdout
    summary = lipline("timeline", "b").stdout
    for fact in ("3 speakers, 1 silent face, 6 turns, sound track 1", "speaker_1 +40 ms", "0:44.0 to 0:47.0"):
        assert fact in summary
    lanes = {line.split()[0]: line[28:] for line in summary.splitlines()[2:7]}
    assert lanes["speaker_4"].index("▒") / len(lanes["speaker_4"]) == pytest.approx(30 / 60, abs=0.02)
    assert lanes["speaker_4"].count("▒") / len(lanes["speaker_4"]) == pytest.approx(8 / 60, abs=0.02)

    windows = json.loads(lipline("windows", "b", "--json").stdout)
    assert [(row["speaker"], row["mi"], row["weights"]) for row in windows] == [
        (speaker, mi, [0.25, 0.75]) for speaker, mi in (("speaker_1", 0.7), ("speaker_2", 0.2), (None, 0))
    ]
    assert json.loads(lipline("windows", "b", "--from", "10", "--json").stdout) == []
    explanation = lipline("explain", "b", "8.5").stdout
    for fact in ("10:00:08:12", "speaker_1 speaks from 0:01.00 to 0:10.00", "0.80", "0.700"):
        assert fact in explanation
    assert "speaker_2 speaks" not in explanation
    assert "damaged" in lipline("explain", "b", "45").stdout
    assert "ends at" in lipline("explain", "b", "61", status=1).stderr


def test_questions_load_nothing_heavy(local):
    database, _ = local
    publish(database, "a.mp4", debate())
    script = f"""
import os, sys
os.environ["LIPLINE_DB"] = {str(database)!r}
from lipline.cli.main import main
for command in ("turns", "appearances", "stats", "people", "timeline a", "windows a"):
    main(command.split(), standalone_mode=False)
sys.exit(str({{"numpy", "alembic", "av", "cv2", "celery"}} & set(sys.modules) or "") or 0)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (result.returncode, "speaker_4" in result.stdout) == (0, True), result.stderr


def test_an_explanation_can_be_drawn(local, tmp_path):
    database, lipline = local
    publish(database, "a.mp4", debate())
    lipline("name", "a:speaker_1", "Ada")
    lipline("explain", "a", "2", "--plot", tmp_path / "why.svg")
    assert "Ada" in (tmp_path / "why.svg").read_text()
