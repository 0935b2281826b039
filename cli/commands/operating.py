"""Commands that watch the work, and check that it can be done."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from lipline.cli.options import files_argument

_STATES = ("queued", "running", "done", "failed", "cancelled")
_WATCH_SECONDS = 2


@click.command()
@files_argument
@click.option(
    "--state",
    "states",
    type=click.Choice(_STATES, case_sensitive=False),
    multiple=True,
    help="List files in this state.",
)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list with an object for each file.")
@click.option("--watch", is_flag=True, help="Redraw every two seconds, until Ctrl-C.")
def status(files: Sequence[str], states: Sequence[str], as_json: bool, watch: bool) -> None:
    """Show progress, speed, time left, workers and failures.

    A FILE is an id, a path, a name, or your own id from a manifest.

    Example: lipline status --state failed
    """
    from lipline.cli.status import describe_archive, file_line, print_json
    from lipline.cli.steering import named_sources
    from lipline.db.database import open_database
    from lipline.db.errors import DatabaseUnavailableError
    from lipline.db.models import Source
    from lipline.db.sql import among
    from lipline.db.status import all_file_statuses, in_states

    if watch and as_json:
        raise click.UsageError("--watch is for people; programs can follow `lipline finished`")
    database = open_database()
    which = [among(Source.id, named_sources(database, files))] if files else []
    which += [in_states(states)] if states else []

    def describe() -> str:
        if which:
            return "\n".join(map(file_line, all_file_statuses(database, *which))) or "No file fits."
        return describe_archive(database)

    if as_json:
        print_json(all_file_statuses(database, *which))
    elif not watch:
        click.echo(describe())
    try:
        while watch:
            try:
                text = describe()
            except DatabaseUnavailableError as error:
                text = str(error)
            click.clear()
            click.echo(text)
            time.sleep(_WATCH_SECONDS)
    except KeyboardInterrupt:
        return


@click.command()
@click.option(
    "--after", type=click.IntRange(0, 2**63 - 1), default=0, metavar="CURSOR", help="The last cursor seen."
)
@click.option(
    "--limit", type=click.IntRange(1, 100_000), default=1000, show_default=True, help="Most to list."
)
def finished(after: int, limit: int) -> None:
    """List files as JSON in the order in which they ended: done, failed or cancelled.

    Pass the last object's cursor to the next call, and none is missed or repeated.

    Example: lipline finished --after 1200
    """
    from lipline.cli.status import print_json
    from lipline.db.database import open_database
    from lipline.db.status import ended_after

    with open_database().read() as session:
        statuses = ended_after(session, after, limit)
    print_json(statuses)


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH...]")
def doctor(paths: Sequence[str]) -> None:
    """Check the database, the broker, the models, and that media can be read from here.

    Example: lipline doctor s3://news/2024/evening.mp4
    """
    from lipline.core.archive.names import printable
    from lipline.workers.doctor import examine

    all_well = True
    for finding in examine(paths):
        click.echo(
            printable(f"{'ok' if finding.is_well else 'FAILED':<8}{finding.subject:<10}{finding.detail}")
        )
        all_well &= finding.is_well
    sys.exit(not all_well)


@click.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), help="Serve them on this port. Otherwise print them once."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to serve on.")
def metrics(port: int | None, host: str) -> None:
    """Give Prometheus the counts of files, jobs and workers, the speed and the backlog.

    Example: lipline metrics --port 9464
    """
    from prometheus_client import generate_latest, start_http_server

    from lipline.db.database import open_database
    from lipline.workers.metrics import registry_for

    registry = registry_for(open_database())
    if port is None:
        click.echo(generate_latest(registry), nl=False)
        return
    try:
        _, thread = start_http_server(port, host, registry)
    except OSError as error:
        raise click.ClickException(f"cannot listen on {host}:{port}: {error.strerror}") from error
    click.echo(f"Serving http://{host}:{port}/metrics", err=True)
    thread.join()


@click.group()
def models() -> None:
    """Manage the pretrained models.

    Example: lipline models fetch models/
    """


@models.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), envvar="LIPLINE_MODELS")
def fetch(folder: Path) -> None:
    """Download the models into FOLDER, for LIPLINE_MODELS on machines with no network.

    Example: lipline models fetch /media/usb/lipline-models
    """
    from lipline.core.models import choose_setup, fetch_models
    from lipline.workers.toolkits import wanted_setup

    setup = choose_setup("full" if wanted_setup() == "full" else "auto")
    try:
        click.echo("\n".join(map(str, fetch_models(folder))))
    except OSError as error:
        raise click.ClickException(f"cannot write to {folder}: {error.strerror}") from error
    if setup == "basic":
        click.echo("The face models could not be downloaded, so these serve only the basic set-up.", err=True)


COMMANDS = [status, finished, doctor, metrics, models]
