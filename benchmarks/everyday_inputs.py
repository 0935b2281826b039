"""The archive and the files that `everyday.py` works on:  python everyday_inputs.py HOURS CLIPS MINUTES

They are made in the present folder and at LIPLINE_DB.
"""

import json
import os
import shutil
import sys
from itertools import pairwise
from pathlib import Path

import av
import msgspec
import numpy as np
from commands import lipline
from seeding import fill_with_hours, multiply, settle

from lipline.core.archive.reassigning import Verdict
from lipline.core.formats.clock import clock
from lipline.core.results import Timeline
from lipline.db.archive.history import Change
from lipline.db.database import Database, open_database
from support.review import score_windows
from support.timelines import LEFT, RIGHT, face, make_timeline, publish

EXAMPLE = Path(__file__).parents[1] / "examples" / "two_speakers.mp4"
SHOT_S, TURN_S, WORDS_A_TURN = 12, 2.4, 8


def phone_in(seconds: int) -> Timeline:
    """A host on the left, and on the right a new guest in every second shot."""
    random = np.random.default_rng(0)
    shots = [(2 + start // (2 * SHOT_S), start, start + SHOT_S) for start in range(0, seconds, SHOT_S)]
    faces = [(who, *span, box) for guest, *span in shots for who, box in ((1, LEFT), (guest, RIGHT))]
    turns = [
        (
            1 if random.random() < 0.4 else shots[int(start // SHOT_S)][0],
            start,
            start + random.uniform(1, 2.3),
        )
        for start in np.arange(0, seconds - 1, TURN_S)
    ]
    return make_timeline(turns, faces, {who: face(1000 + who) for who, *_ in faces})


def add_long_recording(database: Database, timeline: Timeline, seconds: int) -> None:
    """Publish it with a score for each face and second, and every tenth turn given to the presenter."""
    recording_id = publish(database, "long.mp4", timeline, duration_s=seconds)
    scores = [(2 * (second // SHOT_S) + side, second, 0.2) for second in range(seconds) for side in (0, 1)]
    score_windows(database, recording_id, scores)
    with database.write() as session:
        change = Change(session)
        for turn in timeline.turns[5::10]:
            verdict = msgspec.json.encode(Verdict(turn.span, turn.span, None, []))
            change.add("reassignments", recording_id=recording_id, person_id=1, verdict=verdict)
        change.finish("Many corrections")


def write_companions(timeline: Timeline) -> None:
    """Write the long recording's transcripts and truth, which differ a little from its timeline."""
    segments, cues, rttm = [], [], []
    for number, turn in enumerate(timeline.turns, 1):
        start_ms, end_ms = turn.span.start_ms + 70, turn.span.end_ms + 30
        edges = np.linspace(start_ms / 1000, end_ms / 1000, WORDS_A_TURN + 1).round(2).tolist()
        words = [{"word": " word", "start": a, "end": b} for a, b in pairwise(edges)]
        segments.append({"start": edges[0], "end": edges[-1], "text": " word" * len(words), "words": words})
        cues.append(f"{number}\n{clock(start_ms, ',')} --> {clock(end_ms, ',')}\n{segments[-1]['text']}\n\n")
        rttm.append(f"SPEAKER long 1 {edges[0]} {edges[-1] - edges[0]:.2f} - - guest{turn.speaker}\n")
    labels = [
        f"{frame / 25},{seen.speaker},{','.join(map(str, seen.boxes[0]))},{int(chance > 0.5)}\n"
        for seen in timeline.appearances
        for frame, chance in zip(seen.span.frames[::5], seen.p_speaking[::5], strict=True)
    ]
    Path("long.json").write_text(json.dumps({"segments": segments}))
    Path("long.srt").write_text("".join(cues))
    Path("long.rttm").write_text("".join(rttm))
    Path("long.faces.csv").write_text("time_s,speaker,x1,y1,x2,y2,speaking\n" + "".join(labels))


def add_clips(database: Database, first_id: int, count: int) -> None:
    """Analyse the example, and make it many finished files. A tenth as many more are copies, and are new."""
    clips = [Path(f"clips/{number // 100}/clip {number}.mp4").absolute() for number in range(count)]
    for clip in clips:
        clip.parent.mkdir(parents=True, exist_ok=True)
        if clip == clips[0]:
            shutil.copy(EXAMPLE, clip)
        else:
            os.link(clips[0], clip)
    lipline("run", clips[0])
    multiply(database, first_id, list(map(str, clips[1:])), 2 * count, presenter_every=count)
    Path("copies").mkdir()
    for number in range(count // 10):
        os.link(clips[0], f"copies/copy {number}.mp4")
    Path("queue.csv").write_text("path,id\n" + "".join(f"/away/{n}.mp4,A{n}\n" for n in range(count)))
    truth = EXAMPLE.with_suffix(".rttm").read_text()
    Path("clips.rttm").write_text(
        "".join(truth.replace(EXAMPLE.stem, f"clip_{n}") for n in range(count // 50 + 1))
    )
    with av.open(EXAMPLE) as video:
        next(video.decode(video=0)).to_image().save("photo.png")


def write_names(hours: int) -> None:
    """Write a sheet that names a speaker of each hour."""
    rows = [f"tape {number}.mxf,speaker_2,Guest {number}\n" for number in range(1, hours + 1)]
    Path("names.csv").write_text("recording,speaker,name\n" + "".join(rows))


def main(hours: int, clips: int, minutes: int) -> None:
    database, timeline = open_database(), phone_in(60 * minutes)
    fill_with_hours(database, hours, presenter_every=1)
    add_long_recording(database, timeline, 60 * minutes)
    add_clips(database, hours + 2, clips)
    settle(database)
    write_companions(timeline)
    write_names(hours)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
