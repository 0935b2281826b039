"""Questions, linking and corrections on a synthetic archive in PostgreSQL, at full size and at a tenth of it.

    python benchmarks/archive.py [--hours 10000]

An hour is one recording with 500 turns, 100 appearances and 10 speakers. There are five people for each hour,
all with a face template; person 1 presents every fifth recording. The script starts a server of its own.
"""

import argparse
import time
from collections.abc import Callable

from seeding import an_hour, fill_with_hours, settle
from sqlalchemy import text
from threadpoolctl import threadpool_limits

from lipline.db.archive import history, naming, reassigning
from lipline.db.archive.linking import link_speakers
from lipline.db.archive.people import rank_people, read_people
from lipline.db.archive.queries import Filter, list_turns
from lipline.db.archive.reading import read_timeline
from lipline.db.database import Database, open_database
from support.servers import running_postgres
from support.timelines import publish

BY_KEY = text("SELECT * FROM turns WHERE recording_id >= :first ORDER BY recording_id, position LIMIT :rows")


def milliseconds(work: Callable[[], object], repeats: int = 41) -> float:
    """Return the best time, which other work on the machine disturbs least."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return 1000 * min(times)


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
        person_id = read_timeline(session, new).speakers[1].person_id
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=int, default=10_000)
    arguments = parser.parse_args()
    threadpool_limits(1)  # As in a worker.
    with running_postgres() as server:
        for hours in (arguments.hours // 10, arguments.hours):
            with server.database() as url:
                database = open_database(url)
                fill_with_hours(database, hours, presenter_every=5)
                settle(database)
                print(f"{hours:,} hours, {500 * hours:,} turns, {5 * hours:,} people", flush=True)
                time_questions(database, hours)
                time_changes(database)
                database.close()


if __name__ == "__main__":
    main()
