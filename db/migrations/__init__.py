"""Applying the migrations in ``versions/``, whose file names start with their revision: 0001, 0002, ..."""

from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from lipline.db.errors import DatabaseError
from lipline.db.models import Base
from lipline.db.sql import Lock, take_lock

FOLDER = Path(__file__).parent
VERSION_TABLE = "lipline_version"


def bring_up_to_date(engine: Engine) -> None:
    """Create or migrate the schema, all or nothing. Safe in several processes at once."""
    with engine.connect() as connection:
        if _is_current(connection):
            return
    # Importing Alembic costs as much as all the rest of a quick command.
    from alembic import command
    from alembic.config import Config

    with engine.execution_options(writes=True).connect() as connection:
        if engine.name == "sqlite":
            # SQLite alters a table by dropping and rebuilding it, which would cascade to its children.
            connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
        connection.detach()
        take_lock(connection, Lock.MIGRATING)
        if not _is_current(connection):
            _refuse_foreign_tables(connection)
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
            command.upgrade(config, "head")
        connection.commit()


def _refuse_foreign_tables(connection: Connection) -> None:
    import lipline.db.archive.tables  # noqa: F401 - Adds its tables to the metadata.

    tables = inspect(connection).get_table_names()
    if VERSION_TABLE not in tables and (taken := sorted(Base.metadata.tables.keys() & set(tables))):
        raise DatabaseError(
            f"another program has a table called {taken[0]} here: give lipline its own database"
        )


def _is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    revision = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    known = sorted(path.name[:4] for path in (FOLDER / "versions").glob("[0-9]*.py"))
    if revision not in known:
        raise DatabaseError(
            f"the database was written by a newer lipline (schema {revision}; this one knows {known[-1]}):"
            " upgrade lipline"
        )
    return bool(revision == known[-1])
