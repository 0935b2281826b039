"""Repeating the experiments of the paper that lipline grew from."""

from collections.abc import Iterator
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
@click.option("--force", is_flag=True, help="Replace files in --out that lipline did not write.")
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
    paths: tuple[Path, ...],
    truth: Path | None,
    mouths: dict[str, Any],
    out: Path | None,
    force: bool,
    **choices: Any,
) -> None:
    """Repeat the experiments of Besson et al. (2005), beside the published numbers.

    PATHS are videos or folders. Each video needs STEM.faces.csv, with the columns time_s, speaker, x1, y1,
    x2, y2 and speaking, or else STEM.rttm and a --mouth for each person.

    Example: lipline reproduce labelled/ --out report
    """
    from lipline.cli.problems import Problems
    from lipline.core.formats.saving import saving
    from lipline.core.media.discovery import find_recordings
    from lipline.core.paper.reproduction import experiments
    from lipline.core.paper.reproduction.footage import load_footage

    footage, problems = [], Problems()
    for video in find_recordings(paths):
        try:
            footage.append(load_footage(video, truth, mouths))
        except LiplineError as error:
            problems.note(LiplineError(f"{video}: {error}"))
    if not footage:
        problems.exit()
        raise click.ClickException(f"there are no recordings in {', '.join(map(str, paths))}")
    results = experiments.reproduce(footage, announce=lambda step: click.echo(step, err=True), **choices)
    report = _markdown(results)
    click.echo(report, nl=False)
    if out:
        for name, content in _files(results, report):
            with problems.noted(), saving(out / name, force=force) as draft:
                draft.write_bytes(content)
    problems.exit()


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


def _files(results: "Reproduction", report: str) -> Iterator[tuple[str, bytes]]:
    import msgspec

    from lipline.core.paper.reproduction.plots import draw_plots

    yield "tables.md", report.encode()
    yield "results.json", msgspec.json.encode(results, enc_hook=lambda array: array.tolist())
    if results.criteria:
        yield from draw_plots(results)


COMMANDS = [reproduce]
