"""Opening the database, and transactions on it."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from lipline.db.errors import DatabaseError, DatabaseUnavailableError, DiskFullError
from lipline.db.migrations import bring_up_to_date

P = ParamSpec("P")
T = TypeVar("T")

_RETRIES = 3
SQLITE_BUSY_SECONDS = 30
# Without these, a server that vanishes holds its clients for a quarter of an hour.
POSTGRES_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "15000",
    "application_name": "lipline",
}


class Database:
    """An archive's database. Threads may share it; each process opens its own."""

    def __init__(self, url: URL, *, idle_seconds: float | None = None) -> None:
        self.url = url
        is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(url) if is_sqlite else _postgres_engine(url, idle_seconds)
        self._writer = self.engine.execution_options(writes=True)

    def __str__(self) -> str:
        """Say where the database is, without its password, which may also sit in the query."""
        if self.engine.name == "sqlite":
            return str(self.url.database)
        return self.url.set(query={}).render_as_string(hide_password=True)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Open a transaction that takes no write lock and sees one moment of the database."""
        with self.explaining_errors(), Session(self.engine) as session:
            if self.engine.name == "postgresql":
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Open a transaction that commits if the block ends well."""
        with self.explaining_errors(), Session(self._writer, expire_on_commit=False) as session:
            yield session
            session.commit()

    def insisting(self, step: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Do a step in a writing transaction, and again if it loses a deadlock or meets a dead connection."""
        for _ in range(_RETRIES):
            with suppress(DatabaseUnavailableError), self.write() as session:
                return step(session, *args, **kwargs)
        with self.write() as session:
            return step(session, *args, **kwargs)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn what an operator can mend into a ``DatabaseError``. Faulty SQL keeps its traceback."""
        try:
            yield
        except exc.DBAPIError as error:
            kind = _kind_of(error)
            if kind is None:
                raise
            cause = str(error.orig).partition("\n")[0]
            if kind is DiskFullError:
                cause = f"its disk is full or over quota ({cause}); nothing is lost, so make room and go on"
            raise kind(f"cannot use the database {self}: {cause}") from error


def open_database(url: str | None = None, *, idle_seconds: float | None = None) -> Database:
    """Open the database at ``url``, or at ``LIPLINE_DB``, or the user's own; create or migrate it.

    PostgreSQL ends a transaction that is silent for ``idle_seconds``, and so frees a frozen process's locks.
    """
    database = Database(database_url(url), idle_seconds=idle_seconds)
    with database.explaining_errors():
        bring_up_to_date(database.engine)
    return database


def database_url(text: str | None = None) -> URL:
    """Return the full URL for what a user gave: a URL, a SQLite file's path, or nothing."""
    text = text or os.environ.get("LIPLINE_DB")
    if not text:
        from platformdirs import user_data_path

        folder = user_data_path("lipline", appauthor=False)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It will hold faces.
        text = str(folder / "lipline.db")
    try:
        url = make_url(text) if "://" in text else URL.create("sqlite", database=text)
    except (exc.ArgumentError, ValueError):
        raise DatabaseError("LIPLINE_DB is not a URL such as postgresql://USER:PASSWORD@HOST/NAME") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        if "@" in (url.host or ""):
            raise DatabaseError("LIPLINE_DB has two @ signs: write the one in the password as %40")
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise DatabaseError(f"lipline works with SQLite and PostgreSQL, not {url.get_backend_name()}")
    if url.database is None or url.database in ("", ":memory:"):
        raise DatabaseError("a SQLite database must be a file, because several processes share it")
    return url.set(database=str(Path(url.database).expanduser().absolute()))


def _sqlite_engine(url: URL) -> Engine:
    # The journal stays a rollback journal: WAL fails on network file systems, and before SQLite 3.51.3
    # it can corrupt a database that has concurrent writers.
    folder = Path(str(url.database)).parent
    if not folder.is_dir():
        raise DatabaseError(f"cannot use the database {url.database}: there is no folder {folder}")
    engine = create_engine(url, connect_args={"timeout": SQLITE_BUSY_SECONDS})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None  # The driver would begin late, and not at all for DDL.
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A reader that turns writer fails at once if another writes; one that says so first waits its turn.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgres_engine(url: URL, idle_seconds: float | None) -> Engine:
    # A worker process holds one connection, and retries by itself. Anything else should not fail on a
    # connection that a restart broke.
    pool = {"pool_size": 1} if idle_seconds else {"pool_pre_ping": True}
    try:
        engine = create_engine(url.set(query={**POSTGRES_DEFAULTS, **url.query}), **pool)
    except ImportError as error:
        raise DatabaseError("PostgreSQL needs psycopg: install lipline with its [postgres] extra") from error

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        if idle_seconds:
            connection.execute(f"SET idle_in_transaction_session_timeout = {round(idle_seconds * 1000)}")
            connection.commit()

    return engine


def _kind_of(error: exc.DBAPIError) -> type[DatabaseError] | None:
    if isinstance(error.orig, sqlite3.Error):
        code = getattr(error.orig, "sqlite_errorcode", 0)
        if code == sqlite3.SQLITE_IOERR_WRITE:  # What a quota or a cap on file size gives.
            return DiskFullError
        match code & 0xFF:
            case sqlite3.SQLITE_FULL:
                return DiskFullError
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_IOERR:
                return DatabaseUnavailableError
            case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
                return DatabaseError
            case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
                return DatabaseError
        return None
    match getattr(error.orig, "sqlstate", None):
        case "53100":
            return DiskFullError
        case "42501":  # The role lacks a privilege.
            return DatabaseError
        case "25006":  # A standby, as during a failover.
            return DatabaseUnavailableError
        case "54000":  # A value too large to index, which no wait will mend.
            return None
    if error.connection_invalidated or isinstance(error, exc.OperationalError):
        return DatabaseUnavailableError
    return None
