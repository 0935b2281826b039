"""Made-up timelines, published without analysing any video."""

import os
import uuid

import numpy as np
from click.testing import CliRunner
from sqlalchemy import select

from lipline.cli.main import main
from lipline.core.results import Appearance, Basis, Speaker, Timeline, Turn
from lipline.core.span import FRAME_MS, Span
from lipline.db.models import Recipe, Recording, Run, Source, Tag
from lipline.db.publishing import publish_timeline

LEFT, MIDDLE, RIGHT = (0.1, 0.2, 0.3, 0.6), (0.4, 0.2, 0.6, 0.6), (0.7, 0.2, 0.9, 0.6)


def span(start_s, end_s):
    return Span(round(start_s * 1000), round(end_s * 1000))


def face(seed, likeness=1.0):
    """A template. With ``likeness`` under 1, another view that has that cosine with it."""
    own, other = np.linalg.qr(np.random.default_rng(seed).normal(size=(2, 128)).T)[0].T
    return likeness * own + np.sqrt(1 - likeness**2) * other


def make_timeline(turns, faces=(), templates=None, note=None):
    """Build from (speaker, start_s, end_s[, confidence]) turns and (speaker, start_s, end_s, box) faces."""
    made = []
    for speaker, start_s, end_s, *confidence in turns:
        seen = any(who == speaker and start < end_s and start_s < end for who, start, end, _ in faces)
        basis = Basis.UNATTRIBUTED if speaker is None else Basis.SEEN if seen else Basis.HEARD
        made.append(Turn(span(start_s, end_s), speaker, *(confidence or [0.9]), basis))
    appearances = []
    for track, (speaker, start_s, end_s, box) in enumerate(faces):
        times = np.array(span(start_s, end_s).frames) * FRAME_MS
        chances = np.full(len(times), 0.1)
        for turn in made:
            if turn.speaker == speaker:
                chances[(turn.span.start_ms <= times) & (times < turn.span.end_ms)] = 0.8
        boxes = np.tile(box, (len(times), 1))
        appearances.append(Appearance(speaker, span(start_s, end_s), boxes, chances, 40, ((0, track),)))
    on_screen = {speaker for speaker, *_ in faces}
    speakers = [
        Speaker(number, True, 40, b"thumbnail %d" % number, (templates or {}).get(number))
        if number in on_screen
        else Speaker(number, False)
        for number in sorted(on_screen | {turn.speaker for turn in made} - {None})
    ]
    return Timeline(speakers, sorted(made, key=lambda turn: turn.span), appearances, note)


def debate(templates=None):
    """A minute: two who talk on screen and once overlap, a listener, a narrator, and a stray voice."""
    turns = [(1, 1, 10), (2, 9, 15), (1, 20, 25, 0.55), (4, 30, 38), (None, 40, 42, 0.3), (2, 52, 58)]
    faces = [(1, 0, 28, LEFT), (2, 0, 28, RIGHT), (3, 28, 50, MIDDLE), (1, 50, 56, MIDDLE)]
    return make_timeline(turns, faces, templates)


def publish(database, location, timeline, *, duration_s=60, tags=(), **fields):
    """Publish a timeline as a new run of the file at ``location``. Return the recording's id."""
    location = str(location) if os.path.isabs(location) else f"/videos/{location}"  # noqa: PTH117
    name = location.rpartition("/")[2]
    with database.write() as session:
        setup = "full" if any(speaker.template is not None for speaker in timeline.speakers) else "basic"
        recipe = Recipe(
            digest=uuid.uuid4().hex, settings={"method": "sync"}, setup=setup, models={}, toolkit=""
        )
        session.add(recipe)
        session.flush()
        source = session.scalar(select(Source).filter_by(location=location))
        if source is None:
            source = Source(location=location, name=name, recipe_id=recipe.id, priority=0, state="done")
            session.add(source)
            session.flush()
            shape = {"duration_ms": duration_s * 1000, "width": 640, "height": 360, "frame_rate": "25/1"}
            session.add(
                Recording(
                    id=source.id, fingerprint=uuid.uuid4().hex, name=name, location=location, **shape | fields
                )
            )
            session.flush()
            source.recording_id = source.id
            session.add_all(Tag(recording_id=source.id, tag=tag) for tag in tags)
        run = Run(recording_id=source.id, recipe_id=recipe.id, code_version="0", media={}, state="done")
        run.audio_track, run.chunks_total, run.chunks_done, run.note = 1, 1, 1, timeline.note
        session.add(run)
        session.flush()
        source.run_id = session.get(Recording, source.id).current_run_id = run.id
        publish_timeline(session, source.id, run.id, timeline)
        return source.id


def command_line(database_url):
    """Return a function that runs lipline in this process, checks its exit status, and gives the result."""

    def lipline(*arguments, status=0):
        runner = CliRunner(env={"LIPLINE_DB": database_url, "COLUMNS": "100"})
        result = runner.invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return lipline
