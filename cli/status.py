"""Printing where files, and the whole archive, stand."""

import sys
from collections.abc import Iterable
from dataclasses import fields

from lipline.cli.listing import write_json_list
from lipline.core.archive.names import counted, printable
from lipline.core.formats.clock import short_clock
from lipline.db.database import Database
from lipline.db.models import State
from lipline.db.overview import Overview, overview
from lipline.db.status import FileStatus, file_statuses, in_states

_FIELDS = [field.name for field in fields(FileStatus)]
_MOST_FILES_LISTED = 30
_MOST_OF_A_KIND = 10


def print_json(statuses: Iterable[FileStatus]) -> None:
    write_json_list(sys.stdout, ({name: getattr(status, name) for name in _FIELDS} for status in statuses))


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
