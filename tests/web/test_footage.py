import gc
import io
import shutil
from contextlib import closing
from fractions import Fraction
from http.client import HTTPConnection

import numpy as np
import psutil
import pytest
from scipy.signal import correlate

from lipline.db.models import Source
from support.media import EXAMPLE, loop_example, resave, sound_of
from support.review import pictures_of, publish_footage, serving
from support.servers import wait_until
from support.timelines import debate, publish

SMALL = {"seconds": 7, "size": (320, 180)}


def test_a_file_is_sent_by_ranges(archive, client):
    publish_footage(archive, EXAMPLE)
    content = EXAMPLE.read_bytes()
    assert client.get("/api/recordings/1/playback").json()["file_type"] == "video/mp4"
    assert client.get("/api/recordings/1/file").content == content
    ranges = {"0-0": content[:1], "100-": content[100:], "-7": content[-7:], "5-999999999": content[5:]}
    for asked, expected in ranges.items():
        answer = client.get("/api/recordings/1/file", headers={"Range": f"bytes={asked}"})
        assert (answer.status_code, answer.content) == (206, expected)
    assert answer.headers["content-range"] == f"bytes 5-{len(content) - 1}/{len(content)}"
    assert (
        client.get("/api/recordings/1/file", headers={"Range": f"bytes={len(content)}-"}).status_code == 416
    )


def test_a_dropped_download_closes_its_file(archive, tmp_path):
    video = loop_example(tmp_path / "long.mp4", 600)
    publish_footage(archive, video)

    def is_open():
        return str(video) in [file.path for file in psutil.Process().open_files()]

    gc.disable()
    try:
        with serving(archive) as address:
            with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
                connection.request("GET", "/api/recordings/1/file")
                with connection.getresponse() as download:
                    assert download.read(100) and is_open()
            wait_until(lambda: not is_open(), what="the file to be closed")
    finally:
        gc.enable()


def test_only_what_the_database_lists_is_sent(archive, client, tmp_path):
    video, secret = shutil.copy(EXAMPLE, tmp_path / "talk.mp4"), tmp_path / "notes.txt"
    secret.write_text("private")
    publish_footage(archive, video)
    publish(archive, secret, debate())
    assert client.get("/api/recordings/1/file").status_code == 200
    video.unlink()
    assert "no such file" in client.get("/api/recordings/1/playback").json()["error"]
    video.symlink_to(secret)

    for path in ("1/file", "1/segments/0", "2/file"):
        answer = client.get(f"/api/recordings/{path}")
        assert answer.status_code == 404 and "has changed" in answer.json()["error"]
    for path in (
        "/api/recordings/3/file",
        f"/static/{secret}",
        "/static/%2e%2e/app.py",
        "/static/..%2fapp.py",
    ):
        assert client.get(path).status_code == 404


def test_a_listed_copy_stands_in_for_a_file_that_is_gone(archive, client, tmp_path):
    publish_footage(archive, shutil.copy(EXAMPLE, tmp_path / "talk.mp4"))
    with archive.write() as session:
        session.add(
            Source(location=str(EXAMPLE), name="", recipe_id=1, priority=0, recording_id=1, state="done")
        )
    (tmp_path / "talk.mp4").unlink()
    assert client.get("/api/recordings/1/file").content == EXAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("sound a browser lacks.mp4", {"audio_codec": "ac3"}),
        ("picture a browser lacks.mov", {"video_codec": "mpeg4"}),
        ("colours a browser lacks.mp4", {"pixel_format": "yuv422p"}),
        ("speech on the second track.mp4", {"wiring": ((0,), (1,))}),
        ("a late clock.mp4", {"clock_start_s": 5}),
    ],
)
def test_what_a_browser_would_play_wrongly_is_converted(archive, client, tmp_path, name, form):
    publish_footage(archive, resave(tmp_path / name, seconds=1, size=(160, 90), **form))
    assert client.get("/api/recordings/1/playback").json()["file_type"] is None


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("tape.mxf", {"video_codec": "mpeg2video", "audio_codec": "pcm_s16le"}),
        ("camera.avi", {"video_codec": "mpeg4", "audio_codec": "pcm_s16le", "rate": Fraction(50)}),
    ],
)
def test_segments_hold_their_stretch_of_picture_and_sound(archive, client, tmp_path, name, form):
    publish_footage(archive, resave(tmp_path / name, **SMALL, **form))
    segments = [client.get(f"/api/recordings/1/segments/{index}") for index in range(4)]
    assert segments[3].json()["error"] == "the segments are numbered 0 to 2"
    assert [len(pictures_of(io.BytesIO(segment.content))) for segment in segments[:3]] == [80, 80, 15]

    # The background is still, so frames are told apart by how they change.
    true = np.diff(np.array(pictures_of(EXAMPLE)[70:170], float), axis=0)
    seen = np.diff(np.array(pictures_of(io.BytesIO(segments[1].content)), float), axis=0)
    assert 70 + np.argmax([np.sum(seen * true[shift : shift + 79]) for shift in range(20)]) == 80
    heard = sound_of(io.BytesIO(segments[1].content))
    assert len(heard) == 3.2 * 16_000
    assert np.argmax(correlate(sound_of(EXAMPLE), heard, "valid")) / 16_000 == pytest.approx(3.2, abs=0.002)
