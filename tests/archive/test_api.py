"""The Python API, and the examples in the manual."""

import re
import shutil
from contextlib import closing
from datetime import date

import pytest
from pyannote.core import Segment, Timeline
from pyannote.database.util import load_rttm
from pyannote.metrics.diarization import DiarizationErrorRate
from sqlalchemy import select, text

from lipline.api import AnalysisError, Archive, LiplineError, NotFoundError, analyse
from lipline.db.database import open_database
from lipline.db.models import Recipe
from support import EXAMPLE, ROOT
from support.timelines import LEFT, debate, make_timeline, publish


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.fixture
def archive(database, database_url):
    publish(database, "debate.mp4", debate(), tags=["news"], recorded_on=date(2020, 5, 1))
    publish(database, "talk.mov", make_timeline([(1, 2, 4)], [(1, 0, 9, LEFT)]), recorded_on=date(2023, 1, 1))
    with Archive(database_url) as opened:
        for who, name in {
            "debate:speaker_1": "Ada",
            "talk:speaker_1": "Ada",
            "debate:speaker_2": "Bo",
        }.items():
            opened.name(who, name)
        yield opened


def test_a_file_is_analysed_in_one_call_and_a_bad_one_raises(tmp_path):
    timeline = analyse(EXAMPLE, setup="basic", jobs=1)
    [truth] = load_rttm(EXAMPLE.with_suffix(".rttm")).values()
    assert (
        DiarizationErrorRate(collar=0.5)(truth, timeline.to_pyannote(), uem=Timeline([Segment(0, 60)])) < 0.15
    )
    assert timeline.to_pandas().length_s.sum() == pytest.approx(
        sum(one.talk_ms for one in timeline.speakers) / 1000
    )
    with pytest.raises(AnalysisError, match=r"gone\.mp4") as raised:
        analyse(tmp_path / "gone.mp4", setup="basic", jobs=1)
    assert raised.value.code == "missing_file"


def test_submitting_queues_once_and_waiting_ends_with_the_work(tmp_path, monkeypatch):
    monkeypatch.delenv("LIPLINE_BROKER", raising=False)
    (tmp_path / "empty.mp4").touch()
    with Archive(tmp_path / "db") as archive:
        ids = archive.submit([tmp_path / "empty.mp4"], setup="basic")
        assert archive.submit(tmp_path, setup="basic") == ids
        with pytest.raises(TimeoutError):
            archive.wait(ids, timeout=0)
        archive.run(tmp_path, setup="basic", jobs=1)
        assert [(status.state, status.error_code) for status in archive.wait(ids)] == [
            ("failed", "unreadable_media")
        ]
        with pytest.raises(NotFoundError):
            archive.wait([99])


def test_a_site_can_forbid_templates_and_a_slip_in_saying_so_is_refused(tmp_path, monkeypatch):
    monkeypatch.delenv("LIPLINE_BROKER", raising=False)
    with Archive(tmp_path / "db") as archive:
        monkeypatch.setenv("LIPLINE_TEMPLATES", "disabled")
        with pytest.raises(LiplineError, match=r"LIPLINE_TEMPLATES.*disabled"):
            archive.submit(EXAMPLE, setup="basic")
        monkeypatch.setenv("LIPLINE_TEMPLATES", " Off")
        archive.submit(EXAMPLE, setup="basic")
    with closing(open_database(str(tmp_path / "db"))) as database, database.read() as session:
        assert [settings["templates"] for settings in session.scalars(select(Recipe.settings))] == [False]


def test_questions_give_records_and_frames(archive, tmp_path):
    assert [turn.start_ms for turn in archive.turns(person="ada", min_length_ms=3000, tag="news")] == [
        1000,
        20_000,
    ]
    turns = archive.turns(recording=1).to_pandas()
    assert (str(turns.person_id.dtype), turns.person_id.isna().sum()) == ("Int64", 1)
    assert len(list(archive.turns(person=turns.person_id[0]))) == 3
    assert list(archive.turns(person=[]).to_pandas().columns) == list(turns.columns)
    assert list(archive.turns(person=[])) == []
    assert [seen.speaker for seen in archive.appearances(speaking=False)] == ["speaker_3", "Ada"]
    assert archive.stats().to_pandas().groupby("speaker").talk_s.sum()["Ada"] == 16
    assert archive.people(named=True).to_pandas().name.tolist() == ["Ada", "Bo"]
    [path] = archive.export("rttm", tmp_path, "debate")
    assert archive.timeline("debate").to_pyannote().chart() == load_rttm(path)["debate"].chart()
    with pytest.raises(TypeError, match="no filter is called speaking"):
        archive.turns(speaking=True)


def test_the_manuals_sql_gives_the_right_answers(archive, database):
    with database.read() as session:
        answers = [[tuple(row) for row in session.execute(text(query))] for query in blocks("sql.md", "sql")]
    assert answers == [
        [("debate.mp4", 1000, 10_000), ("debate.mp4", 20_000, 25_000), ("talk.mov", 2000, 4000)],
        [("Ada", 2, 16_000), ("Bo", 1, 12_000)],
        [("2020", 14_000), ("2023", 2000)],
        [("Bo", "Ada", 1)],
        [("Bo", 14_000)],
        [("debate.mp4", 2000, 36_000)],
    ]


def test_the_views_have_the_columns_that_the_manual_promises(database):
    promised = re.findall(
        r"^\| `(archive_\w+)` \|[^|]+\|(.*)\|$", (ROOT / "docs/sql.md").read_text(), re.MULTILINE
    )
    assert len(promised) == 6
    with database.read() as session:
        for view, columns in promised:
            assert list(session.execute(text(f"SELECT * FROM {view}")).keys()) == re.findall(
                r"`(\w+)`", columns
            )


def test_the_manuals_python_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIPLINE_SETUP", "basic")
    shutil.copy(EXAMPLE, "debate.mp4")
    [example] = [block for block in blocks("python.md", "python") if "archive.turns(" in block]
    exec(example, {})
    assert "Ada Lovelace" in capsys.readouterr().out
    assert "Ada_Lovelace" in (tmp_path / "results/debate.rttm").read_text()
