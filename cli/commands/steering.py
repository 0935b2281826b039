"""Commands that stop, repeat or delete the work on files."""

import sys
from collections.abc import Sequence

import click

from lipline.cli.options import files_argument

_all = click.option("--all", "everything", is_flag=True, help="Every file to which this applies.")


@click.command()
@files_argument
@_all
def cancel(files: Sequence[str], everything: bool) -> None:
    """Stop the work on files. Finished chunks are kept for `lipline retry`.

    Example: lipline cancel 17 18
    """
    from lipline.cli.steering import chosen_sources
    from lipline.db import operations
    from lipline.db.database import open_database

    database = open_database()
    ids = operations.in_batches(
        database, operations.cancel, chosen_sources(database, files, everything, "queued")
    )
    _say(len(ids), "cancelled")


@click.command()
@files_argument
@_all
@click.option("--code", "codes", multiple=True, help="Every file that failed with this error code.")
def retry(files: Sequence[str], everything: bool, codes: Sequence[str]) -> None:
    """Queue failed or cancelled files again, with fresh attempts.

    Example: lipline retry --code storage_unavailable
    """
    from lipline.cli.steering import chosen_sources, wake_workers
    from lipline.db import operations
    from lipline.db.database import open_database

    database = open_database()
    chosen = chosen_sources(database, files, everything or (bool(codes) and not files), "failed", "cancelled")
    if codes:
        with database.read() as session:
            chosen = sorted(set(chosen) & set(operations.failed_with(session, codes)))
    _say(len(operations.in_batches(database, operations.retry, chosen)), "queued again")
    wake_workers(database)


@click.command()
@files_argument
@_all
@click.option("--queue", is_flag=True, help="Leave it to the workers, and return at once.")
def reaggregate(files: Sequence[str], everything: bool, queue: bool) -> None:
    """Rebuild timelines from stored evidence, without reading any video. Names and corrections stay.

    Example: lipline reaggregate --all
    """
    from lipline.cli.progress import progress_bar, report_failures
    from lipline.cli.steering import chosen_sources, wake_workers
    from lipline.db import operations
    from lipline.db.database import open_database
    from lipline.db.models import State
    from lipline.db.status import statuses_of
    from lipline.workers.limits import default_processes
    from lipline.workers.local import run_here

    database = open_database()
    chosen = chosen_sources(database, files, everything, *State)
    ids = operations.in_batches(database, operations.reaggregate, chosen)
    if files and (left_out := sorted(set(chosen) - set(ids))):
        click.echo(f"No timeline to rebuild for id {', '.join(map(str, left_out))}.", err=True)
    if queue:
        _say(len(ids), "queued")
        wake_workers(database)
        return
    with progress_bar() as show:
        run_here(database, ids, None, default_processes(), show)
    failures = report_failures(statuses_of(database, ids))
    _say(len(ids) - failures, "reaggregated")
    sys.exit(failures > 0 or bool(files and left_out))


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--path-only", is_flag=True, help="Drop just this path of a renamed or copied recording.")
def remove(files: Sequence[str], yes: bool, path_only: bool) -> None:
    """Delete all that is stored of recordings: results, faces and corrections. The videos are not touched.

    Example: lipline remove interview.mp4
    """
    from lipline.cli.status import file_line
    from lipline.cli.steering import named_sources
    from lipline.core.archive.names import printable
    from lipline.db import operations
    from lipline.db.database import open_database
    from lipline.db.status import statuses_of

    database = open_database()
    ids = named_sources(database, files, one_each=True)
    removal = operations.remove_path if path_only else operations.remove
    if not (yes or path_only) and sys.stdin.isatty():
        click.echo("\n".join(map(file_line, statuses_of(database, ids))), err=True)
        click.confirm("Delete all that is stored of these and their copies, for good?", abort=True, err=True)
    for source_id in ids:
        for location in database.insisting(removal, source_id):
            click.echo(printable(f"Removed {location}"))


def _say(count: int, what: str) -> None:
    from lipline.core.archive.names import counted

    click.echo(f"{counted(count, 'file')} {what}.")


COMMANDS = [cancel, retry, reaggregate, remove]
