"""What the commands of operation share: naming files, waking workers, and printing where things stand."""

import json
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields

import click

from lipline.core.archive.names import counted, printable
from lipline.core.errors import InvalidInputError
from lipline.core.formats.clock import short_clock
from lipline.db.database import Database
from lipline.db.errors import DatabaseUnavailableError
from lipline.db.models import Source, State
from lipline.db.pools import live_processes
from lipline.db.status import FileStatus, Overview, file_statuses, in_states, overview

_FIELDS = [field.name for field in fields(FileStatus)]
_MOST_FILES_LISTED = 30
_MOST_OF_A_KIND = 10


def named_sources(database: Database, texts: Sequence[str], *, one_each: bool = False) -> list[int]:
    """Return the sources that ids, paths, names or the user's own ids stand for."""
    from lipline.db.locations import is_url, locate
    from lipline.db.lookup import find_sources

    found: list[int] = []
    with database.read() as session:
        for text in texts:
            location = locate(text)
            exact = [] if text.isdecimal() else file_statuses(session, Source.location == location)
            ids = [status.id for status in exact] or find_sources(session, location if is_url(text) else text)
            if one_each and len(ids) > 1:
                choices = " or ".join(f"id:{source_id}" for source_id in ids[:_MOST_OF_A_KIND])
                raise InvalidInputError(f"{text!r} fits {len(ids)} files; choose {choices}")
            found += ids
    return list(dict.fromkeys(found))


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


def print_json(statuses: Iterable[FileStatus]) -> None:
    """Print a JSON list, an object a line, as the statuses come."""
    sys.stdout.write("[")
    for index, status in enumerate(statuses):
        line = json.dumps({name: getattr(status, name) for name in _FIELDS})
        sys.stdout.write(f"{',' if index else ''}\n{line}")
    sys.stdout.write("\n]\n")


def file_line(status: FileStatus) -> str:
    has_begun = 0 < status.progress < 1
    state = status.state + (f" {status.progress:.0%}" if has_begun else "")
    length = short_clock(status.duration_ms, tenths=False) if status.duration_ms else ""
    remark = f"{status.error} [{status.error_code}]" if status.error else status.note
    line = f"{status.id:>7}  {state:<14}{status.setup:<6}{length:>8}  {status.name}"
    return printable(f"{line}: {remark}" if remark else line)


def describe_archive(database: Database) -> str:
    """Return the overview, with every file of a small archive, or the running and failed of a large one."""
    with database.read() as session:
        found = overview(session)
        if sum(found.files.values()) <= _MOST_FILES_LISTED:
            listed = file_statuses(session)
        else:
            listed = [
                status
                for state in (State.RUNNING, State.FAILED)
                for status in file_statuses(session, in_states([state]), limit=_MOST_OF_A_KIND)
            ]
    lines = [f"{title:<10}{printable(text)}" for title, text in _facts(database, found) if text]
    if listed:
        lines += ["", *map(file_line, listed)]
    if len(listed) < sum(found.files.values()):
        lines += ["", "`lipline status --state failed` lists every file in a state, and `--json` all."]
    return "\n".join(lines)


def _facts(database: Database, found: Overview) -> Iterable[tuple[str, str | None]]:
    yield "Database", str(database)
    yield "Files", ", ".join(f"{n:,} {state}" for state, n in found.files.items() if n) or "none yet"
    yield "Failures", ", ".join(f"{n:,} {code}" for code, n in sorted(found.failures.items()))
    if found.workers:
        hosts = sorted({worker.host.partition("/")[0] for worker in found.workers})
        processes = sum(worker.processes for worker in found.workers)
        names = ", ".join(hosts[:5]) + (f" and {len(hosts) - 5} more" if len(hosts) > 5 else "")
        yield (
            "Workers",
            f"{len(found.workers)} live, with {processes} process{'es' * (processes > 1)}, on {names}",
        )
    elif any(found.jobs.values()):
        yield "Workers", "none is live: start `lipline worker`, or `lipline run` the files again"
    if found.workers and found.speed:
        yield "Speed", f"{found.speed:,.1f} hours of recording an hour"
    if found.backlog_seconds:
        backlog = f"{_clock(found.backlog_seconds)} of recording"
        yield (
            "Backlog",
            backlog + (f", about {_clock(found.seconds_left)} left" if found.seconds_left else ""),
        )
    if found.outage:
        yield "Waiting", f"{counted(found.jobs['postponed'], 'job')}: {found.outage}"


def _clock(seconds: float) -> str:
    return short_clock(round(seconds * 1000), tenths=False)
