"""The few pieces of SQL that SQLite and PostgreSQL spell differently."""

from collections.abc import Collection
from enum import IntEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Double, SQLColumnExpression, bindparam, func, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement


class Now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, the only one that all workers share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


class Lock(IntEnum):
    """What only one transaction may do at a time."""

    MIGRATING = 1
    LEDGER = 2
    ENDING = 3
    RECORDING = 4
    PEOPLE = 20
    FINGERPRINT = 10


_LOCK_SPACE = 0x6C69_7000  # "lip", to keep clear of other programs' advisory locks.


def take_lock(connection: Connection, lock: Lock, key: int = 0) -> None:
    """Hold ``lock`` until the transaction ends. On SQLite, a writing transaction is alone already."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_LOCK_SPACE + lock, key)))


def share_ledger(connection: Connection) -> None:
    """Keep operators out until the transaction ends. Whatever stores a job's outcome does this first."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock_shared({_LOCK_SPACE + Lock.LEDGER}, 0)")


def own_ledger(connection: Connection) -> None:
    """Keep other operators, and the outcomes of jobs, out until the transaction ends. Be brief."""
    if connection.dialect.name == "postgresql":
        # A command that is suspended, or whose laptop goes to sleep, must not stop the workers for good.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '15s'")
        take_lock(connection, Lock.LEDGER)


def among(column: SQLColumnExpression[Any], ids: Collection[int]) -> ColumnElement[bool]:
    """Return ``column IN ids`` for any number of ids; bound one by one, they would pass the drivers' caps."""
    return column.in_(bindparam(None, list(ids), expanding=True, literal_execute=True))
