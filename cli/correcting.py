"""Running a correction from the command line."""

from collections.abc import Callable
from pathlib import Path

import click
from sqlalchemy.orm import Session

from lipline.cli.problems import Problems
from lipline.core.archive.names import printable
from lipline.db.archive.history import Outcome, correct, history
from lipline.db.archive.sheet import apply_sheet
from lipline.db.database import open_database


def correcting(correction: Callable[[Session], Outcome]) -> None:
    """Make a correction, and say what it did once that is committed."""
    outcome = correct(open_database(), correction)
    click.echo(f"{printable(outcome.summary)}.")


def name_from_sheet(path: Path) -> None:
    problems = Problems()

    def give_names(session: Session) -> Outcome:
        outcome, passed_over = apply_sheet(session, path)
        for error in passed_over:
            problems.note(error)
        return outcome

    correcting(give_names)
    problems.exit()


def print_history() -> None:
    with open_database().read() as session:
        entries = history(session, limit=None)
    for entry in entries:
        click.echo(f"{entry.made_at.astimezone():%Y-%m-%d %H:%M}  {printable(entry.summary)}")
    if not entries:
        click.echo("There is nothing to undo.", err=True)
