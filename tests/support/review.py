"""Archives with real footage but made-up timelines, a server in a thread, and Debian's Chromium."""

import threading
from contextlib import contextmanager
from pathlib import Path

import av
import msgspec
from sqlalchemy import insert, update

from lipline.core.media.fingerprint import fingerprint
from lipline.core.media.probe import probe
from lipline.db.models import Recording, Run, WindowRecord
from lipline.web.access import Access
from lipline.web.server import Server, address_of, listen
from support.timelines import LEFT, RIGHT, make_timeline, publish

CHROMIUM = Path("/usr/bin/chromium")
TOKEN = "correct-horse-battery"
MARKUP = "<img src=x onerror=alert(1)> & $x^2$"


def talk():
    """Twenty seconds: two on screen, a doubtful turn of the first, and a third voice off screen."""
    turns = [(1, 0.48, 3), (2, 4, 8), (1, 9, 12, 0.5), (3, 13, 15), (2, 16, 19)]
    return make_timeline(turns, [(1, 0, 20, LEFT), (2, 0, 20, RIGHT)])


def publish_footage(database, path, timeline=None, **options):
    """Publish a timeline for a real file, as if it had been analysed. Return the recording's id."""
    with Path(path).open("rb") as file:
        info, content = probe(file), fingerprint(file)
    shape = {"duration_ms": info.duration_ms, "width": info.width, "height": info.height}
    recording_id = publish(database, path, timeline or talk(), **shape, **options)
    with database.write() as session:
        session.execute(update(Recording).filter_by(id=recording_id).values(fingerprint=content))
        session.execute(
            update(Run).filter_by(recording_id=recording_id).values(media=msgspec.to_builtins(info))
        )
    return recording_id


def score_windows(database, recording_id, scores):
    """Store two-second windows, given as (track, start_s, bits). An appearance's track is its position."""
    with database.write() as session:
        common = {"run_id": session.get(Recording, recording_id).current_run_id, "chunk_index": 0}
        common |= {"efficiency": 0.1, "weights": [0.2] * 5, "offset_ms": 0, "evaluations": 117}
        rows = [
            {
                "track": track,
                "start_ms": 1000 * start_s,
                "end_ms": 1000 * start_s + 2000,
                "mi": bits,
                **common,
            }
            for track, start_s, bits in scores
        ]
        session.execute(insert(WindowRecord), rows)


def pictures_of(file):
    with av.open(file) as container:
        return [frame.to_ndarray(width=160, height=90, format="gray") for frame in container.decode(video=0)]


@contextmanager
def serving(database, token=None):
    """Serve on a free port of loopback, and give the address."""
    server = Server(database, Access(token=token))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = address_of(listener).rstrip("/")
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
