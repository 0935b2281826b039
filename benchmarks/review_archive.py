"""The made-up archive on which the review page is timed."""

from pathlib import Path

import msgspec
import numpy as np
from seeding import multiply, settle
from sqlalchemy import Text, insert, update

from lipline.core.archive.reassigning import Verdict
from lipline.core.results import Timeline
from lipline.db.archive.deriving import derive
from lipline.db.archive.reading import read_timeline
from lipline.db.archive.tables import Correction, Person, Reassignment
from lipline.db.database import Database
from lipline.db.models import Source
from support.review import publish_footage, score_windows
from support.timelines import LEFT, MIDDLE, RIGHT, make_timeline, publish

SECONDS, TURNS, SHOT_SECONDS = 4 * 3600, 5000, 12
CROWD, CORRECTIONS, FAILED = 2000, 2000, 1000
LONG, CROWDED, CORRECTED = 1, 2, 3
"""The ids of the four-hour recordings."""
PRESENTER, LISTENER = 2020, 2023
"""The ids of people who are in a fifth of the recordings each. The listener is silent."""


def fill(database: Database, files: int, footage: Path | None) -> None:
    if footage:
        publish_footage(database, footage, _four_hours(8))
    else:
        publish(database, "four hours.mp4", _four_hours(8), duration_s=SECONDS)
    publish(database, "crowded.mp4", _four_hours(CROWD), duration_s=SECONDS)
    publish(database, "corrected.mp4", _four_hours(8), duration_s=SECONDS)
    random = np.random.default_rng(1)
    tracks = [(2 * (second // SHOT_SECONDS) + side, second) for second in range(SECONDS) for side in (0, 1)]
    for recording_id in (LONG, CROWDED):
        score_windows(database, recording_id, [(*place, random.beta(2, 6)) for place in tracks])
    _confirm_turns(database)
    _add_short_recordings(database, files - 5)
    settle(database)


def _add_short_recordings(database: Database, count: int) -> None:
    """Each has three faces. There are as many people as recordings, and a third of them have a name."""
    faces = [(number, 0, 30, box) for number, box in enumerate((LEFT, MIDDLE, RIGHT), 1)]
    turns = [(number, 7 * number, 7 * number + 6) for number in (1, 2, 3)]
    presented = publish(database, "presented.mxf", make_timeline(turns, faces), tags=["series"])
    watched = publish(database, "watched.mxf", make_timeline(turns[1:], faces))
    tapes = [f"/archive/shelf {number // 500}/tape {number}.mxf" for number in range(6, count + 6)]
    for original, locations, every in (
        (presented, tapes[: 3 * count // 5], 3),
        (watched, tapes[3 * count // 5 :], 2),
    ):
        multiply(database, original, locations, len(locations), every)
    number = Person.id.cast(Text)
    with database.write() as session:
        guests = update(Person).where(Person.id > LISTENER, Person.id % 3 == 0)
        session.execute(guests.values(name="Guest " + number, name_key="guest " + number))
        failure = {
            "state": "failed",
            "error": "the file is empty",
            "error_code": "unreadable_media",
            "recipe_id": 1,
        }
        broken = [{"name": f"{n}.avi", "location": f"/broken/{n}.avi", "priority": 0} for n in range(FAILED)]
        session.execute(insert(Source).values(failure), broken)


def _four_hours(people: int) -> Timeline:
    """Two of the people are in each shot, and one more is only heard."""
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(people) + 1 for _ in range(SECONDS // people)])
    shots = order.reshape(-1, 2)[: SECONDS // SHOT_SECONDS]
    faces = [
        (int(speaker), SHOT_SECONDS * shot, SHOT_SECONDS * (shot + 1), box)
        for shot, pair in enumerate(shots)
        for speaker, box in zip(pair, (LEFT, RIGHT), strict=True)
    ]
    turns = []
    for start in np.arange(TURNS) * SECONDS / TURNS:
        speaker = random.choice([*shots[int(start // SHOT_SECONDS)], people + 1], p=[0.45, 0.45, 0.1])
        turns.append((int(speaker), start, start + random.uniform(1, 2.6), 1 - random.beta(1, 8)))
    return make_timeline(turns, faces)


def _confirm_turns(database: Database) -> None:
    """Store what a reviewer's day leaves behind. Making each correction would take minutes."""
    with database.write() as session:
        verdicts = [
            {
                "person_id": turn.person_id,
                "verdict": msgspec.json.encode(Verdict(turn.span, turn.span, turn.person_id, [])),
            }
            for turn in read_timeline(session, CORRECTED).turns[:CORRECTIONS]
        ]
        session.execute(insert(Reassignment).values(recording_id=CORRECTED), verdicts)
        session.execute(insert(Correction), [{"summary": "Confirmed a turn", "steps": b"[]"}] * CORRECTIONS)
        derive(session, CORRECTED)
