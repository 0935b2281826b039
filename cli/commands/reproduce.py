"""Repeating the experiments of the paper that lipline grew from."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lipline.cli.paper_options import MouthBox
from lipline.core.errors import LiplineError

if TYPE_CHECKING:
    from lipline.core.paper.reproduction.experiments import Reproduction

_CAVEAT = (
    "The paper's figures come from its authors' own clips and from CUAVE, and ours from the footage given "
    "here: compare orderings, not values."
)


def _named_mouths(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, Any]:
    mouths = {}
    for value in values:
        name, _, box = (part.strip() for part in value.rpartition("="))
        if not name or name in mouths:
            raise click.BadParameter(f"{value!r} needs a name of its own, as in anna=120,200,48,40")
        mouths[name] = MouthBox().convert(box, param, ctx)
    return mouths


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--truth",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the truth files, if they are not beside the videos.",
)
@click.option(
    "--mouth",
    "mouths",
    metavar="NAME=X,Y,W,H",
    multiple=True,
    callback=_named_mouths,
    help="A speaker's mouth box in pixels; the truth is then STEM.rttm. Repeat for each person.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="A folder for tables.md, results.json and the plots.",
)
@click.option(
    "--runs",
    type=click.IntRange(2, 1000),
    default=10,
    show_default=True,
    help="Of each optimiser, in Table I.",
)
@click.option(
    "--sequences", type=click.IntRange(1), default=30, show_default=True, help="At most, in Tables II to IV."
)
@click.option(
    "--full-budget", is_flag=True, help="No early stop in the windows either; the tables have none."
)
@click.option("--seed", type=int, default=0, show_default=True, help="Another gives other random runs.")
def reproduce(
    paths: tuple[Path, ...], truth: Path | None, mouths: dict[str, Any], out: Path | None, **choices: Any
) -> None:
    """Repeat the experiments of Besson et al. (2005), beside the published numbers.

    PATHS are videos or folders. Each video needs STEM.faces.csv, with the columns time_s, speaker, x1, y1,
    x2, y2 and speaking, or else STEM.rttm and a --mouth for each person.

    Example: lipline reproduce labelled/ --out report
    """
    from lipline.core.media.discovery import find_recordings
    from lipline.core.paper.reproduction import experiments
    from lipline.core.paper.reproduction.footage import load_footage

    footage, failed = [], False
    for video in find_recordings(paths):
        try:
            footage.append(load_footage(video, truth, mouths))
        except LiplineError as error:
            click.echo(f"{video}: {error}", err=True)
            failed = True
    if not footage:
        raise click.ClickException("there is no footage to work on")
    try:
        if out:
            out.mkdir(parents=True, exist_ok=True)
        results = experiments.reproduce(footage, announce=lambda step: click.echo(step, err=True), **choices)
        report = _markdown(results)
        click.echo(report, nl=False)
        if out:
            _save(results, report, out)
    except OSError as error:
        raise click.ClickException(f"cannot write to {out or 'the output'}: {error.strerror}") from error
    if failed:
        raise click.ClickException("some recordings could not be used, and are not in these figures")


def _markdown(results: "Reproduction") -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from lipline.core.paper.reproduction.tables import make_tables

    console = Console(width=1000, color_system=None, markup=False, emoji=False)
    with console.capture() as capture:
        console.print(f"{_CAVEAT}\n")
        for table in make_tables(results):
            first, *others = table.header
            drawn = Table(first, *(Column(name, justify="right") for name in others), box=box.MARKDOWN)
            for name, *cells in table.rows:
                drawn.add_row(name.replace("|", r"\|").replace("<", r"\<"), *cells)
            console.print(f"## {table.title}", drawn)
    return "".join(f"{line.rstrip()}\n" for line in capture.get().splitlines())


def _save(results: "Reproduction", report: str, out: Path) -> None:
    import importlib.util

    import msgspec

    (out / "tables.md").write_text(report, encoding="utf-8")
    (out / "results.json").write_bytes(msgspec.json.encode(results, enc_hook=lambda array: array.tolist()))
    if importlib.util.find_spec("matplotlib") is None:
        click.echo(f"Saved the tables in {out}. For the plots, install matplotlib and run again.", err=True)
        return
    from lipline.core.paper.reproduction.plots import save_plots

    save_plots(results, out)
    click.echo(f"Saved the tables and plots in {out}", err=True)


COMMANDS = [reproduce]
