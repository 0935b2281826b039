"""Questions, linking and exports on a synthetic archive in PostgreSQL, at full size and at a tenth of it.

    python benchmarks/archive.py [--hours 10000]

An hour is one recording with 500 turns, 100 appearances and 10 speakers. There are five people for each hour,
all with a face template; person 1 presents every fifth recording. The script starts a server of its own.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import text
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from lipline.core.results import Timeline
from lipline.db.archive import history, naming, reassigning
from lipline.db.archive.linking import link_speakers
from lipline.db.archive.people import rank_people, read_people
from lipline.db.archive.queries import Filter, list_turns
from lipline.db.archive.reading import read_timeline
from lipline.db.database import Database, open_database
from support.servers import running_postgres
from support.timelines import MIDDLE, face, make_timeline, publish

FILL = """
INSERT INTO recipes (digest, settings, setup, models, toolkit) VALUES ('', '{}', 'full', '{}', '');
INSERT INTO recordings (id, fingerprint, name, location, duration_ms, width, height, frame_rate, timecode,
        current_run_id)
    SELECT r, r, r || '.mxf', '/tapes/' || r || '.mxf', 3600000, 1280, 720, '25/1', '10:00:00:00', r
    FROM generate_series(1, HOURS) r;
INSERT INTO runs (recording_id, recipe_id, code_version, media, state, chunks_total, chunks_done)
    SELECT id, 1, '', '{}', 'done', 30, 30 FROM recordings ORDER BY id;
INSERT INTO sources (location, name, recipe_id, priority, recording_id, run_id, state)
    SELECT location, name, 1, 0, id, id, 'done' FROM recordings ORDER BY id;
INSERT INTO people (kept) SELECT false FROM generate_series(1, 5 * HOURS);
INSERT INTO found_timelines SELECT id, id, '' FROM recordings;
INSERT INTO speakers (recording_id, number, person_id, talk_ms, screen_ms, turns, overlap_ms)
    SELECT r, n, CASE WHEN n = 1 AND mod(r, 5) = 0 THEN 1 ELSE 2 + mod(10 * r + n, 5 * HOURS - 1) END,
        300000, 360000, 50, 0
    FROM generate_series(1, HOURS) r, generate_series(1, 10) n;
INSERT INTO found_speakers (recording_id, number, origin, person_id, anchor)
    SELECT recording_id, number, number, person_id, '' FROM speakers;
INSERT INTO turns (recording_id, position, start_ms, end_ms, number, person_id, confidence, basis, corrected)
    SELECT recording_id, p, 7200 * p, 7200 * p + 6000, number, person_id, 0.9, 'seen', false
    FROM speakers, generate_series(number - 1, 499, 10) p ORDER BY 1, 2;
INSERT INTO appearances (recording_id, position, start_ms, end_ms, number, person_id, talk_ms)
    SELECT recording_id, p, 36000 * p, 36000 * (p + 1), number, person_id, 6000
    FROM speakers, generate_series(number - 1, 99, 10) p ORDER BY 1, 2
"""
BY_KEY = text("SELECT * FROM turns WHERE recording_id >= :first ORDER BY recording_id, position LIMIT :rows")


def fill(database: Database, hours: int) -> None:
    templates = np.random.default_rng(0).normal(size=(5 * hours, 128))
    templates = (templates / np.linalg.norm(templates, axis=1, keepdims=True)).astype("<f2")
    with database.write() as session:
        session.execute(text("SET LOCAL session_replication_role = replica"))  # Skips checking the keys.
        for statement in FILL.replace("HOURS", str(hours)).split(";"):
            session.connection().exec_driver_sql(statement)
        with session.connection().connection.cursor().copy("COPY likenesses FROM STDIN") as copy:
            for person_id, template in enumerate(templates, 1):
                copy.write_row((person_id, template.tobytes()))
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))


def milliseconds(work: Callable[[], object], repeats: int = 41) -> float:
    """Return the best time, which other work on the machine disturbs least."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return 1000 * min(times)


def command(url: str, *arguments: str) -> tuple[float, float]:
    """Return the CPU seconds and the peak megabytes of a Python process.

    Memory is sampled, because the peak that the system reports for a child starts from this script's own.
    """
    before, peak = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0
    environment = os.environ | {"LIPLINE_DB": url}
    process = psutil.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, peak / 1e6


def an_hour() -> Timeline:
    turns = [(1 + turn % 10, 7.2 * turn, 7.2 * turn + 6) for turn in range(500)]
    shots = [(1 + shot % 10, 36 * shot, 36 * shot + 36, MIDDLE) for shot in range(100)]
    return make_timeline(turns, shots, {number: face(number) for number in range(1, 11)})


def time_questions(database: Database, hours: int) -> None:
    with database.read() as session:
        middle = hours // 2
        questions: dict[str, tuple[int, Callable[[], object]]] = {
            "a person's first 1,000 turns": (
                1000,
                lambda: list_turns(session, Filter(people=[1]), limit=1000),
            ),
            "a page from their middle": (
                1000,
                lambda: list_turns(session, Filter(people=[1]), after=(middle, 0), limit=1000),
            ),
            "a rare person's 100 turns": (
                100,
                lambda: list_turns(session, Filter(people=[middle]), limit=1000),
            ),
            "one recording's timeline": (610, lambda: read_timeline(session, middle)),
        }
        for name, (rows, question) in questions.items():

            def floor(rows: int = rows) -> None:
                session.execute(text("SELECT 1")).all()
                session.execute(BY_KEY, {"first": middle, "rows": rows}).all()

            taken, least = milliseconds(question), milliseconds(floor)
            print(f"  {name}: {taken:.1f} ms, {taken / least:.1f} times the floor of {least:.1f} ms")
        ranking = milliseconds(lambda: read_people(session, rank_people(session, limit=50)), 3)
        print(f"  the 50 who talk most: {ranking:.0f} ms")


def time_changes(database: Database) -> None:
    hour = an_hour()
    with database.write() as session:
        linking = milliseconds(lambda: link_speakers(session, hour.speakers, {}, ()), 5)
        print(f"  linking 10 faces: {linking:.0f} ms")
        session.rollback()
    names = iter(range(5))
    publishing = milliseconds(lambda: publish(database, f"new{next(names)}.mxf", hour, duration_s=3600), 5)
    print(f"  publishing an hour, linking included: {publishing:.0f} ms")
    new = publish(database, "new0.mxf", hour, duration_s=3600)
    with database.write() as session:
        person_id = read_timeline(session, new).speakers[0].person_id
        assert person_id
        corrections: dict[str, Callable[[], object]] = {
            "naming": lambda: naming.give_name(session, person_id, "Ada"),
            "reassigning a turn": lambda: reassigning.reassign(session, new, 8000, "Ada"),
            "undoing it": lambda: history.undo(session),
            "merging the presenter into someone": lambda: naming.merge(session, [person_id, 1]),
        }
        print(
            "  " + ", ".join(f"{name}: {milliseconds(work, 1):.0f} ms" for name, work in corrections.items())
        )


def time_commands(url: str, hours: int) -> None:
    lipline = ("-m", "lipline.cli")
    floor = min(command(url, "-c", "import sqlalchemy.orm")[0] for _ in range(5))
    with tempfile.TemporaryDirectory() as folder:
        local = f"{folder}/lipline.db"
        publish(open_database(local), "1.mxf", an_hour(), duration_s=3600)
        for kind, where in (("PostgreSQL", url), ("SQLite", local)):
            start = min(command(where, *lipline, "turns", "--limit", "20")[0] for _ in range(5))
            print(f"  `turns` starts on {kind} in {start:.2f} CPU s, {start / floor:.2f} times the ORM's")
        for arguments, where in (
            (("turns", "--csv"), url),
            (("export", "--format", "rttm", "--out", folder), url),
            (("export", "--format", "faces", "--out", folder), local),
        ):
            seconds, megabytes = command(where, *lipline, *arguments)
            extent = f"{hours:,} hours" if where == url else "an hour"
            print(f"  `{' '.join(arguments[:3])}` of {extent}: {seconds:.1f} CPU s in {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=int, default=10_000)
    parser.add_argument("--no-commands", action="store_true", help="skip the exports, which take minutes")
    arguments = parser.parse_args()
    threadpool_limits(1)  # As in a worker.
    with running_postgres() as server:
        for hours in (arguments.hours // 10, arguments.hours):
            with server.database() as url:
                database = open_database(url)
                fill(database, hours)
                print(f"{hours:,} hours, {500 * hours:,} turns, {5 * hours:,} people", flush=True)
                time_questions(database, hours)
                time_changes(database)
                if not arguments.no_commands:
                    time_commands(url, hours)
                database.close()


if __name__ == "__main__":
    main()
