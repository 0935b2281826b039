"""Linking faces into people, searching and enrolling by photo, and forgetting."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import av
import cv2
import pytest
from sqlalchemy import select

from lipline.core.errors import InvalidInputError
from lipline.core.evidence import unpack
from lipline.db.archive import faces, history, naming
from lipline.db.archive.found import pack_template
from lipline.db.archive.people import rank_people, read_people
from lipline.db.archive.reading import read_thumbnail
from lipline.db.archive.tables import FoundSpeaker, Likeness
from lipline.db.database import open_database
from lipline.db.models import Base, ChunkRecord
from lipline.db.publishing import publish_timeline
from support import EXAMPLE, SHARED, needs_shared
from support.media import loop_example
from support.timelines import LEFT, MIDDLE, command_line, debate, face, make_timeline, publish


def portrait(template):
    return make_timeline([(1, 1, 5)], [(1, 0, 9, LEFT)], {1: template})


def people(database):
    """Return each person who is seen, as their name and the initials of their recordings."""
    with database.read() as session:
        listed = read_people(session, sorted(rank_people(session)))
    return [(one.name, "".join(s.recording[0] for s in one.speakers)) for one in listed if one.screen_ms]


def test_only_sure_likenesses_are_linked_and_names_reach_later_recordings(lipline, database):
    publish(database, "a.mp4", portrait(face(1)))
    lipline("name", "a:speaker_1", "Ada")
    for name, template in {
        "b": face(1, 0.5),
        "c": face(2),
        "d": face(1, 0.95),
        "e": face(2, 0.7),
        "f": None,
    }.items():
        publish(database, f"{name}.mp4", portrait(template))
    assert people(database) == [("Ada", "ad"), (None, "b"), (None, "ce"), (None, "f")]


def test_twins_in_one_picture_stay_two_and_a_toss_up_between_them_goes_to_neither(lipline, database):
    publish(database, "a.mp4", portrait(face(1)))
    publish(
        database,
        "b.mp4",
        make_timeline([], [(1, 0, 9, LEFT), (2, 0, 9, MIDDLE)], {1: face(1, 0.9), 2: face(1)}),
    )
    lipline("name", "b:speaker_1", "Castor")
    lipline("name", "b:speaker_2", "Pollux")
    publish(database, "c.mp4", portrait(face(1, 0.975)))
    assert people(database) == [("Pollux", "ab"), ("Castor", "b"), (None, "c")]
    publish(database, "a.mp4", portrait(face(1)))
    assert people(database) == [("Pollux", "ab"), ("Castor", "b"), (None, "c")]


def test_a_split_and_peoples_ids_outlast_reaggregation(lipline, database):
    for name in ("a.mp4", "b.mp4", "c.mp4"):
        publish(database, name, debate({1: face(1)}))
    lipline("split", "1", "c.mp4")
    before = lipline("people", "--json").stdout
    for name in ("c.mp4", "a.mp4", "b.mp4"):
        publish(database, name, debate({1: face(1)}))
    assert lipline("people", "--json").stdout == before
    assert [stems for _, stems in people(database) if len(stems) > 1] == ["ab"]


def test_a_name_given_without_a_template_reaches_those_found_before_it_had_one(lipline, database):
    publish(database, "a.mp4", portrait(None))
    lipline("name", "a:speaker_1", "Ada")
    for name, template in {"b": face(1, 0.9), "c": face(1, 0.9), "d": face(2)}.items():
        publish(database, f"{name}.mp4", portrait(template))
    lipline("reassign", "c", "1-2", "nobody")
    for _ in range(2):
        publish(database, "a.mp4", portrait(face(1)))
        assert people(database) == [("Ada", "abc"), (None, "d")]
        turns = json.loads(lipline("turns", "--person", "Ada", "--json").stdout)
        assert [turn["start_s"] for turn in turns] == [1, 1, 2]
    lipline("undo")
    lipline("undo")
    assert people(database) == [(None, "abc"), (None, "d")]


@pytest.mark.parametrize(
    ("correction", "expected"),
    [
        (("name", "b:speaker_1", "Bo"), [("Ada", "a"), ("Bo", "bc")]),
        (("split", "b:speaker_1"), [("Ada", "a"), (None, "c"), (None, "b")]),
        (("reassign", "b", "1-2", "Ada"), [("Ada", "ab"), (None, "bc")]),
        (("forget", "Ada"), [(None, "a"), (None, "bc")]),
    ],
)
def test_a_face_that_is_learnt_late_overrules_no_correction(lipline, database, correction, expected):
    for name, template in {"a": None, "b": face(1), "c": face(1)}.items():
        publish(database, f"{name}.mp4", portrait(template))
    lipline("name", "a:speaker_1", "Ada")
    lipline(*correction)
    publish(database, "a.mp4", portrait(face(1)))
    assert people(database) == expected


def test_of_twins_in_one_picture_only_the_closer_joins_a_face_that_is_learnt_late(lipline, database):
    publish(database, "a.mp4", portrait(None))
    lipline("name", "a:speaker_1", "Ada")
    twins = make_timeline([], [(1, 0, 9, LEFT), (2, 0, 9, MIDDLE)], {1: face(1, 0.9), 2: face(1)})
    publish(database, "b.mp4", twins)
    publish(database, "a.mp4", portrait(face(1)))
    seen = json.loads(lipline("appearances", "b", "--json").stdout)
    assert [one["speaker"] for one in seen] == ["speaker_1", "Ada"]


def test_workers_that_publish_one_new_face_at_once_make_one_person(database):
    ids = [publish(database, f"{name}.mp4", make_timeline([])) for name in "abcd"]
    ready = Barrier(len(ids))

    def finish(recording_id):
        ready.wait()
        with database.write() as session:
            publish_timeline(session, recording_id, recording_id, portrait(face(1)))

    with ThreadPoolExecutor(len(ids)) as threads:
        list(threads.map(finish, ids))
    assert people(database) == [(None, "abcd")]


def test_find_ranks_and_enrolling_names_the_past_and_the_future(database):
    for name, template in {"a": face(1, 0.4), "b": face(1), "c": face(2)}.items():
        publish(database, f"{name}.mp4", portrait(template))
    with database.write() as session:
        found = faces.find_face(session, face(1))
        assert [(one.person.id, round(one.similarity, 2), one.is_sure) for one in found] == [
            (2, 1, True),
            (1, 0.4, False),
        ]
        naming.give_name(session, 3, "Bo")
        assert "left apart: Bo" in faces.enroll(session, "Cy", {"cy.jpg": face(2)}).summary
        history.undo(session)
        with pytest.raises(InvalidInputError, match=r"group\.jpg is not the person"):
            faces.enroll(session, "Ada", {"1.jpg": face(1), "group.jpg": face(5), "2.jpg": face(1)})
        faces.enroll(session, "Ada", {"ada.jpg": face(1)})
        faces.enroll(session, "Di", {"di.jpg": face(4)})
    publish(database, "d.mp4", portrait(face(4, 0.8)))
    assert people(database) == [(None, "a"), ("Bo", "c"), ("Ada", "b"), ("Di", "d")]


def everything_stored(database):
    with database.read() as session:
        cells = [
            cell
            for table in Base.metadata.tables.values()
            for row in session.execute(select(table))
            for cell in row
        ]
    stored = b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)
    if database.engine.name == "sqlite":
        stored += Path(str(database)).read_bytes()
    return stored


def test_forgetting_leaves_no_trace_and_reprocessing_brings_none_back(lipline, database):
    timeline = debate({1: face(1), 2: face(2)})
    publish(database, "a.mp4", timeline)
    with database.write() as session:
        faces.enroll(session, "Ada Lovelace", {"ada.jpg": face(1, 0.9)})
    traces = [b"Lovelace", b"lovelace", b"thumbnail 1", pack_template(face(1)), pack_template(face(1, 0.9))]
    assert all(trace in everything_stored(database) for trace in traces)
    lipline("forget", "ada lovelace")
    for _ in range(2):
        stored = everything_stored(database)
        assert [trace for trace in traces if trace in stored] == []
        assert b"thumbnail 2" in stored
        with database.read() as session:
            assert list(session.scalars(select(Likeness.person_id))) == [2]
        assert json.loads(lipline("stats", "--json").stdout)[1]["talk_s"] == 14
        publish(database, "a.mp4", timeline)
    assert "nothing to undo" in lipline("undo", status=1).stderr


@needs_shared
def test_photos_and_forgetting_on_real_analysis(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPLINE_MODELS", str(SHARED / "models"))
    monkeypatch.setenv("LIPLINE_SETUP", "full")
    database, lipline = open_database(str(tmp_path / "db")), command_line(str(tmp_path / "db"))
    for name in "abc":
        loop_example(tmp_path / f"{name}.mp4", 10, title=name)
    with av.open(EXAMPLE) as video:
        picture = next(video.decode(video=0)).to_ndarray(format="bgr24")
    cv2.imwrite(tmp_path / "left.jpg", picture[:, :320])
    cv2.imwrite(tmp_path / "blank.png", picture * 0)

    lipline("run", tmp_path / "a.mp4", tmp_path / "b.mp4", "--jobs", 1)
    assert people(database) == [(None, "ab"), (None, "ab")]
    [found] = json.loads(lipline("find", tmp_path / "left.jpg", "--json").stdout)
    assert (found["match"], found["speakers"][0]["speaker"]) == ("sure", "speaker_1")
    assert "blank.png: no clear face" in lipline("find", tmp_path / "blank.png", status=1).stderr
    lipline("enroll", "Ada", tmp_path / "left.jpg")
    lipline("run", tmp_path / "a.mp4", tmp_path / "c.mp4", "--jobs", 1, "--no-templates", "--chunk", 4)
    assert json.loads(lipline("turns", "a", "--json").stdout)[0]["speaker"] == "Ada"
    assert "Not searched: 2 recordings" in lipline("find", tmp_path / "left.jpg").stderr

    lipline("forget", "Ada")
    lipline("reaggregate", "b")
    assert json.loads(lipline("find", tmp_path / "left.jpg", "--json").stdout) == []
    with database.read() as session:
        with_templates = select(FoundSpeaker.recording_id, FoundSpeaker.number).where(
            FoundSpeaker.template.is_not(None)
        )
        assert session.execute(with_templates).all() == [(2, 2)]
        assert (
            read_thumbnail(
                session, session.scalar(select(FoundSpeaker.person_id).filter_by(recording_id=2, number=1))
            )
            is None
        )
        tracks = [
            track
            for evidence in session.scalars(select(ChunkRecord.evidence))
            for track in unpack(evidence).tracks
        ]
    assert {bool(track.boxes[:, 0].mean() > 0.5) for track in tracks if track.template is not None} == {True}
    database.close()
