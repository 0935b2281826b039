"""Commands that start work: `run`, `submit` and `worker`."""

import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lipline.cli.run_options import jobs_option, run_options

if TYPE_CHECKING:
    from lipline.core.settings import Settings
    from lipline.workers.submission import Given

_MOST_SUMMARIES = 10
_INTERRUPTED = 130


@click.command()
@jobs_option
@run_options
def run(given: Iterable["Given"], settings: "Settings", setup: str | None, jobs: int | None) -> None:
    """Find who speaks when in videos, on this machine, with no server.

    A PATH is a file, a folder, a pattern or a URL, or - for a list on stdin. Stop with Ctrl-C and run again
    to resume. What is already done with the same settings is not done again.

    Example: lipline run debate.mp4 interviews/
    """
    from lipline.cli.progress import announce, progress_bar, report_failures
    from lipline.db.database import open_database
    from lipline.db.status import statuses_of
    from lipline.workers.limits import default_processes
    from lipline.workers.local import run_here
    from lipline.workers.submission import register_files
    from lipline.workers.toolkits import choose_toolkit, wanted_setup

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        database = open_database()
        toolkit = choose_toolkit(database, wanted_setup(setup), runs_here=True)
        announce(toolkit, wanted_setup(setup))
        ids = [file.id for file in register_files(database, given, settings, toolkit, runs_here=True)]
        with progress_bar() as show:
            run_here(database, ids, toolkit, jobs or default_processes(), show)
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to resume.", err=True)
        sys.exit(_INTERRUPTED)

    statuses = list(statuses_of(database, ids))
    done = [status for status in statuses if status.state == "done"]
    recording_ids = list(dict.fromkeys(filter(None, (status.recording_id for status in done))))
    if 0 < len(recording_ids) <= _MOST_SUMMARIES:
        from lipline.cli.summary import print_timeline
        from lipline.db.archive.reading import read_timeline

        for recording_id in recording_ids:
            click.echo()
            with database.read() as session:
                timeline = read_timeline(session, recording_id)
            print_timeline(timeline)
    report_failures(statuses)
    if len(ids) != 1:
        hint = " `lipline timeline NAME` shows one, and `lipline stats` all." * (len(done) > _MOST_SUMMARIES)
        click.echo(f"\n{len(done):,} of {len(ids):,} files done.{hint}")
    sys.exit(len(done) < len(ids))


@click.command()
@click.option("--wait", is_flag=True, help="Return when every file has ended; exit 0 only if all are done.")
@click.option("--priority", type=int, default=0, help="From -1000 to 1000; higher goes first.  [default: 0]")
@click.option("--no-probe", is_flag=True, help="Leave even a few files for the workers to open.")
@click.option("--json", "as_json", is_flag=True, help="Print each file's id and status as JSON.")
@run_options
def submit(
    given: Iterable["Given"],
    settings: "Settings",
    setup: str | None,
    wait: bool,
    priority: int,
    no_probe: bool,
    as_json: bool,
) -> None:
    """Queue videos for `lipline worker`. Submitting again adds nothing.

    A PATH is a file, a folder, a pattern or a URL, or - for a list on stdin.

    Example: lipline submit /archive/1998 's3://news/2024/*.mp4' --wait
    """
    from lipline.cli.progress import announce, progress_bar, report_failures
    from lipline.cli.status import print_json
    from lipline.cli.steering import wake_workers
    from lipline.core.archive.names import counted
    from lipline.db.database import open_database
    from lipline.db.status import statuses_of
    from lipline.workers.submission import register_files
    from lipline.workers.toolkits import choose_toolkit, wanted_setup
    from lipline.workers.watch import wait_for

    database = open_database()
    toolkit = choose_toolkit(database, wanted_setup(setup), runs_here=False)
    announce(toolkit, wanted_setup(setup))
    files = register_files(database, given, settings, toolkit, priority=priority)
    ids, queued = [file.id for file in files], [file.id for file in files if file.is_new_work]
    known = f"; {len(ids) - len(queued):,} known already" * (len(queued) < len(ids))
    click.echo(f"{counted(len(queued), 'file')} submitted{known}.", err=True)
    wake_workers(database, () if no_probe else queued)
    if wait:
        with progress_bar() as show:
            wait_for(database, ids, show)

    statuses = list(statuses_of(database, ids))
    if as_json:
        print_json(statuses)
    bad = report_failures(statuses) + len(ids) - len(statuses)
    if wait:
        click.echo(f"{len(ids) - bad:,} of {counted(len(ids), 'file')} done.", err=True)
    sys.exit(bad > 0)


@click.command()
@jobs_option
@click.option(
    "--log",
    "log_format",
    type=click.Choice(["json", "text"]),
    help="The form of the log on stderr.  [default: text on a terminal, else json]",
)
@click.option(
    "--heartbeat-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to touch every few seconds while the database and the broker answer.",
)
def worker(jobs: int | None, log_format: str | None, heartbeat_file: Path | None) -> None:
    """Run submitted jobs, and recover those of workers that died.

    Needs LIPLINE_DB and LIPLINE_BROKER. On SIGTERM or Ctrl-C it finishes the jobs in hand and exits.

    Example: LIPLINE_BROKER=redis://localhost:6379/0 lipline worker --jobs 8
    """
    from lipline.db.database import open_database
    from lipline.workers.celery_worker import serve
    from lipline.workers.limits import default_processes
    from lipline.workers.logs import start_logging
    from lipline.workers.toolkits import toolkits_here, wanted_setup

    if heartbeat_file and not os.access(heartbeat_file.absolute().parent, os.W_OK):
        raise click.BadParameter("its folder cannot be written to", param_hint="--heartbeat-file")
    start_logging(as_json=log_format == "json" if log_format else not sys.stderr.isatty())
    database = open_database()
    toolkits = [toolkit.name for toolkit in toolkits_here(wanted_setup())]
    sys.exit(serve(database, toolkits, jobs or default_processes(), heartbeat_file=heartbeat_file))


COMMANDS = [run, submit, worker]
