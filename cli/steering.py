"""Choosing the files that a command is about, and waking workers for them."""

from collections.abc import Collection, Sequence

import click
from sqlalchemy import select

from lipline.core.errors import InvalidInputError
from lipline.db.database import Database
from lipline.db.errors import DatabaseUnavailableError
from lipline.db.locations import is_url, locate
from lipline.db.lookup import find_sources
from lipline.db.models import Source, State
from lipline.db.pools import live_processes
from lipline.db.status import file_statuses

_CHOICES_SHOWN = 10


def named_sources(database: Database, texts: Sequence[str], *, one_each: bool = False) -> list[int]:
    """Return the sources that ids, paths, names or the user's own ids stand for."""
    found: list[int] = []
    with database.read() as session:
        for text in texts:
            location = locate(text)
            exact = (
                None if text.isdecimal() else session.scalar(select(Source.id).filter_by(location=location))
            )
            ids = [exact] if exact else find_sources(session, location if is_url(text) else text)
            if one_each and len(ids) > 1:
                choices = " or ".join(f"id:{source_id}" for source_id in ids[:_CHOICES_SHOWN])
                raise InvalidInputError(f"{text!r} fits {len(ids)} files; choose {choices}")
            found += ids
    return list(dict.fromkeys(found))


def chosen_sources(database: Database, files: Sequence[str], everything: bool, *states: str) -> list[int]:
    """Return the files that are named or, with --all, those in one of the states."""
    if everything == bool(files):
        raise click.UsageError("name some files, or give --all")
    if files:
        return named_sources(database, files, one_each=True)
    with database.read() as session:
        return list(session.scalars(select(Source.id).where(Source.state.in_(states)).order_by(Source.id)))


def wake_workers(database: Database, to_probe: Collection[int] = ()) -> None:
    """Get queued work under way, and say so if nobody is there to do it."""
    from lipline.workers.dispatch import dispatch
    from lipline.workers.errors import BrokerUnavailableError

    try:
        dispatch(database, to_probe)
        with database.read() as session:
            if not live_processes(session) and file_statuses(session, Source.state == State.QUEUED, limit=1):
                click.echo("No worker is live yet: start one with `lipline worker`.", err=True)
    except (BrokerUnavailableError, DatabaseUnavailableError) as error:
        click.echo(f"The work is queued, and starts when this is over: {error}", err=True)
