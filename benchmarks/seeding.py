"""Large made-up archives for the benchmarks, on SQLite or PostgreSQL: one recording, copied by SQL."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sqlalchemy import Column, Integer, MetaData, Table, case, func, insert, null, select, text

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from lipline.core.results import Timeline
from lipline.db.archive.found import insert_rows, pack_template
from lipline.db.archive.tables import Likeness, Person
from lipline.db.database import Database
from lipline.db.models import Base, Source
from support.timelines import MIDDLE, face, make_timeline, publish

_COPIED = (
    *("recordings", "runs", "sources", "endings", "tags", "chunks", "found_timelines", "found_speakers"),
    *("found_faces", "speakers", "turns", "appearances"),
)


def an_hour() -> Timeline:
    """Ten speakers, 500 turns and 100 appearances."""
    turns = [(1 + turn % 10, 7.2 * turn, 7.2 * turn + 6) for turn in range(500)]
    shots = [(1 + shot % 10, 36 * shot, 36 * shot + 36, MIDDLE) for shot in range(100)]
    return make_timeline(turns, shots, {number: face(number) for number in range(1, 11)})


def fill_with_hours(database: Database, hours: int, presenter_every: int) -> None:
    """Give an empty archive five people for each hour, all with a face template. Person 1 presents."""
    first = publish(database, "tape 1.mxf", an_hour(), duration_s=3600, tags=["news"], timecode="10:00:00:00")
    locations = [f"/videos/tape {number}.mxf" for number in range(2, hours + 1)]
    people = multiply(database, first, locations, max(5 * hours - 10, 10), presenter_every)
    templates = np.random.default_rng(0).normal(size=(len(people), 128))
    templates /= np.linalg.norm(templates, axis=1, keepdims=True)
    with database.write() as session:
        rows = zip(people, map(pack_template, templates), strict=True)
        insert_rows(session, Likeness, [{"person_id": who, "template": packed} for who, packed in rows])


def multiply(
    database: Database, recording_id: int, locations: Sequence[str], people: int, presenter_every: int = 1
) -> range:
    """Copy an uncorrected recording to each location, and return the new people who take turns in the copies.

    In one copy of every ``presenter_every``, the first speaker stays the original's.
    """
    tables = Base.metadata.tables
    names = {name: tables["sources"].c[name].type for name in ("name", "location")}
    copies = Table(
        "copies",
        MetaData(),
        Column("n", Integer),
        *map(Column, names, names.values()),
        prefixes=["TEMPORARY"],
    )
    with database.write() as session:
        connection, is_postgres = session.connection(), database.engine.name == "postgresql"
        last, last_person = (session.scalar(select(func.max(table.id))) for table in (Source, Person))
        run_id = session.scalar(select(Source.run_id).filter_by(id=recording_id))
        speakers = session.scalar(
            select(func.count()).where(tables["speakers"].c.recording_id == recording_id)
        )
        new_people = range(last_person + 1, last_person + people + 1)
        insert_rows(session, Person, [{"id": person_id} for person_id in new_people])
        copies.create(connection)
        rows = [{"n": n, "name": Path(at).name, "location": at} for n, at in enumerate(locations, last + 1)]
        connection.execute(insert(copies), rows)
        if is_postgres:
            session.execute(text("SET LOCAL session_replication_role = replica"))  # Skips checking the keys.
        n = copies.c.n
        for name in _COPIED:
            table = tables[name]
            values = {column.name: column for column in table.c if column.name != "id"}
            new = dict.fromkeys(("recording_id", "run_id", "current_run_id", "source_id"), n)
            new |= {"name": copies.c.name, "location": copies.c.location, "fingerprint": copies.c.location}
            if "person_id" in values:
                new["person_id"] = case(
                    (table.c.number == 0, null()),
                    ((table.c.number == 1) & (n % presenter_every == 0), table.c.person_id),
                    else_=new_people.start + (speakers * n + table.c.number) % people,
                )
            values |= {column: value for column, value in new.items() if column in values}
            values |= {"id": n} if name in _COPIED[:3] else {}
            key = next(
                table.c[key] for key in ("recording_id", "source_id", "run_id", "id") if key in table.c
            )
            original = select(*values.values()).select_from(copies.join(table, text("1 = 1")))
            original = original.where(key == (run_id if key.name == "run_id" else recording_id))
            connection.execute(insert(table).from_select(values, original.order_by(n, *table.primary_key)))
        copies.drop(connection)
        for name in ("sources", "runs", "people") if is_postgres else ():
            session.execute(text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))
    return new_people


def settle(database: Database) -> None:
    """Do at once what PostgreSQL would soon do by itself."""
    if database.engine.name == "postgresql":
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(text("VACUUM ANALYZE"))
