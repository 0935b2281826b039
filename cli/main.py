"""The entry point: gathers the commands and turns domain errors into one line."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import shlex
import sys
from typing import Any

import click

from lipline.cli import commands
from lipline.cli.interrupts import repeat_lost_interrupts
from lipline.core.errors import LiplineError
from lipline.core.threads import use_one_thread


class _Lipline(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word = args[0]
        is_path = "." in word or "/" in word or os.path.lexists(word)
        if is_path and word not in self.commands and not word.startswith("-") and not ctx.resilient_parsing:
            # A URL may hold a secret, so it is not repeated.
            path = "URL" if "://" in word else shlex.quote(click.format_filename(word))
            ctx.fail(f"a command must come first; to analyse it: lipline run {path}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LiplineError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Lipline, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lipline")
def main() -> None:
    """Tell who speaks when in video.

    Start with: lipline run VIDEO_OR_FOLDER
    """
    use_one_thread()
    # Importing makes many objects and no garbage; collecting it would add a third to a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name must print under any locale, and what is piped must not depend on it.
        if not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        sys.stdout.reconfigure(errors="replace")


repeat_lost_interrupts()
for _module in pkgutil.iter_modules(commands.__path__):
    for _command in importlib.import_module(f"{commands.__name__}.{_module.name}").COMMANDS:
        main.add_command(_command)
