"""The arguments and options that `run` and `submit` share."""

import functools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lipline.cli.options import together
from lipline.cli.paper_options import paper_options

if TYPE_CHECKING:
    from lipline.workers.submission import Given

jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 512), metavar="N", help="Processes to use.  [default: one a core]"
)

_OPTIONS = (
    click.argument("paths", nargs=-1, metavar="PATH..."),
    click.option(
        "--manifest",
        type=click.Path(path_type=Path),
        help="A CSV file with a path column, and optionally id, date and tags.",
    ),
    click.option("--tag", "tags", multiple=True, help="A tag for every file. Repeat for more."),
    click.option(
        "--method",
        type=click.Choice(["sync", "paper"], case_sensitive=False),
        default="sync",
        show_default=True,
        help="How faces are scored against the sound.",
    ),
    click.option(
        "--setup",
        type=click.Choice(["auto", "basic", "full"], case_sensitive=False),
        help="Which models to use.  [default: LIPLINE_SETUP, or auto]",
    ),
    click.option("--speakers", type=int, help="How many people speak, if you know."),
    click.option("--audio-track", type=int, help="The sound track to use, counted from 1."),
    click.option("--window", type=float, metavar="SECONDS", help="The length of a window.  [default: 2]"),
    click.option("--hop", type=float, metavar="SECONDS", help="The step between windows.  [default: 1]"),
    click.option("--chunk", type=float, metavar="SECONDS", help="The length of one job.  [default: 120]"),
    click.option(
        "--templates/--no-templates",
        default=True,
        envvar="LIPLINE_TEMPLATES",
        help="Store face templates, which are personal data.  [default: LIPLINE_TEMPLATES, or yes]",
    ),
)


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command, which receives ``given``, ``settings`` and ``setup``."""

    @paper_options
    @functools.wraps(command)
    def with_settings(
        paths: Sequence[str], manifest: Path | None, tags: Sequence[str], **values: Any
    ) -> None:
        from lipline.core.settings import Settings

        if not paths and not manifest:
            raise click.UsageError("name a video or a folder, give --manifest, or give - for a list on stdin")
        chosen = {
            name: values.pop(name) for name in ("method", "speakers", "audio_track", "templates", "paper")
        }
        for name in ("window", "hop", "chunk"):
            if (seconds := values.pop(name)) is not None:
                if not math.isfinite(seconds * 1000):
                    raise click.BadParameter("must be a number", param_hint=f"--{name}")
                chosen[f"{name}_ms"] = round(seconds * 1000)
        command(given=_given(paths, manifest, tags), settings=Settings(**chosen), **values)

    return together(*_OPTIONS)(with_settings)


def _given(paths: Sequence[str], manifest: Path | None, tags: Sequence[str]) -> Iterator["Given"]:
    from dataclasses import replace

    from lipline.workers.manifest import read_lines, read_manifest
    from lipline.workers.submission import Given

    def named() -> Iterator[Given]:
        yield from read_manifest(manifest) if manifest else ()
        for path in paths:
            yield from read_lines(sys.stdin.buffer) if path == "-" else [Given(path)]

    extra = tuple(filter(None, map(str.strip, tags)))
    for given in named():
        yield replace(given, labels=replace(given.labels, tags=given.labels.tags + extra)) if extra else given
