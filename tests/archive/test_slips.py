"""What a mistyped command is told, and that it changes nothing."""

import shlex

import pytest

from lipline.db.lookup import NotFoundError, find_recording
from support import EXAMPLE
from support.timelines import debate, publish

SUBTITLES = "1\n00:00:02,000 --> 00:00:04,000\nGood evening.\n"


@pytest.fixture
def cli(local, tmp_path, monkeypatch):
    database, lipline = local
    publish(database, "debate.mp4", debate())
    lipline("name", "debate:speaker_1", "Ada Lovelace")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "said.srt").write_text(SUBTITLES)
    (tmp_path / "wide.srt").write_text(SUBTITLES, encoding="utf-16")
    (tmp_path / "debate.mp4").symlink_to(EXAMPLE)
    return lambda line, status=0: lipline(*shlex.split(line), status=status)


@pytest.mark.parametrize(
    ("line", "status", "advice"),
    [
        *(
            (f"reassign debate 5 {slip}", 1, "looks like a slip")
            for slip in ("speker_2", "Speaker-2", "spk2", "speaker_2x", "speker_new", "unatributed", "nobdy")
        ),
        ("reassign debate 1:10 speaker_2", 1, "debate.mp4 ends at 1:00"),
        ("reassign debate 70-80 speaker_2 --face", 1, "debate.mp4 ends at 1:00"),
        ("name debate:speaker_2 Charles Babbage", 1, "needs quotes"),
        ("name 2 Charles Babbage", 1, "needs quotes"),
        ("timeline debat", 1, "did you mean 'debate.mp4'?"),
        ("name Dbate.mp4:speaker_2 Bo", 1, "did you mean 'debate.mp4'?"),
        ("timeline news", 1, "'news'; `lipline status`"),
        ("turns --person 'ada lovlace'", 1, "did you mean 'Ada Lovelace'?"),
        ("turns --out t.xlsx", 2, "cannot write .xlsx; choose one of .csv"),
        ("turns --csv --out t.XLSX", 1, "spreadsheets open .csv"),
        ("sheet --out t.xlsx", 1, "spreadsheets open .csv"),
        ("transcript debate said.srt --out t.docx", 2, "cannot write .docx"),
        ("transcript debate debate.mp4", 1, "is a recording, where a text file is needed"),
        ("transcript debate wide.srt", 1, "save it again as UTF-8\n"),
        ("'my talk.mp4'", 2, "lipline run 'my talk.mp4'"),
        ("s3://key:secret@news/a.mp4", 2, "lipline run URL"),
        ("rnu", 2, "No such command"),
    ],
)
def test_a_slip_is_refused_with_advice(cli, tmp_path, line, status, advice):
    assert advice in cli(line, status).stderr
    assert len(cli("undo --list").stdout.splitlines()) == 1
    assert list(tmp_path.glob("t.*")) == []


@pytest.mark.parametrize("name", ["Speaker Lee", "Baker 2", "Guest 1", "Nobby"])
def test_reassigning_says_when_the_person_is_new(cli, name):
    assert cli(f"reassign debate 5 '{name}'").stdout.endswith(f"to {name}, a new person.\n")
    assert cli(f"reassign debate 22 '{name}'").stdout.endswith(f"to {name}.\n")


@pytest.mark.parametrize("out", ["t.csv", "t.json", "t.txt", "t", "t.dat --jsonl"])
def test_a_listing_says_what_it_wrote(cli, out):
    done = cli(f"turns --out {out}")
    assert (done.stdout, done.stderr) == ("", f"Wrote 6 rows to {out.split()[0]}\n")


def test_a_transcript_says_what_it_wrote(cli):
    assert cli("transcript debate said.srt --out named.vtt").stderr == "Wrote named.vtt\n"


def test_guessing_takes_any_text_and_stops_in_a_long_batch(database):
    publish(database, "debate.mp4", debate())
    messages = []
    with database.read() as session:
        for text in ["deba\udcffte", *["debat"] * 50]:
            with pytest.raises(NotFoundError) as raised:
                find_recording(session, text)
            messages.append(str(raised.value))
    assert "did you mean" in messages[0] and "did you mean" not in messages[-1]
