"""A progress bar with the time left, and the report that follows it."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from lipline.core.archive.names import counted, printable
from lipline.core.formats.clock import short_clock
from lipline.db.models import State
from lipline.db.status import FileStatus
from lipline.workers.toolkits import Toolkit, Wanted, model_folder_warning
from lipline.workers.watch import Standing

_LOG_EVERY_SECONDS = 30
_SETUPS = {
    "basic": "basic (people are not linked across recordings)",
    "full": "full (faces are recognised, and people are linked across recordings)",
}


def announce(toolkit: Toolkit, wanted: Wanted) -> None:
    """Say which set-up is in force and, where that may come as a surprise, why."""
    is_fallback = (toolkit.setup, wanted) == ("basic", "auto")
    why = ", as the face models could not be had; see docs/models.md" * is_fallback
    parts = [f"Set-up: {_SETUPS[toolkit.setup]}{why}", model_folder_warning()]
    click.echo(". ".join(filter(None, parts)), err=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[Standing], None]]:
    """Give a function that draws the bar or, where stderr is no terminal, now and then prints a line."""
    pace = _Pace()
    if not sys.stderr.isatty():
        printed_at = time.monotonic()

        def print_line(standing: Standing) -> None:
            nonlocal printed_at
            words = pace.describe(standing)
            if time.monotonic() - printed_at > _LOG_EVERY_SECONDS:
                printed_at = time.monotonic()
                click.echo(words, err=True)

        yield print_line
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = (BarColumn(), "{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2) as bar:
        task = bar.add_task("", total=1)
        yield lambda standing: bar.update(task, completed=standing.share, description=pace.describe(standing))


class _Pace:
    """Reckons the time left from the first progress on, so that start-up and earlier work do not count."""

    def __init__(self) -> None:
        self._resumed_share: float | None = None
        self._first: tuple[float, float] | None = None

    def describe(self, standing: Standing) -> str:
        words = f"{standing.share:.0%}, {standing.files_ended:,} of {counted(standing.files, 'file')}"
        if self._resumed_share is None:
            self._resumed_share = standing.share
        elif self._first is None:
            self._first = (time.monotonic(), standing.share) if standing.share > self._resumed_share else None
        elif (gained := standing.share - self._first[1]) > 0:
            seconds_left = (time.monotonic() - self._first[0]) * (1 - standing.share) / gained
            words += f", {short_clock(round(seconds_left * 1000), tenths=False)} left"
        return words


def report_failures(statuses: Iterable[FileStatus]) -> int:
    """Print a line for each file that failed or was cancelled, and return their number."""
    bad = [status for status in statuses if status.state in (State.FAILED, State.CANCELLED)]
    for status in bad:
        click.echo(printable(f"Error: {status.location}: {status.error or status.state}"), err=True)
    return len(bad)
