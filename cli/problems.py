"""Reporting the bad items of a batch while the rest goes on."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from lipline.core.archive.names import printable
from lipline.core.errors import LiplineError


class Problems:
    def __init__(self) -> None:
        self.count = 0

    def note(self, error: LiplineError) -> None:
        self.count += 1
        click.echo(f"Error: {printable(str(error))}", err=True)

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except LiplineError as error:
            self.note(error)

    def exit(self) -> None:
        """End the command as a failure if there was any problem."""
        if self.count:
            raise click.exceptions.Exit(1)
