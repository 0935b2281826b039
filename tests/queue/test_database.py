"""Opening, migrating and refusing databases."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

import lipline.db.archive.tables  # noqa: F401 - Adds its tables to the metadata.
from lipline.db.database import Database, open_database
from lipline.db.database import database_url as full_url
from lipline.db.errors import DatabaseError, DatabaseUnavailableError
from lipline.db.migrations import VERSION_TABLE
from lipline.db.models import Base
from support.servers import free_port


def test_migrations_build_what_the_models_describe(database):
    with database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, Base.metadata) == []


def test_several_processes_may_migrate_at_once(database_url):
    ready = "import alembic.command, lipline.db.database as d; print(flush=True); input()"
    command = [sys.executable, "-c", f"{ready}; d.open_database({database_url!r})"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen(command, **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_a_database_from_a_newer_lipline_is_refused(database, database_url):
    with database.write() as session:
        session.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(DatabaseError, match="newer lipline"):
        open_database(database_url)


def test_another_programs_database_is_left_as_it_is(database_url):
    raw = Database(full_url(database_url))
    with raw.write() as session:
        session.execute(text("CREATE TABLE windows (of_another_program INTEGER)"))
    with pytest.raises(DatabaseError, match="windows"):
        open_database(database_url)
    assert inspect(raw.engine).get_table_names() == ["windows"]
    raw.close()


def test_a_command_that_needs_few_tables_notices_a_clash_with_any(site):
    with closing(sqlite3.connect(site.folder / "other.db")) as other:
        other.execute("CREATE TABLE people (of_another_program INTEGER)")
    done = site.cli("status", status=1, db=site.folder / "other.db")
    assert "another program has a table called people" in done.stderr


def test_a_paused_worker_gives_up_its_locks(postgres_url):
    paused, other = open_database(postgres_url, idle_seconds=0.2), open_database(postgres_url)
    with pytest.raises(DatabaseUnavailableError), paused.write() as session:
        session.execute(text("LOCK TABLE jobs"))
        with other.write() as waiting:
            waiting.execute(text("LOCK TABLE jobs"))
    other.close()


@pytest.mark.parametrize(
    "form", ["me:hunter2@{}/db", "me@{}/db?password=hunter2", "me:a@hunter2@{}/db", "me:hunter2"]
)
def test_a_password_is_never_shown(form):
    with pytest.raises(DatabaseError) as caught:
        open_database("postgres://" + form.format(f"127.0.0.1:{free_port()}"))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("{}/notes.txt", "not a database"),
        ("{}/absent/a.db", "no folder"),
        ("{}", "unable to open"),
        ("sqlite://", "must be a file"),
        ("mysql://127.0.0.1/a", "SQLite and PostgreSQL"),
    ],
)
def test_an_unusable_database_is_explained(tmp_path, url, cause):
    (tmp_path / "notes.txt").write_text("These are somebody's notes. " * 20)
    with pytest.raises(DatabaseError, match=cause):
        open_database(url.format(tmp_path))


def test_the_default_database_is_private_and_the_same_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("LIPLINE_DB", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert full_url().database == str(tmp_path / "lipline" / "lipline.db")
    assert (tmp_path / "lipline").stat().st_mode & 0o077 == 0


def test_status_loads_nothing_heavy(site):
    site.cli("status")
    site.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = {line.rpartition("|")[2].strip() for line in site.cli("status").stderr.splitlines()}
    assert "sqlalchemy.orm" in loaded
    assert not loaded & {"alembic", "numpy", "celery", "av", "rich", "sqlalchemy.dialects.postgresql"}
