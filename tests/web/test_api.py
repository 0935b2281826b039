import csv
import io
import re
import unicodedata
from pathlib import Path

import pytest

from lipline.core.errors import UnreadableMediaError
from lipline.core.formats.exports import FORMATS
from lipline.db.sources import Labels
from support.ledger import Ledger
from support.review import score_windows
from support.timelines import debate, make_timeline, publish


def turns_of(client, recording_id=1):
    timeline = client.get(f"/api/recordings/{recording_id}").json()
    labels = {speaker["number"]: speaker["speaker"] for speaker in timeline["speakers"]}
    return [
        (labels[t["speaker_number"]], t["start_ms"] / 1000, t["end_ms"] / 1000) for t in timeline["turns"]
    ]


def test_files_are_found_by_words_of_their_path_id_or_tags(database, client_of):
    client = client_of(database)
    decomposed = unicodedata.normalize("NFD", "Émission.mp4")
    publish(database, "/news/1999/Debate.mp4", debate(), tags=["Election"])
    publish(database, f"/news/2001/{decomposed}", debate(), tags=["100%"])
    publish(database, "/talks/a_b.mp4", debate())
    Ledger(database).submit("waiting.mp4", labels=Labels(external_id="TAPE-7"))

    def found(**query):
        answer = client.get("/api/files", params=query).json()
        return answer["total"], [file["status"]["name"] for file in answer["files"]]

    assert found() == (4, ["waiting.mp4", "a_b.mp4", decomposed, "Debate.mp4"])
    assert found(offset=1, limit=2) == (4, ["a_b.mp4", decomposed])
    assert found(offset=9) == (4, [])
    assert found(search="debate NEWS") == found(search="election") == (1, ["Debate.mp4"])
    assert found(search="émission") == found(search="%") == (1, [decomposed])
    assert found(search="_") == (1, ["a_b.mp4"])
    assert found(search="tape-7") == found(state="queued") == (1, ["waiting.mp4"])
    assert found(search="é(*") == found(search="\0") == found(search="news", state="failed") == (0, [])


def test_progress_failures_and_retry(database, client_of):
    client, ledger = client_of(database), Ledger(database)
    broken = ledger.submit("broken.mp4")
    ledger.fail(UnreadableMediaError("the file is empty"))
    ledger.submit("long.mp4", chunks=4)
    ledger.work(2)
    ledger.claim()

    running, failed = (file["status"] for file in client.get("/api/files").json()["files"])
    assert (running["state"], running["progress"]) == ("running", 0.25)
    assert (failed["state"], failed["error"]) == ("failed", "the file is empty")
    assert client.get("/api/overview").json()["failures"] == {"unreadable_media": 1}
    assert client.post("/api/retry", json={"ids": []}).json() == {"ids": []}
    assert client.post("/api/retry", json={}).json() == {"ids": [broken]}
    assert ledger.states()["broken.mp4"] == "queued"


def test_doubtful_turns_are_the_unsure_and_unattributed_until_confirmed(archive, client):
    publish(archive, "debate.mp4", debate())

    def doubtful():
        return [t["start_ms"] for t in client.get("/api/recordings/1").json()["turns"] if t["doubtful"]]

    assert doubtful() == [20_000, 40_000]
    before = turns_of(client)
    client.post("/api/recordings/1/reassign", json={"start_ms": 20_000, "end_ms": 25_000, "to": 1})
    client.post(
        "/api/recordings/1/reassign", json={"start_ms": 40_000, "end_ms": 42_000, "to": "unattributed"}
    )
    assert (doubtful(), turns_of(client)) == ([], before)


def test_every_correction_shows_and_is_undone(database, client_of):
    client = client_of(database)
    publish(database, "a.mp4", debate())
    publish(database, "b.mp4", make_timeline([(1, 0, 5)]))
    stretch = {"start_ms": 9000, "end_ms": 15_000, "speaker_number": 2}
    steps = [
        ("/recordings/1/speakers/1/name", {"name": "Chair"}, ("Chair", 1, 10)),
        ("/people/4/name", {"name": "Narrator"}, ("Narrator", 30, 38)),
        ("/recordings/1/reassign", {**stretch, "to": "12"}, ("12", 9, 15)),
        ("/recordings/1/turns", {"start_ms": 45_000, "end_ms": 47_000, "to": 1}, ("Chair", 45, 47)),
        ("/merge", {"people": [2, 4]}, ("Narrator", 52, 58)),
        ("/recordings/1/speakers/4/split", {"name": "Guest"}, ("Guest", 30, 38)),
    ]
    states = []
    for path, body, expected in steps:
        states.append(turns_of(client))
        assert client.post(f"/api{path}", json=body).status_code == 200
        assert expected in turns_of(client) and expected not in states[-1]

    history = client.get("/api/history").json()
    assert "only the latest" in client.post("/api/undo", json={"id": history[1]["id"]}).json()["error"]
    for entry, state in zip(history, reversed(states), strict=True):
        client.post("/api/undo", json={"id": entry["id"]})
        assert turns_of(client) == state


def test_a_person_s_turns_come_in_pages_across_recordings(database, client_of):
    client = client_of(database)
    for name in "abc":
        recording_id = publish(database, f"{name}.mp4", debate())
        # In the second recording they are the listener, who never speaks.
        number = 3 if name == "b" else 1
        person = client.post(f"/api/recordings/{recording_id}/speakers/{number}/name", json={"name": "Chair"})
    [chair] = client.get("/api/people", params={"search": "hai"}).json()
    assert (chair["id"], chair["turns"], chair["recordings"]) == (person.json()["person_id"], 4, 3)
    assert (chair["talk_ms"], chair["screen_ms"], chair["first"]["recording"]) == (28_000, 90_000, "a.mp4")

    turns, recordings, query = [], set(), {"limit": 1}
    while query:
        page = client.get(f"/api/people/{chair['id']}/turns", params=query).json()
        turns += [(turn["recording_id"], turn["start_ms"]) for turn in page["turns"]]
        recordings |= {speaker["recording"] for speaker in page["speakers"]}
        assert len(page["speakers"]) <= 1
        query = page["next"] and {"limit": 1, "after": page["next"]}
    assert turns == [(1, 1000), (1, 20_000), (3, 1000), (3, 20_000)]
    assert recordings == {"a.mp4", "b.mp4", "c.mp4"}


def test_downloads_are_what_the_command_line_exports(archive, client, lipline, tmp_path):
    publish(archive, 'Débat "1"\r\nX: y.mp4', debate())
    for name, export in FORMATS.items():
        lipline("export", "--format", name, "--out", tmp_path / name)
        [exported] = (tmp_path / name).iterdir()
        download = client.get(f"/api/recordings/1/exports/{name}")
        disposition = f"attachment; filename*=UTF-8''D%C3%A9bat%20%221%22%0D%0AX%3A%20y{export.suffix}"
        assert download.headers["content-disposition"] == disposition
        # Only an ELAN file on disk can say where the video lies from there.
        on_disk = re.sub(rb' (RELATIVE_MEDIA_URL|DATE)="[^"]*"', b"", exported.read_bytes())
        assert re.sub(rb' (RELATIVE_MEDIA_URL|DATE)="[^"]*"', b"", download.content) == on_disk


def test_the_boxes_of_a_stretch_are_those_of_the_faces_export(archive, client):
    publish(archive, "debate.mp4", debate())
    rows = csv.reader(io.StringIO(client.get("/api/recordings/1/exports/faces").text))
    exported = {
        (round(float(time) * 1000), speaker, *map(float, rest))
        for time, speaker, *rest in list(rows)[1:]
        if 24.01 <= float(time) < 31
    }
    served = {
        (face["start_ms"] + 40 * row, f"speaker_{face['speaker_number']}", *box, face["p_speaking"][row])
        for face in client.get("/api/recordings/1/faces?from_ms=24010&to_ms=31000").json()
        for row, box in enumerate(face["boxes"])
    }
    assert served == exported != set()


def test_evidence_curves_break_where_a_face_was_not_scored(archive, client):
    publish(archive, "debate.mp4", debate())
    score_windows(archive, 1, [(0, 0, 0.5), (0, 1, 0.6), (1, 1, 0.1), (3, 50, 0.2), (9, 2, 0.9)])
    assert client.get("/api/recordings/1/evidence").json() == [
        {"speaker_number": 1, "times_ms": [1000, 2000], "bits": [0.5, 0.6]},
        {"speaker_number": 1, "times_ms": [51_000], "bits": [0.2]},
        {"speaker_number": 2, "times_ms": [2000], "bits": [0.1]},
    ]


def test_a_person_s_picture_is_from_the_recording_asked_for_or_the_first_with_their_face(database, client_of):
    client = client_of(database)
    for name, number in (("a", 4), ("b", 3), ("c", 2)):  # The first is the narrator, who is never seen.
        recording_id = publish(database, f"{name}.mp4", debate())
        named = client.post(f"/api/recordings/{recording_id}/speakers/{number}/name", json={"name": "Chair"})
    path = f"/api/people/{named.json()['person_id']}/thumbnail"
    pictures = [client.get(path + query).content for query in ("", "?recording_id=1", "?recording_id=3")]
    assert pictures == [b"thumbnail 3", b"", b"thumbnail 2"]


def test_a_forgotten_face_is_no_longer_sent(archive, client, lipline):
    publish(archive, "debate.mp4", debate())
    picture = client.get("/api/people/1/thumbnail")
    assert (picture.content, picture.headers["cache-control"]) == (b"thumbnail 1", "no-store")
    lipline("forget", "1", "--yes")
    assert client.get("/api/people/1/thumbnail").status_code == 204


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/recordings/7", None, 404, "recording 7 has no timeline"),
        ("/recordings/99999999999999999999", None, 400, "recording_id"),
        ("/recordings/1/exports/pdf", None, 400, "no export format"),
        ("/recordings/1/faces?from_ms=5&to_ms=5", None, 400, "end after"),
        ("/recordings/1/faces?from_ms=0&to_ms=400000", None, 400, "five minutes"),
        ("/people/70/turns", None, 404, "nobody has the id 70"),
        ("/files?limit=5000", None, 400, "limit"),
        ("/nothing", None, 404, "Not Found"),
        ("/people/1/name", {"name": " "}, 400, "blank"),
        ("/people/1/name", {"name": "a" * 201}, 400, "200 characters"),
        ("/people/1/name", {}, 400, "name"),
        ("/recordings/1/speakers/9/name", {"name": "Chair"}, 404, "speaker_9"),
        ("/recordings/1/reassign", {"start_ms": 9000, "end_ms": 10_000, "to": 3}, 400, "more than one"),
        ("/recordings/1/reassign", {"start_ms": 1000, "end_ms": 2000, "to": True}, 400, "to"),
        ("/retry", {"id": 1}, 400, "id"),
        ("/merge", {"people": []}, 400, "two people"),
        ("/undo", {}, 404, "nothing to undo"),
    ],
)
def test_bad_requests_are_told_their_cause(archive, client, path, body, status, cause):
    publish(archive, "debate.mp4", debate())
    answer = client.request("GET" if body is None else "POST", f"/api{path}", json=body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]
    assert client.get("/api/history").json() == []


def test_every_route_is_described_and_in_the_manual(client):
    manual = (Path(__file__).parents[2] / "docs" / "review.md").read_text()
    for path, methods in client.get("/api/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            assert operation["description"]
            assert f"`{method.upper()} {re.sub(r'{[a-z]+_id}', '{id}', path)}`" in manual
