"""Names and corrections: what they do, that they can be undone, and that they outlast other runs."""

import csv
import json
import random

import pandas as pd
import pytest
from sqlalchemy import func, select

from lipline.core.errors import InvalidInputError, LiplineError
from lipline.db.archive import history, naming, reassigning
from lipline.db.archive.lookup import SpeakerRef
from lipline.db.archive.queries import Filter, list_appearances, list_speakers, list_turns
from lipline.db.archive.reassigning import Special
from lipline.db.archive.tables import Correction, Person, Pin
from lipline.db.publishing import erase_recording, withdraw_timeline
from support.timelines import LEFT, MIDDLE, RIGHT, debate, face, make_timeline, publish, span


def turns(database, recording_id=1):
    with database.read() as session:
        listed = list_turns(session, Filter(recordings=[recording_id]))
    return [(turn.speaker, turn.start_ms / 1000, turn.end_ms / 1000) for turn in listed]


def faces(database, recording_id=1):
    with database.read() as session:
        return [seen.speaker for seen in list_appearances(session, Filter(recordings=[recording_id]))]


def people(lipline):
    """Return each person who is named or in several recordings, as their name and recordings."""
    listed = json.loads(lipline("people", "--json").stdout)
    grouped = [(one["name"] or "", sorted(s["recording"][0] for s in one["speakers"])) for one in listed]
    return sorted((name, "".join(stems)) for name, stems in grouped if name or len(stems) > 1)


def test_the_same_name_links_speakers_and_nothing_else_does(lipline, database):
    for name in ("a.mp4", "b.mp4", "c.mp4"):
        publish(database, name, debate())
    assert people(lipline) == []
    lipline("name", "a:speaker_1", "Zoë  Ng")
    lipline("name", "b.mp4", "speaker_2", " zoe\u0308 ng")
    assert people(lipline) == [("Zoë Ng", "ab")]
    lipline("name", "Zoë Ng", "Zoë NG")
    lipline("name", "b:speaker_2", "Bo")
    assert people(lipline) == [("Bo", "b"), ("Zoë NG", "a")]
    lipline("name", "Bo", "--clear")
    assert turns(database, 2)[1] == ("speaker_2", 9, 15)
    for name in ("", "speaker_7", "Unattributed", "a\x00b", "x" * 201):
        lipline("name", "a:speaker_1", name, status=1)


def test_merging_within_a_recording_joins_turns_and_can_be_split_again(lipline, database):
    publish(database, "a.mp4", debate())
    before = turns(database)
    lipline("merge", "a:speaker_4", "a:speaker_2", "a:speaker_1")
    assert turns(database)[:3] == [("speaker_1", 1, 15), ("speaker_1", 20, 25), ("speaker_1", 30, 38)]
    assert "speaker_2 or speaker_4" in lipline("split", "a:speaker_1", status=1).stderr
    lipline("split", "a:speaker_2")
    lipline("split", "a", "speaker_4")
    assert turns(database) == before


def test_the_id_of_someone_who_was_merged_away_is_refused_until_that_is_undone(lipline, database):
    publish(database, "a.mp4", debate())
    lipline("merge", "1", "2")
    for command in ("name 2 Bo", "turns --person 2", "merge 3 2", "reassign a 31 2", "forget 2"):
        assert "merged into someone else" in lipline(*command.split(), status=1).stderr
    lipline("undo")
    lipline("name", "2", "Bo")


def test_reassigning(lipline, database, tmp_path):
    publish(database, "a.mp4", debate())
    assert "(speaker_1, speaker_2)" in lipline("reassign", "a", "9.5", "Bo", status=1).stderr
    assert "nobody speaks at 0:17" in lipline("reassign", "a", "17", "Bo", status=1).stderr
    lipline("reassign", "a", "9.5", "Bo", "--speaker", "speaker_2")
    lipline("reassign", "a", "22-24.9", "speaker_2")
    lipline("reassign", "a", "41", "nobody")
    lipline("reassign", "a", "53", "unattributed")
    lipline("reassign", "a", "36-39", "speaker_3", "--add")
    assert turns(database) == [
        *(("speaker_1", 1, 10), ("Bo", 9, 15), ("speaker_1", 20, 22), ("speaker_2", 22, 25)),
        *(("speaker_4", 30, 38), ("speaker_3", 36, 39), ("unattributed", 52, 58)),
    ]
    corrected = [row["basis"] for row in json.loads(lipline("turns", "--json").stdout) if row["corrected"]]
    assert corrected == ["heard", "seen", "seen", "unattributed"]
    lipline("export", "--format", "faces", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "a.faces.csv").query("speaker == 'speaker_2' and p_speaking >= 0.5")
    assert (table.time_s.min(), table.time_s.max(), len(table)) == (22, 24.96, 75)


def test_names_follow_faces_and_voices_into_a_run_that_numbers_and_cuts_differently(lipline, database):
    publish(database, "a.mp4", debate())
    for number, name in ((1, "Ada"), (2, "Bo"), (3, "Cy"), (4, "Narrator")):
        lipline("name", f"a:speaker_{number}", name)
    lipline("reassign", "a", "21", "Bo")
    nudged = tuple(corner + 0.03 for corner in LEFT)
    other_turns = [(2, 1.1, 9.8), (1, 9.2, 15), (5, 19.9, 25.1), (3, 30.2, 33), (3, 33.5, 38), (6, 32, 32.5)]
    other_faces = [
        (2, 0, 14, nudged),
        (5, 14.2, 28, nudged),
        (1, 0, 28, RIGHT),
        (4, 28, 49, MIDDLE),
        (7, 0, 9, MIDDLE),
    ]
    publish(database, "a.mp4", make_timeline(other_turns, other_faces))
    assert [who for who, *_ in turns(database)] == ["Ada", "Bo", "Bo", "Narrator", "speaker_6", "Narrator"]
    assert turns(database)[2] == ("Bo", 19.9, 25.1)
    assert faces(database) == ["speaker_7", "Ada", "Bo", "Ada", "Cy"]


def test_named_people_whom_a_later_run_joins_stay_apart(lipline, database):
    shots = [(1, 0, 20, MIDDLE), (2, 20, 30, MIDDLE), (3, 30, 60, MIDDLE)]
    publish(database, "a.mp4", make_timeline([(1, 1, 20), (2, 20, 29), (3, 31, 59)], shots))
    lipline("name", "a:speaker_1", "Ada")
    lipline("name", "a:speaker_2", "Bo")
    publish(database, "a.mp4", make_timeline([(1, 1, 59)], [(1, *shot[1:]) for shot in shots], {1: face(1)}))
    assert turns(database) == [("Ada", 1, 20), ("Bo", 20, 29), ("speaker_1", 29, 59)]
    assert faces(database) == ["Ada", "Bo", "speaker_1"]
    publish(database, "b.mp4", debate({1: face(1)}))
    assert people(lipline) == [("Ada", "a"), ("Bo", "a")]


def test_a_name_never_jumps_to_another_face_and_waits_through_a_run_without_its_own(lipline, database):
    publish(database, "a.mp4", debate())
    lipline("name", "a:speaker_1", "Ada")
    publish(database, "a.mp4", make_timeline([(1, 1, 10), (1, 20, 25)], [(1, 0, 28, RIGHT)]))
    assert {who for who, *_ in turns(database)} == {"speaker_1"}
    publish(database, "a.mp4", make_timeline([(2, 1, 10), (1, 11, 15), (None, 20, 25)]))
    assert [who for who, *_ in turns(database)] == ["Ada", "speaker_1", "unattributed"]
    with database.write() as session:
        withdraw_timeline(session, 1)
    publish(database, "a.mp4", debate())
    assert faces(database) == ["Ada", "speaker_2", "speaker_3", "Ada"]


def test_a_reassignment_spares_whoever_else_spoke_even_when_a_later_run_has_other_speakers(lipline, database):
    publish(database, "a.mp4", make_timeline([(1, 0, 30), (2, 10, 12), (2, 40, 50)]))
    lipline("reassign", "a", "11", "Bo", "--speaker", "speaker_2")
    publish(database, "a.mp4", make_timeline([(1, 0, 30), (None, 10.1, 12.1)]))
    assert turns(database) == [("speaker_1", 0, 30), ("Bo", 10, 12.1)]
    publish(database, "a.mp4", make_timeline([(1, 0, 30)]))
    assert turns(database) == [("speaker_1", 0, 30), ("Bo", 10, 12)]


def test_a_face_is_moved_with_its_speech(lipline, database):
    joined = make_timeline(
        [(1, 1, 25), (1, 41, 50)], [(1, 0, 20, LEFT), (1, 20, 30, LEFT), (1, 40, 60, LEFT)]
    )
    publish(database, "a.mp4", joined)
    lipline("name", "a:speaker_1", "Ada")
    lipline("reassign", "a", "22", "Bo", "--face")
    for _ in range(2):
        assert turns(database) == [("Ada", 1, 20), ("Bo", 20, 25), ("Ada", 41, 50)]
        assert faces(database) == ["Ada", "Bo", "Ada"]
        publish(database, "a.mp4", joined)
    lipline("undo")
    assert turns(database) == [("Ada", 1, 25), ("Ada", 41, 50)]


def state(database):
    with database.read() as session:
        listings = (list_turns(session, Filter()), list_appearances(session, Filter()))
        return [
            sorted(
                (one.recording_id, one.start_ms, one.end_ms, one.person_id or 0, one.speaker.split("_")[0])
                for one in listing
            )
            for listing in listings
        ]


def correct_at_random(session, chance):
    speakers = [one for one in list_speakers(session, Filter()) if one.person_id]
    one, other = chance.sample(speakers, 2)
    speaker = SpeakerRef(one.recording_id, one.person_id)
    target = chance.choice([other.person_id, other.person_id, "Ada", *Special])
    start_s = chance.randrange(55)
    when = chance.choice([start_s * 1000, span(start_s, start_s + 4)])
    return chance.choice(
        [
            lambda: naming.give_name(
                session, chance.choice([speaker, one.person_id]), chance.choice(["Ada", "Bo", None])
            ),
            lambda: naming.merge(session, [one.person_id, other.person_id]),
            lambda: naming.split(session, [speaker]),
            lambda: reassigning.reassign(session, one.recording_id, when, target),
            lambda: reassigning.reassign_face(session, one.recording_id, when, target, one.number),
            lambda: reassigning.add_turn(session, one.recording_id, span(start_s, start_s + 2), target),
        ]
    )()


@pytest.mark.parametrize("seed", range(2))
def test_any_corrections_outlast_reaggregation_and_undo_step_by_step(database, seed):
    found = {"a.mp4": debate({1: face(1), 2: face(2)}), "b.mp4": debate({2: face(1, 0.9)})}
    for name, timeline in found.items():
        publish(database, name, timeline)
    chance, states = random.Random(seed), [state(database)]
    while len(states) <= 12:
        try:
            with database.write() as session:
                outcome = correct_at_random(session, chance)
        except LiplineError:
            continue
        if outcome.id:
            states.append(state(database))
        if chance.random() < 0.3:
            name = chance.choice(sorted(found))
            publish(database, name, found[name])
            assert state(database) == states[-1]
    for expected in reversed(states[:-1]):
        with database.write() as session:
            history.undo(session)
        assert state(database) == expected
    with database.read() as session:
        assert session.scalar(select(func.count()).select_from(Pin)) == 0


def test_only_the_latest_correction_can_be_undone(lipline, database):
    publish(database, "a.mp4", debate())
    with database.write() as session:
        first = naming.give_name(session, 1, "Ada")
        naming.give_name(session, 2, "Bo")
        with pytest.raises(InvalidInputError, match="name Bo"):
            history.undo(session, first.id)
    assert [line.split()[-1] for line in lipline("undo", "--list").stdout.splitlines()] == ["Bo", "Ada"]


def test_removing_a_recording_leaves_no_name_that_came_from_it_alone(lipline, database):
    for name in ("a.mp4", "b.mp4"):
        publish(database, name, debate())
    lipline("merge", "a:speaker_1", "b:speaker_1", "--name", "Ada")
    lipline("name", "a:speaker_2", "Bo")
    with database.write() as session:
        erase_recording(session, 1)
        assert [
            session.scalar(select(func.count()).select_from(table)) for table in (Person, Correction)
        ] == [4, 0]
    assert people(lipline) == [("Ada", "b")]


def fill(path, names, delimiter=","):
    """Type names into a sheet, and save it as a spreadsheet would."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(
            row | {"name": names.get(row["recording"][0] + row["speaker"][-1], row["name"])} for row in rows
        )


def test_a_sheet_names_links_splits_and_swaps_as_one_correction(lipline, database, tmp_path):
    sheet = tmp_path / "speakers.csv"
    for name in ("a.mp4", "b.mp4", "c.mp4"):
        publish(database, name, debate({1: face(1), 2: face(2)}))
    lipline("sheet", "--out", sheet)
    fill(
        sheet, {"a1": "=Ada", "a2": "Bo", "b2": "Cy", "c2": "Bo", "a4": "Voice; off", "c4": "voice; OFF"}, ";"
    )
    assert "kept" in lipline("sheet", "--out", sheet, status=1).stderr
    lipline("name", "--sheet", sheet)
    named = [("=Ada", "abc"), ("Bo", "ac"), ("Cy", "b"), ("Voice; off", "ac")]
    assert people(lipline) == named
    assert "Named 0 speakers" in lipline("name", "--sheet", sheet).stdout

    lipline("sheet", "--out", sheet, "--named", "--force")
    fill(sheet, {"a2": "Cy", "b2": "Bo", "c2": "Cy"})
    lipline("name", "--sheet", sheet)
    assert people(lipline) == [named[0], ("Bo", "b"), ("Cy", "ac"), named[3]]
    lipline("undo")
    assert people(lipline) == named


def test_a_sheet_written_before_reprocessing_names_the_same_faces_or_says_why_not(
    lipline, database, tmp_path
):
    sheet = tmp_path / "speakers.csv"
    publish(database, "a.mp4", debate())
    lipline("sheet", "--out", sheet)
    fill(sheet, {"a1": "Ada", "a2": "Bo", "a3": "Cy"})
    publish(database, "a.mp4", make_timeline([], [(2, 0, 27, LEFT), (1, 0, 28, RIGHT), (3, 0, 9, MIDDLE)]))
    assert "line 4: the speakers of a.mp4 have changed" in lipline("name", "--sheet", sheet, status=1).stderr
    assert faces(database) == ["speaker_3", "Ada", "Bo"]


def test_a_sheet_from_another_archive_names_nobody(local, tmp_path):
    database, lipline = local
    publish(database, "a.mp4", debate())
    (tmp_path / "sheet.csv").write_text("recording,speaker,name,person_id,key\na.mp4,speaker_1,Ada,2,r1s2\n")
    assert "another archive" in lipline("name", "--sheet", tmp_path / "sheet.csv", status=1).stderr
    assert people(lipline) == []


def test_a_typed_sheet_needs_three_columns_and_its_bad_rows_stop_no_others(lipline, database, tmp_path):
    publish(database, "a.mp4", debate())
    rows = ["a\tSpeaker 1\tAda", "b\tspeaker_1\tBo", "a\tspeaker_2\tBo", "a\tspeaker_2\tCy", "a\tspeaker_4\t"]
    (tmp_path / "typed.txt").write_text("\n".join(["Our names", "File\tSpeaker\tName", *rows]))
    errors = lipline("name", "--sheet", tmp_path / "typed.txt", status=1).stderr.splitlines()
    assert [error.split(", line ")[1][:12] for error in errors] == ["4: no record", "6: an earlie"]
    assert people(lipline) == [("Ada", "a")]


def test_a_sheet_points_at_each_speakers_longest_turn_or_else_appearance(lipline, database, tmp_path):
    publish(database, "a.mp4", debate())
    publish(database, "b.mp4", make_timeline([(1, 2, 4), (1, 3000, 7000), (1, 7100, 7200)]), duration_s=7200)
    lipline("sheet", "--out", tmp_path / "sheet.csv")
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
        times = [row["look_at"] for row in csv.DictReader(file)]
    assert times == ["00:00:05", "00:00:55", "00:00:39", "00:00:34", "01:23:20"]
